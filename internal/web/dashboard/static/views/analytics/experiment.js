// How one link's rules and A/B variants are doing. The server works out the verdict.
import { h } from "../../lib/dom.js";
import { number, percent, revenue } from "../../lib/format.js";
import { badge, table } from "../../ui/controls.js";
import { region } from "../../ui/states.js";
import { rowLink } from "./rows.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Source} from "./source.js" */
/** @typedef {[heading: string, cell: (row: API.Row) => Child]} Column */

/**
 * @param {Source} source
 * @param {AbortSignal} leaving
 */
export function experiment(source, leaving) {
  return region(leaving, async (signal) => {
    if (!source.oneLink) return "";
    const { view } = source;
    const { items, experiment: test } = await source.breakdown({ by: "variant", visitors: true, limit: 1000 }, signal);
    if (!items.some(({ value }) => value)) return "";
    const arm = (/** @type {API.Row} */ row) => test?.arms.find(({ variant }) => variant === row.value);
    const total = items.reduce((sum, row) => sum + row[view.field], 0);

    /** @type {Column[]} */
    const columns = [
      ["Variant", (row) => h("div", "row", rowLink(source, "variant", row),
        test && !arm(row) && badge("Not in the test"), test?.winner === row.value && badge("Winning", "good"))],
      [view.noun, (row) => number(row[view.field])],
      ["Share", (row) => percent(row[view.field] / (total || 1))],
      ["Visitors", (row) => number(row.visitors ?? 0)],
    ];
    if (view.traffic !== "bots" && items.some(({ conversions }) => conversions > 0)) {
      columns.push(["Converted", (row) => number(row.converting_visitors)]);
      if (test) columns.push(["Rate (95% interval)", (row) => rateText(arm(row))]);
      columns.push(["Conversions", (row) => number(row.conversions)]);
      if (items.some((row) => row.revenue.length)) columns.push(["Revenue", (row) => revenue(row.revenue)]);
    }
    const rows = [...items.filter(arm), ...items.filter((row) => !arm(row))];
    const grid = table(columns.map(([heading]) => heading), rows.map((row) => columns.map(([, cell]) => cell(row))));
    grid.classList.add("numbers");
    const title = h("h2", null, test ? "A/B test" : "Rules and variants");
    return h("section", "card experiment", h("div", "card-head", title, test && h("p", "muted", verdict(test))), grid);
  }, "optional");
}

/** @param {API.Experiment["arms"][number]} [arm] */
function rateText(arm) {
  if (!arm) return "–";
  return h("span", null, percent(arm.rate), " ", h("span", "muted", `(${percent(arm.low)} – ${percent(arm.high)})`));
}

/** @param {API.Experiment} test */
function verdict({ arms, winner }) {
  if (arms.length < 2) return "Only one variant has visitors here.";
  if (arms.every(({ rate }) => rate === 0)) return "No visitor has converted yet, so no variant can win.";
  if (!winner) return "Too close to call: the gap could still be chance.";
  const others = arms.length === 2 ? arms[1].variant : "every other variant";
  return `${winner} converts more of its visitors than ${others}, at 95% confidence.`;
}
