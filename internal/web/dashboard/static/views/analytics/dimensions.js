// The ways to slice clicks, and how their values read.
import { capital, nameOf } from "../../lib/format.js";

/** The API's filter value for clicks that have none. */
export const none = "(none)";

/** What a click has instead of a value that was past the daily limit on new ones. */
const other = "(other)";

/** @typedef {{label: string, tab: string, blank?: string, text?: (value: string) => string}} Dimension */

/** @type {Record<string, Dimension>} */
export const dimensions = {
  link: { label: "Link", tab: "Links" },
  tag: { label: "Tag", tab: "Tags", blank: "No tag" },
  domain: { label: "Domain", tab: "Domains" },
  referrer: { label: "Referrer", tab: "Referrers", blank: "Direct" },
  channel: { label: "Channel", tab: "Channels", text: capital },
  country: { label: "Country", tab: "Countries", text: (code) => nameOf("region", code) },
  region: { label: "Region", tab: "Regions" },
  city: { label: "City", tab: "Cities" },
  language: { label: "Language", tab: "Languages", text: (code) => nameOf("language", code) },
  device: { label: "Device", tab: "Types", text: (device) => (device === "tv" ? "TV" : capital(device)) },
  browser: { label: "Browser", tab: "Browsers" },
  os: { label: "System", tab: "Systems" },
  utm_campaign: { label: "UTM campaign", tab: "Campaign", blank: "Not set" },
  utm_source: { label: "UTM source", tab: "Source", blank: "Not set" },
  utm_medium: { label: "UTM medium", tab: "Medium", blank: "Not set" },
  utm_term: { label: "UTM term", tab: "Term", blank: "Not set" },
  utm_content: { label: "UTM content", tab: "Content", blank: "Not set" },
  trigger: { label: "Opened by", tab: "QR or link", text: (trigger) => (trigger === "qr" ? "QR code" : capital(trigger)) },
  variant: { label: "Rule or variant", tab: "Rules", blank: "Main destination" },
  bot: { label: "Kind of bot", tab: "Bots", blank: "People", text: (kind) => (kind === "head" ? "HEAD request" : capital(kind)) },
  event: { label: "Conversion event", tab: "Events" },
};

/**
 * @param {string} by a dimension
 * @param {string} value
 */
export function valueText(by, value) {
  const { blank = "Unknown", text = String } = dimensions[by];
  if (value === other) return "Other values";
  return value && value !== none ? text(value) : blank;
}
