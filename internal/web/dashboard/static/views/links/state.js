// What a link does for its visitors at this moment. It takes a saved link, or the editor's settings.
import { bare, count, dateTime, percent, plural } from "../../lib/format.js";
import { badge } from "../../ui/controls.js";

/** @typedef {Partial<Omit<API.Link, "utm" | "preview">>} Routed */

/**
 * Why visitors do not get through, if they do not, in the order in which the redirector checks.
 * @param {Routed} link
 * @returns {{label: string, reason: string, later?: boolean, fallback?: string} | undefined} `later` if it will lead
 * to its destination once it is started or switched on
 */
export function obstacle({ disabled, starts_at, expires_at, max_clicks, cap_spent = 0, fallback_url }) {
  const fallback = fallback_url || undefined;
  if (disabled) return { label: "Off", reason: "It is switched off", later: true };
  if (starts_at && Date.parse(starts_at) > Date.now()) {
    return { label: "Scheduled", reason: `It starts on ${dateTime(starts_at)}`, later: true, fallback };
  }
  if (expires_at && Date.parse(expires_at) <= Date.now()) {
    return { label: "Expired", reason: `It expired on ${dateTime(expires_at)}`, fallback };
  }
  if (max_clicks && cap_spent >= max_clicks) {
    return { label: "Used up", reason: `Its limit of ${plural(max_clicks, "click")} is used up`, fallback };
  }
  return undefined;
}

/**
 * Where the visitors go who get through and meet no rule. Each has a `share` only under an A/B test.
 * @param {Routed} link
 * @returns {{url: string, share?: string}[]}
 */
export function destinations({ url = "", variants = [] }) {
  const total = variants.reduce((sum, { weight }) => sum + weight, 0);
  if (!total) return [{ url }];
  return variants.filter(({ weight }) => weight > 0)
    .map((each) => ({ url: each.url, share: percent(each.weight / total) }));
}

/** Where visitors go, in one line. @param {Routed} link */
export function routeText(link) {
  const split = destinations(link).map(({ url, share }) => (share ? `${share} ${bare(url)}` : bare(url))).join(" · ");
  const usual = link.rules?.length ? `${plural(link.rules.length, "rule")}, else ${split}` : split;
  const stop = obstacle(link);
  if (!stop) return usual;
  return `${stop.fallback ? `Fallback ${bare(stop.fallback)}` : "Nowhere"} (${stop.later ? "later" : "was"} ${usual})`;
}

/** Says why a link is not simply working, if so. @param {API.Link} link */
export function badges(link) {
  const stop = obstacle(link), { max_clicks, cap_spent } = link;
  return [
    stop && badge(stop.label, link.disabled ? "bad" : "warn"),
    !stop && max_clicks && badge(`${count(cap_spent)} of ${count(max_clicks)} used`),
    link.archived && badge("Archived"),
  ];
}
