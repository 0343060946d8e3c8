// The line chart. It is drawn in percent and stretched by CSS, so it needs no measuring and its text stays crisp.
import { fill, h, svg } from "../../lib/dom.js";
import { compact } from "../../lib/format.js";
import { spanText } from "./spans.js";

/** @typedef {API.Point & {value: number}} Point */

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const axisFormats = {
  minute: { timeStyle: "short" },
  hour: { weekday: "short", hour: "numeric" },
  day: { month: "short", day: "numeric" },
  week: { month: "short", day: "numeric" },
  month: { month: "short", year: "numeric" },
};

/** Round values from zero to at least the highest, in at most five whole steps. @param {number} highest */
function ticksTo(highest) {
  const rough = Math.max(highest, 4) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
  return Array.from({ length: Math.ceil(Math.max(highest, 4) / step) + 1 }, (_, index) => index * step);
}

/**
 * @param {object} series
 * @param {string} series.label
 * @param {string} series.interval
 * @param {Point[]} series.points
 * @param {Point[]} series.previous drawn behind, point for point
 * @param {(value: number) => string} series.format
 */
export function lineChart({ label, interval, points, previous, format }) {
  const before = previous.slice(0, points.length), last = points.length - 1;
  const ticks = ticksTo(Math.max(...[...points, ...before].map(({ value }) => value)));
  /** @param {number} index */
  const x = (index) => (last ? (100 * index) / last : 50);
  /** @param {number} value */
  const y = (value) => 100 - (100 * Math.max(value, 0)) / ticks[ticks.length - 1];
  /** @type {(list: Point[], from?: number) => string} */
  const trace = (list, from = 0) => `M${list.map(({ value }, index) => `${x(from + index).toFixed(2)} ${y(value).toFixed(2)}`).join("L")}h0`;
  const axisTime = new Intl.DateTimeFormat(undefined, axisFormats[interval]);
  // The line is dotted from a first point, and to a last one, that covers only part of its interval.
  const solidFrom = last && points[0].state !== "whole" ? 1 : 0;
  const solidTo = last && points[last].state !== "whole" ? last - 1 : last;

  const tip = h("div", { class: "tip", role: "status" }), cursor = h("div", { class: "cursor", hidden: true }, h("i"), tip);
  let shown = last;
  /** @param {number} index */
  function point(index) {
    shown = Math.max(0, Math.min(last, index));
    /** @type {(at: Point, className: string) => HTMLElement} */
    const line = (at, className) =>
      h("div", className, h("span", null, spanText(at, interval)), h("strong", null, format(at.value)));
    const { state } = points[shown];
    const note = state === "running" ? ", so far" : state === "partial" && `, part of the ${interval}`;
    fill(tip, h("small", null, label, note), line(points[shown], "now"), before[shown] && line(before[shown], "before"));
    cursor.hidden = false;
    cursor.style.setProperty("--x", `${x(shown)}%`);
    cursor.style.setProperty("--y", `${y(points[shown].value)}%`);
  }

  /** @param {PointerEvent} event */
  const follow = (event) => {
    point(Math.round(((event.clientX - plot.getBoundingClientRect().left) / plot.offsetWidth) * last));
  };
  const hide = () => { cursor.hidden = true; };
  /** @param {KeyboardEvent} event */
  const step = (event) => {
    const to = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    point(to);
  };
  const every = Math.ceil(points.length / 7);
  const plot = h("div", {
    "class": "plot", "tabindex": 0, "role": "group", "aria-label": `${label} by ${interval}. The arrow keys read each value.`, "data-key": "chart",
    "onpointermove": follow, "onpointerover": follow, "onpointerleave": hide, "onblur": hide, "onfocus": () => point(shown), "onkeydown": step,
  },
  ticks.map((value) => h("div", { class: "rule", "--y": `${y(value)}%`, "aria-hidden": true }, h("span", null, compact(value)))),
  svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "area", d: `${trace(points)}V100H${x(0)}z` }),
    before.length > 0 && svg("path", { class: "before", d: trace(before) }),
    solidFrom > 0 && svg("path", { class: "now part", d: trace(points.slice(0, 2)) }),
    solidFrom <= solidTo &&
      svg("path", { class: last ? "now" : "now lone", d: trace(points.slice(solidFrom, solidTo + 1), solidFrom) }),
    solidTo < last && svg("path", { class: "now part", d: trace(points.slice(-2), last - 1) })),
  h("div", { class: "axis", "aria-hidden": true }, points.map(({ from }, index) =>
    index % every === 0 && h("span", { "--x": `${x(index)}%` }, axisTime.format(new Date(from))))),
  cursor);
  const legend = h("p", "legend",
    (solidFrom > 0 || solidTo < last) && h("span", "part", `Part of the ${interval}`),
    before.length > 0 && h("span", null, "The period before"));
  return [plot, legend];
}
