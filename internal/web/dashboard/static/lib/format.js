// Numbers, times and names as people read them. Figures and dates follow the browser's locale and time zone.
import { h } from "./dom.js";

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const whole = new Intl.NumberFormat();
const short = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });
const ratio = new Intl.NumberFormat(undefined, {
  // A small rate keeps two digits, so that it never reads as 0%.
  style: "percent", maximumFractionDigits: 1, maximumSignificantDigits: 2, roundingPriority: "morePrecision",
});
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const number = whole.format;
export const compact = short.format;
export const percent = ratio.format;

/** Exact while it fits a narrow column. @param {number} value */
export function count(value) {
  return value < 100_000 ? number(value) : compact(value);
}

/**
 * An amount with its currency's usual decimals, and any more of the four that are stored.
 * @param {string} currency
 * @param {number} amount
 */
export function money(currency, amount) {
  return amount.toLocaleString(undefined, { style: "currency", currency, maximumFractionDigits: 4 });
}

/** Amounts in several currencies, one on each line. @param {{currency: string, amount: number}[]} sums */
export function revenue(sums) {
  return sums.map(({ currency, amount }) => money(currency, amount)).join("\n") || "–";
}

/**
 * @param {number} amount
 * @param {string} noun one that takes an s
 */
export function plural(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {string | Date} instant */
export function date(instant) {
  return dates.format(new Date(instant));
}

/** @param {string | Date} instant */
export function dateTime(instant) {
  return times.format(new Date(instant));
}

/** The time to the second if it is today's, and otherwise the date and time. @param {string} instant */
export function moment(instant) {
  return date(instant) === date(new Date()) ? new Date(instant).toLocaleTimeString() : dateTime(instant);
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

/** "5 minutes ago" or "in 3 days"; a date beyond a month. @param {string} instant */
export function fromNow(instant) {
  const seconds = (Date.parse(instant) - Date.now()) / 1000;
  if (Math.abs(seconds) < 10) return "just now";
  if (Math.abs(seconds) > 30 * 86400) return date(instant);
  const [unit, length] = units.find(([, size]) => Math.abs(seconds) >= size) ?? units[3];
  return relative.format(Math.round(seconds / length), unit);
}

/** A relative time that shows the exact one on hover. @param {string} instant */
export function time(instant) {
  return h("time", { datetime: instant, title: dateTime(instant) }, fromNow(instant));
}

/** An instant as a datetime-local input spells it; its first ten characters are the date. @param {string | Date | null} [instant] */
export function toLocal(instant) {
  if (!instant) return "";
  const at = new Date(instant);
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** An address without the parts that tell a reader nothing. @param {string} url */
export function bare(url) {
  return url.replace(/^https?:\/\/(www\.)?/, "").replace(/\/$/, "");
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The API's messages are lower-case clauses. @param {string} message */
export function sentence(message) {
  return capital(message) + (/[.?!]$/.test(message) ? "" : ".");
}

const names = {
  region: new Intl.DisplayNames("en", { type: "region" }),
  language: new Intl.DisplayNames("en", { type: "language" }),
};

/**
 * The English name for a country or language code, or the code if it has none.
 * @param {keyof typeof names} kind
 * @param {string} code
 */
export function nameOf(kind, code) {
  return (kind === "region" ? /^[A-Z]{2}$/ : /^[a-z]{2,3}(-[a-z]{2})?$/i).test(code) ? names[kind].of(code) ?? code : code;
}

/** @param {string} country */
export function flag(country) {
  return /^[A-Z]{2}$/.test(country) ? String.fromCodePoint(...[...country].map((letter) => 0x1f1a5 + letter.charCodeAt(0))) : "";
}
