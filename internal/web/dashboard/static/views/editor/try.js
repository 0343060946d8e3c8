// "Try as": where one kind of visitor would go. The server answers with the redirector's own logic.
import { api, Problem } from "../../lib/api.js";
import { debounce, h } from "../../lib/dom.js";
import { percent, timeZone } from "../../lib/format.js";
import { openDialog } from "../../ui/dialog.js";
import { field, select } from "../../ui/form.js";
import { loadedRegion } from "../../ui/states.js";
import { instantField, reader } from "./inputs.js";
import { needsPassword } from "./limits.js";
import { countries, devices, languages, systems } from "./routing.js";
import { choiceName } from "./words.js";

/** @import {Draft, Settings} from "./fields.js" */

/** @type {Record<string, string>} */
const reasons = {
  disabled: "The link is switched off.",
  not_started: "The link has not started.",
  expired: "The link has expired.",
  spent: "The link’s limit of clicks is used up.",
};

/**
 * @param {Settings} settings as they are in the form, saved or not
 * @param {Draft} link
 * @param {HTMLFormElement} editor
 */
export function openTryAs(settings, link, editor) {
  const unfinished = editor.querySelector("input:invalid:not([name=password], [name=code])");
  if (unfinished instanceof HTMLInputElement) {
    throw new Problem({ detail: `Finish “${unfinished.labels?.[0]?.textContent}” first.` });
  }
  const { url, disabled, starts_at, expires_at, max_clicks, fallback_url, utm, rules, variants } = settings;
  const tried = {
    ...(link.id && { code: link.codes?.[0], domain: link.domain }),
    settings: { url, disabled, starts_at, expires_at, max_clicks, fallback_url, utm, rules, variants },
    has_password: needsPassword(settings, link),
  };

  const visitor = h("form", { class: "visitor", onsubmit: (event) => event.preventDefault() },
    field("Device", select("device", devices.map((name) => [name, choiceName(name)]))),
    field("System", select("os", [["", "Other"], ...systems.map(pair)])),
    field("Country", select("country", choices(countries, rules.flatMap((rule) => rule.countries ?? [])))),
    field("Language", select("language", choices(languages, rules.flatMap((rule) => rule.languages ?? [])))),
    instantField("Time", "time", undefined, `In ${timeZone.replaceAll("_", " ")}. Now, if empty.`));

  const closing = new AbortController();
  const result = loadedRegion(closing.signal, async (signal) => {
    const { instant } = reader(visitor);
    const time = /** @type {HTMLInputElement} */ (visitor.elements.namedItem("time"));
    if (!time.validity.valid) return h("p", "muted", time.validationMessage);
    const who = { ...Object.fromEntries(new FormData(visitor)), time: instant("time") };
    return outcome(await api("POST", "/urls:try", { body: { ...tried, visitor: who }, signal }));
  }, "tried");
  result.element.role = "status";
  const askSoon = debounce(result.load, 150);
  for (const event of ["input", "keyup"]) visitor.addEventListener(event, askSoon);

  const about = h("p", "muted", "This uses the form as it is now, saved or not. It counts no click.");
  openDialog("Try as a visitor", h("div", "stack", about, visitor, result.element), "wide")
    .addEventListener("close", () => closing.abort());
}

/** @type {(name: string) => [string, string]} */
const pair = (name) => [name, name];

/**
 * The codes that the rules name come first. Among them may be some, such as pt-BR, that the list lacks.
 * @param {typeof countries} book
 * @param {string[]} named
 * @returns {[string, string][]}
 */
function choices(book, named) {
  return [...new Set(["", ...named, ...book.suggestions.map(book.code)])]
    .map((code) => [code, code ? book.name(code) : "Unknown"]);
}

/** @param {API.TryResult} result */
function outcome({ state, asks_password, via, rule, destinations }) {
  const how = {
    url: "This visitor goes to the destination:",
    rule: `Rule ${(rule ?? 0) + 1} sends this visitor to:`,
    split: "The A/B test sends this visitor to one of:",
    fallback: "This visitor goes to the fallback:",
    none: "This visitor is sent nowhere, and sees that it is not active.",
  }[via];
  const sentences = [reasons[state], asks_password && "The password is asked first.", how].filter(Boolean);
  return h("div", "route",
    h("p", null, h("strong", null, sentences.join(" "))),
    h("ul", null, destinations.map(({ name, url, share }) =>
      h("li", null, via === "split" && h("small", null, `${name}, ${percent(share)}`), h("span", "mono", url)))));
}
