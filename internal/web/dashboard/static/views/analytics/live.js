// Clicks as they happen. The card polls instead of holding the API's event stream open, because a browser allows only
// six connections to a host over plain HTTP, and because each answer shows that the server is still counting.
import { fill, h } from "../../lib/dom.js";
import { bare, moment } from "../../lib/format.js";
import { badge, button } from "../../ui/controls.js";
import { messageOf } from "../../ui/toast.js";
import { valueText } from "./dimensions.js";
import { delayText } from "./freshness.js";
import { daysAgo, showPeriod } from "./query.js";
import { countryFlag } from "./rows.js";

/** @import {Source} from "./source.js" */

const kept = 8;
/** In milliseconds: between polls, until a poll counts as unanswered, and between refreshes while nothing is new. */
const pause = 2000, patience = 10_000, idleRefresh = 60_000;

/**
 * @param {Source} source
 * @param {() => Promise<boolean>} refresh updates the report's figures, and says whether it could
 * @param {AbortSignal} signal ends the polling
 */
export function liveCard(source, refresh, signal) {
  const { view } = source;
  const title = h("h2", "row"), state = h("p", { class: "muted", role: "status" }), list = h("ol", "feed");
  const today = button("Show today", { kind: "small", hidden: true, run: () => showPeriod("today") });
  const card = h("section", "card live", h("div", "card-head", title, state, today), list);
  let after = "", refreshDue = 0;

  /**
   * @param {"Live" | "Not live"} heading
   * @param {string} text
   * @param {boolean} [troubled]
   */
  function say(heading, text, troubled = false) {
    if (state.textContent === text) return; // or a screen reader would repeat it
    fill(title, h("i", heading === "Live" ? "dot beating" : troubled ? "dot behind" : "dot still"), heading);
    state.textContent = text;
    card.classList.toggle("troubled", troubled);
  }

  async function poll() {
    /** @type {API.Recent} */
    const recent = await source.read("/recent", view.query({ limit: kept, after }), signal);
    after = recent.next;
    list.prepend(...recent.items.map(clickRow));
    while (list.children.length > kept) list.lastElementChild?.remove();
    const delay = delayText(recent), over = view.period.to < daysAgo(0);
    today.hidden = !over;
    if (over) say("Not live", "This period is over. These were its last clicks.");
    else if (delay) say("Not live", delay, true);
    else say("Live", "Clicks appear here as they happen.");
    if (recent.changed || Date.now() > refreshDue) refreshDue = await refresh() ? Date.now() + idleRefresh : 0;
  }

  async function follow() {
    if (signal.aborted) return;
    if (!document.hidden) {
      const late = setTimeout(() => say("Not live", "Hoplog is slow to answer. Still waiting…", true), patience);
      await poll().catch((error) => {
        refreshDue = 0;
        say("Not live", `${messageOf(error)} This page keeps trying.`, true);
      });
      clearTimeout(late);
    }
    setTimeout(follow, pause);
  }

  say("Not live", "Connecting…");
  follow();
  return card;
}

/** @param {API.Recent["items"][number]} click */
function clickRow({ time, domain, code, short_url, country, referrer, browser, os, bot }) {
  const agent = bot ? badge(valueText("bot", bot), "warn") : [browser, os].filter(Boolean).join(" on ");
  return h("li", null,
    h("time", { datetime: time, class: "muted" }, moment(time)),
    h("strong", { class: "clip", title: bare(short_url) }, domain === location.host ? `/${code}` : bare(short_url)),
    h("span", "row", countryFlag(country), h("span", "clip", valueText("country", country))),
    h("span", "clip", valueText("referrer", referrer)),
    h("span", "muted clip", agent));
}
