// Says how fresh a report's figures are, and what they leave out.
import { h } from "../../lib/dom.js";
import { moment, number, plural, timeZone } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";

/** @import {View} from "./query.js" */

/** Counting is normally two or three seconds behind. */
const usualLag = 20;

/** A warning if counting is delayed, and otherwise nothing. @param {{as_of: string, lag_seconds: number}} answer */
export function delayText({ as_of, lag_seconds }) {
  return lag_seconds > usualLag ? `Counting is delayed: clicks since ${moment(as_of)} may be missing.` : "";
}

/**
 * @param {API.Totals} totals
 * @param {View} view
 */
export function freshness(totals, { traffic }) {
  const { as_of, to, bots, clicks, converting_bots } = totals;
  const converted = converting_bots ? `; visitors and rate include the ${number(converting_bots)} that converted` : "";
  const leftOut = {
    people: `${plural(bots, "automated request")} left out${converted}`,
    bots: `${plural(clicks, "click")} by people left out`,
    all: `includes ${plural(bots, "automated request")}`,
  };
  const delay = Date.parse(as_of) < Date.parse(to) && delayText(totals);
  return [
    icon(delay ? "alert" : "clock"),
    h("span", null, delay && h("strong", null, delay, " "), "As of ", h("time", { datetime: as_of }, moment(as_of)),
      ` (${timeZone.replaceAll("_", " ")}) · ${leftOut[traffic]}`),
  ];
}
