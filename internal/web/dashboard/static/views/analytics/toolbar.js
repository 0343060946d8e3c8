// The controls above a report: period, comparison, traffic and filters.
import { h } from "../../lib/dom.js";
import { params, withParams } from "../../lib/router.js";
import { button } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { field, input } from "../../ui/form.js";
import { icon } from "../../ui/icons.js";
import { dropButton, menu, picker } from "../../ui/menu.js";
import { openDetails } from "./details.js";
import { dimensions, valueText } from "./dimensions.js";
import { change, daysAgo, periods, showPeriod, toggle } from "./query.js";

/** @import {View} from "./query.js" */
/** @import {Source} from "./source.js" */

/** @param {Source} source */
export function controls(source) {
  const { view } = source, { period } = view;
  const periodButton = dropButton(period.label, {
    "icon": "calendar", "aria-label": `Period: ${period.label}`, "aria-keyshortcuts": "p", "data-key": "period",
  });
  return [
    menu(periodButton, () => [
      ...Object.entries(periods).map(([name, { label }]) =>
        ({ label, chosen: name === period.name, run: () => showPeriod(name) })),
      null,
      { label: "Choose dates…", chosen: !period.name, run: () => chooseDates(view) },
    ]),
    button("Compare", {
      "aria-pressed": view.compare, "aria-keyshortcuts": "x", "data-key": "compare",
      "disabled": period.name === "all", "run": () => toggle("compare"),
    }),
    picker({
      label: "Traffic", icon: view.traffic === "people" ? "people" : "bot", chosen: view.traffic,
      choices: [["people", "People"], ["bots", "Bots"], ["all", "People and bots"]],
      // No person is a kind of bot, so that filter goes.
      choose: (traffic) => change(traffic === "people" ? { traffic: undefined, bot: undefined } : { traffic }),
    }),
    menu(button("Filter", { "icon": "filter", "kind": "shrinks", "aria-keyshortcuts": "f", "data-key": "filter" }),
      () => Object.keys(dimensions).filter((by) => source.offers(by))
        .map((by) => ({ label: dimensions[by].label, run: () => openDetails(source, by) }))),
    ...chips(source),
  ];
}

/** @param {Source} source */
function chips({ view: { filters }, linkNames }) {
  // Beside a code, the domain only says which link is meant.
  const shown = filters.filter(([name]) => name !== "domain" || !params().has("code"));
  const links = shown.map(([name, value]) => {
    const label = name === "code" ? "Link" : dimensions[name].label;
    const text = name === "code" ? `/${value}`
      : name === "link" ? linkNames.get(value) ?? "…"
      : valueText(name, value);
    const href = withParams({ [name]: undefined, ...(name === "code" && { domain: undefined }) });
    return h("a", { "class": "chip", href, "title": `Remove this filter: ${text}`, "data-key": `chip:${name}` },
      h("span", "unseen", "Remove the filter "), `${label} `, h("strong", "clip", text), icon("close"));
  });
  const clear = withParams(Object.fromEntries(filters.map(([name]) => [name, undefined])));
  return [...links, shown.length > 1 && button("Clear", { "kind": "quiet", "href": clear, "data-key": "clear" })];
}

/** @param {View} view */
function chooseDates({ period }) {
  /** @type {(name: string, value: string) => HTMLInputElement} */
  const day = (name, value) => input(name, { type: "date", required: true, min: "2000-01-01", max: daysAgo(0), value });
  formDialog({
    title: "Choose dates",
    action: "Show",
    send: (values) => {
      const [from, to] = [values.from, values.to].sort();
      change({ from, to, period: undefined, interval: undefined });
    },
  }, h("div", "fields",
    field("First day", day("from", period.name === "all" ? daysAgo(29) : period.from)),
    field("Last day", day("to", period.to))));
}
