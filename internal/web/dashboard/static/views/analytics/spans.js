// Names the time that a figure covers, so that part of a week or a day never passes for all of it.
import { toLocal } from "../../lib/format.js";

/** @param {Intl.DateTimeFormatOptions} options */
const format = (options) => new Intl.DateTimeFormat(undefined, options);

const clock = format({ timeStyle: "short" });
const minutes = format({ dateStyle: "medium", timeStyle: "short" });
const weekday = format({ weekday: "short", month: "short", day: "numeric", year: "numeric" });
const days = format({ dateStyle: "medium" });
const month = format({ month: "long", year: "numeric" });

/**
 * @param {{from: string, to: string, state?: string}} span
 * @param {string} [interval]
 */
export function spanText({ from, to, state }, interval = "day") {
  const start = new Date(from), end = new Date(to), last = new Date(Math.max(start.getTime(), end.getTime() - 1));
  if (interval === "minute") return minutes.format(start);
  if (interval === "hour") return minutes.formatRange(start, end);
  const isCalendarMonth = interval === "month" && state === "whole" && start.getDate() === 1 && end.getDate() === 1;
  if (isCalendarMonth) return month.format(start);
  const dayOf = (/** @type {Date} */ at) => toLocal(at).slice(0, 10);
  const dates = dayOf(start) === dayOf(last) ? weekday.format(start) : days.formatRange(start, last);
  return dayOf(end) === dayOf(last) ? `${dates}, until ${clock.format(end)}` : dates;
}
