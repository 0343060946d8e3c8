// Ranked lists. Every row is a link that filters the whole report by its value.
import { fill, h } from "../../lib/dom.js";
import { count, number, plural } from "../../lib/format.js";
import { params } from "../../lib/router.js";
import { button, segments } from "../../ui/controls.js";
import { region } from "../../ui/states.js";
import { openDetails } from "./details.js";
import { dimensions } from "./dimensions.js";
import { loadWorld, mapCredit, worldMap } from "./map.js";
import { change } from "./query.js";
import { rowLink } from "./rows.js";

/** @import {View} from "./query.js" */
/** @import {Source} from "./source.js" */

const shownRows = 7, allCountries = 300;

/**
 * A card with a tab for each of some dimensions. The chosen tab is kept in the address under the card's title.
 * @param {Source} source
 * @param {AbortSignal} leaving
 * @param {string} title
 * @param {() => string[]} tabNames
 */
export function panel(source, leaving, title, tabNames) {
  const key = title.toLowerCase(), tabs = h("div"), mapped = tabNames().includes("country");

  const body = region(leaving, async (signal) => {
    const names = tabNames().filter((name) => source.offers(name));
    const by = names.find((name) => name === params().get(key)) ?? names[0];
    fill(tabs, names.length > 1 &&
      segments(title, names.map((name) => [name, dimensions[name].tab]), by, (name) => change({ [key]: name })));
    const load = (/** @type {string} */ name) =>
      source.breakdown({ by: name, limit: name === "country" ? allCountries : shownRows + 1 }, signal);
    const rows = load(by), map = mapped && drawMap(by === "country" ? rows : load("country"), source.view);
    const [{ items }, drawn] = await Promise.all([rows, map]);
    return [drawn, ranking(source, by, items)];
  }, mapped ? "with-map" : "");

  const head = h("div", "card-head", h("h2", null, title), tabs);
  return { ...body, key, element: h("section", mapped ? "card panel wide" : "card panel", head, body.element) };
}

/**
 * @param {Promise<API.Breakdown>} countries
 * @param {View} view
 */
async function drawMap(countries, view) {
  const [world, { items }] = await Promise.all([loadWorld(), countries]);
  const counts = new Map(items.map((row) => [row.value, row[view.field]]));
  return h("div", null, worldMap(world, counts, (country) => change({ country })), mapCredit());
}

/**
 * @param {Source} source
 * @param {string} by
 * @param {API.Row[]} items
 */
function ranking(source, by, items) {
  if (!items.length) return h("p", "none", "Nothing in this period.");
  const measure = (/** @type {API.Row} */ row) => (by === "event" ? row.conversions : row[source.view.field]);
  const highest = Math.max(1, ...items.map(measure));
  return h("div", "ranking",
    h("ol", null, items.slice(0, shownRows).map((row) =>
      h("li", { "--share": measure(row) / highest }, rowLink(source, by, row,
        // A value without clicks is listed because an automated request converted.
        measure(row) === 0 && h("small", null, plural(row.conversions, "conversion")),
        h("strong", { title: number(measure(row)) }, count(measure(row))))))),
    button(items.length > shownRows ? "View all" : "Details", {
      "kind": "quiet small", "data-key": `all:${by}`, "run": () => openDetails(source, by),
    }));
}
