// The dialog that lists a dimension's values with all of their figures.
import { debounce, h } from "../../lib/dom.js";
import { number, percent, revenue } from "../../lib/format.js";
import { screenLink } from "../../lib/router.js";
import { table } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { icon } from "../../ui/icons.js";
import { loadedRegion } from "../../ui/states.js";
import { dimensions, valueText } from "./dimensions.js";
import { rowLink } from "./rows.js";
import { linkName } from "./source.js";

/** @import {Source} from "./source.js" */

const listedRows = 500, typingPause = 200;

/**
 * @param {Source} source
 * @param {string} by
 */
export function openDetails(source, by) {
  const { view } = source, closed = new AbortController();
  const box = h("input", { type: "search", placeholder: "Search", "aria-label": "Search the list", maxlength: 255 });
  /** The values with most clicks. @type {API.Row[] | undefined} */
  let top;

  /**
   * Searches the loaded values by the names on screen, such as a country's. If there are more, the server searches too.
   * @param {string} search
   * @param {AbortSignal} signal
   */
  async function find(search, signal) {
    top ??= (await source.breakdown({ by, limit: listedRows + 1 }, signal)).items;
    const rows = top.filter(({ value, link }) =>
      (link ? `${link.title} ${linkName(link)}` : valueText(by, value)).toLowerCase().includes(search.toLowerCase()));
    if (!search || top.length <= listedRows) return rows;
    const { items } = await source.breakdown({ by, search, limit: listedRows + 1 }, signal);
    return [...new Map([...rows, ...items].map((row) => [row.value, row])).values()];
  }

  const list = loadedRegion(closed.signal, async (signal) => {
    const search = box.value.trim(), rows = await find(search, signal);
    if (!rows.length) return h("p", "none", search ? "Nothing matches in this period." : "Nothing in this period.");
    const converts = view.traffic !== "bots" && rows.some(({ conversions }) => conversions > 0);
    const headings = [dimensions[by].label, view.noun, ...(converts ? ["Conversions", "Rate", "Revenue"] : [])];
    const grid = table(headings, rows.slice(0, listedRows).map((row) => [
      rowLink(source, by, row), number(row[view.field]),
      ...(converts ? [number(row.conversions), percent(row.conversion_rate), revenue(row.revenue)] : []),
    ]));
    grid.classList.add("numbers");
    const more = h("p", "none", `These are the first ${listedRows}. Search to find others.`);
    return [grid, rows.length > listedRows && more];
  });
  box.addEventListener("input", debounce(list.load, typingPause));

  const content = h("div", "stack", h("div", "search", icon("search"), box), list.element);
  const dialog = openDialog(dimensions[by].label, content, "wide");
  dialog.addEventListener("close", () => closed.abort());
  // Closing it before the report is redrawn lets the focus return to the button that opened it.
  dialog.addEventListener("click", (event) => screenLink(event) && dialog.close());
  addEventListener("popstate", () => dialog.close(), { signal: closed.signal });
}
