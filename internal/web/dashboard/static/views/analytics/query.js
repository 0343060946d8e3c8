// What the report shows, as the address spells it and as the API wants it.
import { date, timeZone, toLocal } from "../../lib/format.js";
import { navigate, params, withParams } from "../../lib/router.js";
import { dimensions } from "./dimensions.js";

const day = 86_400_000;
/** The most points that the API gives for a chart. */
const maxPoints = 5000;

/** Periods by their name in the address. `days` counts today. @type {Record<string, {label: string, days: number}>} */
export const periods = {
  "today": { label: "Today", days: 1 },
  "7d": { label: "Last 7 days", days: 7 },
  "30d": { label: "Last 30 days", days: 30 },
  "90d": { label: "Last 90 days", days: 90 },
  "12m": { label: "Last 12 months", days: 365 },
  "all": { label: "All time", days: Infinity },
};

/** The field of the API's counts that each kind of traffic is in. */
const fields = /** @type {const} */ ({ people: "clicks", bots: "bots", all: "total" });
const nouns = { people: "Clicks", bots: "Automated requests", all: "All requests" };

/** The date some days before today, by the browser's calendar. @param {number} days */
export function daysAgo(days) {
  const at = new Date();
  at.setDate(at.getDate() - days);
  return toLocal(at).slice(0, 10);
}

function readPeriod() {
  const from = params().get("from") ?? "", to = params().get("to") ?? "";
  const days = (Date.parse(to) - Date.parse(from)) / day + 1;
  if (/^\d{4}-\d\d-\d\d$/.test(from) && to.length === from.length && days > 0) {
    const label = [...new Set([from, to])].map((each) => date(`${each}T12:00`)).join(" – ");
    return { name: "", label, days, from, to };
  }
  const name = Object.keys(periods).find((key) => key === params().get("period")) ?? "30d";
  return { name, ...periods[name], from: name === "all" ? "all" : daysAgo(periods[name].days - 1), to: daysAgo(0) };
}

/** The chart's intervals that suit a period, the default first. @param {number} days */
function intervalsFor(days) {
  if (days <= 2) return ["hour", "minute"];
  if (days <= 14) return ["day", "hour"];
  if (days <= 120) return ["day", "week"];
  if (days === Infinity) return ["day", "week", "month"];
  return days <= maxPoints ? ["week", "day", "month"] : ["month", "week"];
}

export function readView() {
  const now = params(), period = readPeriod(), intervals = intervalsFor(period.days);
  // As in the API, a filter by the kind of bot implies bots, unless the address says otherwise.
  const named = Object.keys(fields).find((key) => key === now.get("traffic"));
  const traffic = /** @type {keyof typeof fields} */ (named ?? (now.has("bot") ? "all" : "people"));
  const filters = [...now].filter(([name]) => name === "code" || Object.hasOwn(dimensions, name));
  return {
    period,
    intervals,
    interval: intervals.find((name) => name === now.get("interval")) ?? intervals[0],
    traffic,
    field: fields[traffic],
    noun: nouns[traffic],
    filters,
    oneLink: now.has("code") || now.has("link"),
    compare: now.has("compare") && period.name !== "all",
    metric: now.get("metric") ?? "",
    /** The API's query for this view. @param {Record<string, string | number | boolean>} [extra] */
    query(extra = {}) {
      const query = new URLSearchParams([["from", period.from], ["to", period.to], ["tz", timeZone], ["traffic", traffic], ...filters]);
      for (const [name, value] of Object.entries(extra)) query.set(name, String(value));
      return query;
    },
  };
}

/** @typedef {ReturnType<typeof readView>} View */

/** @param {Record<string, string | undefined>} changes */
export function change(changes) {
  navigate(withParams(changes));
}

/** @param {string} period one of `periods` */
export function showPeriod(period) {
  change({ period, from: undefined, to: undefined, interval: undefined });
}

/** Turns a parameter that is either there or not. @param {string} name */
export function toggle(name) {
  change({ [name]: params().has(name) ? undefined : "1" });
}
