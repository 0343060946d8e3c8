// A link's fields and their values, as the editor names them.
import { capital, dateTime, nameOf } from "../../lib/format.js";

/** @type {Record<string, string>} */
const labels = {
  "url": "Destination", "code": "Short link", "other_codes": "Other codes", "utm": "UTM parameters",
  "starts_at": "Starts", "expires_at": "Expires", "max_clicks": "Most clicks", "cap_spent": "Clicks used",
  "fallback_url": "Fallback", "rules": "Targeting rules", "rules.order": "Order of the rules", "variants": "A/B test",
  "variants.order": "Order of the variants", "preview": "Social preview", "preview.title": "Preview title",
  "preview.description": "Preview description", "preview.image": "Preview picture", "disabled": "Switched off",
  "forward_query": "Pass the query on", "redirect_status": "Redirect",
};

/** @param {string} path such as `title`, `utm.source` or `rules[0]` */
export function labelOf(path) {
  const [, list, index] = /^(rule|variant)s\[(\d+)\]$/.exec(path) ?? [];
  if (list) return `${capital(list)} ${Number(index) + 1}`;
  return labels[path] ?? capital(path.replace("utm.", "UTM ").replaceAll("_", " "));
}

/**
 * @param {string} path
 * @param {any} value
 * @returns {string}
 */
export function words(path, value) {
  if (value === null || value === undefined) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map((item) => words(path, item)).join(value[0]?.url ? "; " : ", ");
  if (value.url) {
    const whom = path.startsWith("rules") ? conditions(value) : `weight ${value.weight}`;
    return `${value.name ? `${value.name}: ` : ""}${whom}, to ${value.url}`;
  }
  if (typeof value === "object") return Object.entries(value).map(([key, item]) => `${key} “${item}”`).join(", ");
  return path.endsWith("_at") ? dateTime(value) : String(value);
}

/**
 * For `catch`: rewords a refusal that names a second field as the API does.
 * @param {Error} error
 * @returns {never}
 */
export function inPlainWords(error) {
  error.message = error.message.replace(" starts_at", " the start").replace(" code_length", " a code length");
  throw error;
}

/** Whom a rule is for, such as "iOS · Germany or Austria". @param {API.Rule} rule */
export function conditions({ devices, os, countries, languages, weekdays, from, until, tz, starts_at, ends_at }) {
  return [
    devices?.map(choiceName).join(" or "),
    os?.join(" or "),
    countries?.map((code) => nameOf("region", code)).join(" or "),
    languages?.map((code) => nameOf("language", code)).join(" or "),
    weekdays?.map(capital).join(", "),
    (from || until) && `${from ?? "00:00"}–${until ?? "24:00"}`,
    (weekdays?.length || from || until) && `${(tz ?? "UTC").replaceAll("_", " ")} time`,
    starts_at && `from ${dateTime(starts_at)}`,
    ends_at && `until ${dateTime(ends_at)}`,
  ].filter(Boolean).join(" · ") || "No condition yet";
}

/** The name of a device, a system or a weekday. @param {string} value */
export function choiceName(value) {
  return value === "tv" ? "TV" : value.endsWith("OS") ? value : capital(value);
}
