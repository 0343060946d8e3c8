// The headline figures, the chart under them, and the line that says how fresh they are.
import { fill, h } from "../../lib/dom.js";
import { capital, compact, money, number, percent, plural } from "../../lib/format.js";
import { button, segments } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { region } from "../../ui/states.js";
import { lineChart } from "./chart.js";
import { freshness } from "./freshness.js";
import { change } from "./query.js";
import { spanText } from "./spans.js";

/** @import {View} from "./query.js" */
/** @import {Source} from "./source.js" */
/**
 * A figure that the chart can show.
 * @typedef {object} Metric
 * @property {string} name as the address spells it
 * @property {string} label
 * @property {(counts: API.Counts) => number} of
 * @property {(value: number) => string} format
 */

/**
 * The figures on offer for some totals, and the chosen one. If the address names one that has gone, that is the first.
 * @param {View} view
 * @param {API.Totals} [totals]
 */
function metricsFor(view, totals) {
  /** @type {Metric[]} */
  const all = [
    { name: "", label: view.noun, of: (counts) => counts[view.field], format: number },
    { name: "visitors", label: "Visitors", of: ({ visitors }) => visitors ?? 0, format: number },
  ];
  const periods = [totals, totals?.previous].filter((counts) => counts !== undefined);
  if (view.traffic !== "bots" && periods.some(({ conversions }) => conversions > 0)) {
    all.push({ name: "conversions", label: "Conversions", of: ({ conversions }) => conversions, format: number });
    // Amounts in different currencies are never added up.
    for (const currency of new Set(periods.flatMap(({ revenue }) => revenue.map((sum) => sum.currency)))) {
      all.push({
        name: `revenue-${currency}`, label: `Revenue, ${currency}`, format: (amount) => money(currency, amount),
        of: ({ revenue }) => revenue.find((sum) => sum.currency === currency)?.amount ?? 0,
      });
    }
  }
  if (view.traffic === "people" && all.length < 4) {
    all.push({ name: "bots", label: "Automated", of: ({ bots }) => bots, format: number });
  }
  return { all, chosen: all.find(({ name }) => name === view.metric) ?? all[0] };
}

/**
 * @param {Source} source
 * @param {AbortSignal} leaving
 * @param {() => unknown} refresh
 */
export function overview(source, leaving, refresh) {
  const asOf = h("p", "freshness"), intervals = h("div", "push");
  /** The totals that the figures are loading or showing. @type {Promise<API.Totals> | undefined} */
  let latest;

  const figures = region(leaving, async (signal) => {
    const { view } = source;
    const totals = await (latest = source.read("", view.query({ compare: view.period.name !== "all" }), signal));
    const { all, chosen } = metricsFor(view, totals);
    fill(asOf, freshness(totals, view));
    return all.map((metric) => figure(metric, totals, metric === chosen));
  }, "figures");

  const chart = region(leaving, async (signal) => {
    const { view } = source, { interval, compare } = view;
    const choices = view.intervals.map((name) => /** @type {[string, string]} */ ([name, capital(name)]));
    fill(intervals, segments("Interval", choices, interval, (name) => change({ interval: name })));
    const query = view.query({ interval, compare, visitors: view.metric === "visitors" });
    /** @type {API.Series} */
    const series = await source.read("/timeseries", query, signal);
    const { chosen } = metricsFor(view, await latest);
    const plot = (/** @type {API.Point[]} */ items) => items.map((item) => ({ ...item, value: chosen.of(item) }));
    const points = plot(series.items).filter(({ state, value }) => state !== "future" || value > 0);
    const blank = view.filters.length ? "Nothing matches in this period." : "Nothing in this period.";
    return [
      points.length > 0 && lineChart({ ...chosen, interval, points, previous: plot(series.previous ?? []) }),
      points.every(({ value }) => value === 0) && h("p", "blank", blank),
    ];
  }, "chart");

  const foot = h("div", "overview-foot", asOf, button("Refresh", { kind: "quiet small", run: refresh }), intervals);
  return {
    parts: [figures, chart],
    element: h("section", { "class": "card overview", "aria-label": "Overview" }, figures.element, chart.element, foot),
  };
}

/**
 * @param {Metric} metric
 * @param {API.Totals} totals
 * @param {boolean} chosen
 */
function figure(metric, totals, chosen) {
  const { name, label, of, format } = metric, { previous } = totals, value = of(totals);
  const rate = name === "conversions" && h("span", {
    title: `The share of clicks that converted. ${plural(totals.converting_visitors, "visitor")} converted.`,
  }, `· ${percent(totals.conversion_rate)}`);
  return h("button", {
    "type": "button", "class": "figure", "aria-pressed": chosen, "data-key": `figure:${name}`,
    "onclick": () => change({ metric: name || undefined }),
  },
  h("span", "muted", label, " ", rate),
  h("strong", { title: format(value) }, format === number && value >= 1e7 ? compact(value) : format(value)),
  previous && h("small", { title: `Against ${spanText(previous)}` }, trend(metric, value, of(previous))));
}

/**
 * @param {Metric} metric
 * @param {number} value
 * @param {number} before
 */
function trend({ name, format }, value, before) {
  if (!before) return "None the period before";
  if (value === before) return "Same as the period before";
  // More bots are neither good nor bad.
  const rose = value > before, tone = name === "bots" ? "" : rose ? "rose" : "fell";
  return [
    h("span", `trend ${tone}`, icon(rose ? "up" : "down"), h("span", "unseen", rose ? "Up" : "Down"),
      percent(Math.abs(value / before - 1))),
    ` from ${format(before)}`,
  ];
}
