// The report that members and the holders of a share link both see: controls, overview and panels.
import { fill, h } from "../../lib/dom.js";
import { navigate, params } from "../../lib/router.js";
import { button } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { messageOf } from "../../ui/toast.js";
import { experiment } from "./experiment.js";
import { overview } from "./overview.js";
import { panel } from "./panels.js";
import { readView } from "./query.js";
import { controls } from "./toolbar.js";

/** @import {Source} from "./source.js" */

/**
 * @param {Source} source
 * @param {AbortSignal} signal
 * @param {(error: unknown) => void} [onFailure] hears of every request that fails
 */
export function report(source, signal, onFailure) {
  const toolbar = h("div", "toolbar"), notice = h("div", { class: "optional outdated", role: "alert" });
  const top = overview(source, signal, refresh), test = experiment(source, signal);
  const panels = [
    panel(source, signal, "Activity", () => [...(source.oneLink ? ["trigger"] : ["link", "tag", "domain"]), "event"]),
    panel(source, signal, "Sources", () => ["referrer", "channel", "bot"]),
    panel(source, signal, "Locations", () => ["country", "region", "city", "language"]),
    panel(source, signal, "Devices", () => ["device", "browser", "os", ...(source.oneLink ? [] : ["trigger"])]),
    panel(source, signal, "UTM", () => ["utm_campaign", "utm_source", "utm_medium", "utm_term", "utm_content"]),
  ];
  /** Each part with the parameters, beyond period and filters, that it depends on. */
  const parts = [
    ...top.parts.map((part) => ({ part, keys: ["metric", "interval", "compare"], shown: "" })),
    { part: test, keys: [], shown: "" },
    ...panels.map((part) => ({ part, keys: [part.key], shown: "" })),
  ];
  /** @type {Promise<unknown>} */
  let loading = Promise.resolve();
  /** Why a request has failed since the last refresh began. @type {unknown} */
  let failure;
  source.onFailure = (error) => {
    failure = error;
    onFailure?.(error);
  };

  /** Loads the parts that the last change of address concerns. */
  function update() {
    const view = readView();
    if (String(view.query()) !== String(source.view.query())) fill(notice);
    source.view = view;
    fill(toolbar, controls(source));
    nameLink();
    for (const entry of parts) {
      const wanted = [view.query(), ...entry.keys.map((key) => params().get(key))].join();
      if (entry.shown !== wanted) loading = Promise.all([loading, entry.part.load()]);
      entry.shown = wanted;
    }
  }

  function nameLink() {
    const id = params().get("link");
    if (!id || source.linkNames.has(id)) return;
    // If the name cannot be read, neither can the figures, which say why.
    source.nameLink(id, signal).then(() => fill(toolbar, controls(source)), () => {});
  }

  /** Loads all figures again behind the old ones. If that fails, they stay up under a notice, and it returns false. */
  async function refresh() {
    await loading;
    failure = undefined;
    nameLink();
    await Promise.all(parts.map(({ part }) => part.load({ quiet: true })));
    fill(notice, Boolean(failure) && h("div", "notice warn", icon("alert"),
      h("p", null, "These figures could not be updated. ", messageOf(failure)),
      button("Try again", { "kind": "small push", "data-key": "again", "run": refresh })));
    return !failure;
  }

  // At midnight, "Today" and the other periods that end with it become other days.
  const clock = setInterval(() => {
    if (!document.hidden && readView().period.to !== source.view.period.to) navigate(location.href, { replace: true });
  }, 1000);
  signal.addEventListener("abort", () => clearInterval(clock));
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });

  const body = h("div", "stack report",
    notice, top.element, test.element, h("div", "panels", panels.map(({ element }) => element)));
  return { toolbar, body, update, refresh };
}
