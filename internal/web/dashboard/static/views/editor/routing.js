// The sections that send different visitors to different places: rules, and the A/B split.
import { h } from "../../lib/dom.js";
import { nameOf, timeZone } from "../../lib/format.js";
import { field, group, input, select } from "../../ui/form.js";
import { icon } from "../../ui/icons.js";
import { chipsInput, valuesOf } from "../links/chips.js";
import { addressField, clockField, instantField } from "./inputs.js";
import { repeater } from "./repeater.js";
import { choiceName } from "./words.js";

const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
const pairs = letters.flatMap((first) => letters.map((second) => first + second));

/**
 * Lets people type "Germany" or "German" where the API wants a code. Anything else is passed on as typed.
 * @param {"region" | "language"} kind
 * @param {string[]} candidates
 */
function codebook(kind, candidates) {
  const tag = (/** @type {string} */ code) => (kind === "region" ? `und-${code}` : code);
  const current = candidates.filter((code) => nameOf(kind, code) !== code && Intl.getCanonicalLocales(tag(code))[0] === tag(code));
  const codes = new Map(current.map((code) => [nameOf(kind, code).toLowerCase(), code]));
  return {
    suggestions: current.map((code) => nameOf(kind, code)).sort(),
    name: (/** @type {string} */ code) => (current.includes(code) ? nameOf(kind, code) : code),
    code: (/** @type {string} */ name) => codes.get(name.toLowerCase()) ?? name,
  };
}

const notCountries = ["EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"];
export const countries = codebook("region", pairs.filter((code) => !notCountries.includes(code)));
export const languages = codebook("language", pairs.map((code) => code.toLowerCase()));
export const devices = ["desktop", "mobile", "tablet", "tv"];
export const systems = ["iOS", "Android", "Windows", "macOS", "Linux", "ChromeOS"];

/**
 * @param {string} legend
 * @param {string} name
 * @param {string[]} choices
 * @param {string[]} [chosen]
 */
function toggles(legend, name, choices, chosen = []) {
  return group(legend, h("div", "row wrap", choices.map((value) =>
    h("label", "toggle", h("input", { type: "checkbox", class: "unseen", name, value, checked: chosen.includes(value) }),
      choiceName(value)))));
}

/** @param {API.Rule[]} items */
export function rulesEditor(items) {
  return repeater({
    name: "rules", noun: "rule", items, ordered: true,
    fresh: () => [/** @type {API.Rule} */ ({ url: "" })],
    draw: (rule, at) => [
      h("div", "fields",
        addressField("Send to", `${at}.url`, rule.url, { required: true }),
        field("Name in reports", input(`${at}.name`, { value: rule.name, placeholder: "Optional" }))),
      toggles("Devices", `${at}.devices`, devices, rule.devices),
      toggles("Systems", `${at}.os`, systems, rule.os),
      h("div", "fields",
        field("Countries", chipsInput(`${at}.countries`, (rule.countries ?? []).map(countries.name), countries)),
        field("Languages", chipsInput(`${at}.languages`, (rule.languages ?? []).map(languages.name), languages))),
      schedule(rule, at),
    ],
    read: ({ data, text, instant }, at) => {
      const [weekdays, from, until] = [valuesOf(data, `${at}.weekdays`), text(`${at}.from`), text(`${at}.until`)];
      return {
        url: text(`${at}.url`) ?? "", name: text(`${at}.name`),
        devices: valuesOf(data, `${at}.devices`), os: valuesOf(data, `${at}.os`),
        countries: valuesOf(data, `${at}.countries`).map(countries.code), languages: valuesOf(data, `${at}.languages`).map(languages.code),
        starts_at: instant(`${at}.starts_at`), ends_at: instant(`${at}.ends_at`),
        weekdays, from, until, tz: weekdays.length || from || until ? text(`${at}.tz`) : undefined,
      };
    },
  });
}

/**
 * @param {API.Rule} rule
 * @param {string} at
 */
function schedule({ weekdays, from, until, tz, starts_at, ends_at }, at) {
  const weekly = Boolean(weekdays?.length || from || until), zone = tz ?? (weekly ? "UTC" : timeZone);
  const zones = [...new Set([zone, timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])];
  return h("details", { class: "nested", open: weekly || Boolean(starts_at || ends_at) }, h("summary", null, "Days and times", icon("chevron")), h("div", "stack",
    toggles("Days", `${at}.weekdays`, ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], weekdays),
    h("div", "fields",
      clockField("From", `${at}.from`, from), clockField("Until", `${at}.until`, until),
      field("Time zone", select(`${at}.tz`, zones.map((name) => [name, name.replaceAll("_", " ")]), zone))),
    h("div", "fields", instantField("Not before", `${at}.starts_at`, starts_at), instantField("Not after", `${at}.ends_at`, ends_at))));
}

/** @param {API.Variant[]} items */
export function variantsEditor(items) {
  return repeater({
    name: "variants", noun: "variant", items,
    fresh: (all, { text }) => [...(all.length ? [] : [{ url: text("url") ?? "", weight: 50 }]), { url: "", weight: 50 }],
    draw: ({ name, url, weight }, at) => h("div", "variant",
      field("Name", input(`${at}.name`, { value: name, placeholder: "Optional" })),
      addressField("Send to", `${at}.url`, url, { required: true }),
      field("Weight", input(`${at}.weight`, { type: "number", min: 0, required: true, value: weight }))),
    read: ({ text, number }, at) => ({ name: text(`${at}.name`), url: text(`${at}.url`) ?? "", weight: number(`${at}.weight`) ?? 0 }),
  });
}
