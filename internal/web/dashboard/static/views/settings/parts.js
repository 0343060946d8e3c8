// What the settings pages have in common.
import { api, unless } from "../../lib/api.js";
import { debounce, h } from "../../lib/dom.js";
import { navigate, params, withParams } from "../../lib/router.js";
import { iconButton, table } from "../../ui/controls.js";
import { confirmDialog } from "../../ui/dialog.js";
import { icon } from "../../ui/icons.js";
import { loadedRegion, pager } from "../../ui/states.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Visit} from "../../lib/router.js" */

/**
 * A card with a table of what the API lists at a path.
 * @template T
 * @param {AbortSignal} leaving
 * @param {{path: string, headings: string[], row: (item: T) => Child[], none?: Child}} options
 */
export function listing(leaving, { path, headings, row, none }) {
  return loadedRegion(leaving, async (signal) => {
    /** @type {{items: T[]}} */
    const { items } = await api("GET", path, { signal });
    return items.length ? table(headings, items.map(row)) : none ?? "";
  }, "card");
}

/**
 * A table of a list that the API gives in pages, with a button for the next one.
 * @template T
 * @param {(cursor?: string) => Promise<{items: T[], next?: string}>} fetchPage
 * @param {{headings: string[], row: (item: T) => Child[], none: Child}} options
 */
export async function pagedTable(fetchPage, { headings, row, none }) {
  const { items, next } = await fetchPage();
  if (!items.length) return none;
  const list = table(headings, items.map(row));
  return h("div", null, list, pager(next, async (cursor) => {
    const page = await fetchPage(cursor);
    list.tBodies[0].append(...table(headings, page.items.map(row)).tBodies[0].rows);
    return page.next;
  }));
}

/**
 * A search box over a paged table of what the API finds at a path. The search is kept in the address.
 * @template T
 * @param {Visit} visit
 * @param {{path: string, hint: string, headings: string[], row: (item: T) => Child[]}} options
 */
export function directory({ signal: leaving, onQuery }, { path, hint, headings, row }) {
  const q = () => params().get("q") ?? "";
  const box = h("input", {
    type: "search", value: q(), placeholder: hint, maxlength: 500, "aria-label": "Search", "aria-keyshortcuts": "/",
  });
  const search = () => leaving.aborted || navigate(withParams({ q: box.value || undefined }), { replace: true });
  box.addEventListener("input", debounce(search, 200));
  const list = loadedRegion(leaving, (signal) => pagedTable(
    (cursor) => api("GET", path, { query: { q: q(), cursor }, signal }),
    { headings, row, none: h("p", "none", "Nothing matches.") }), "card");
  onQuery(() => {
    if (document.activeElement !== box) box.value = q();
    list.load();
  });
  return { load: () => list.load(), elements: [h("div", "search", icon("search"), box), list.element] };
}

/**
 * A button that asks, deletes what is at a path, and then calls `done`, also if someone else has deleted it first.
 * @param {{verb: string, name: string, text: string, path: string, done: () => unknown}} options
 */
export function removeButton({ verb, name, text, path, done }) {
  const run = () => api("DELETE", path).catch(unless(404)).then(() => done());
  return iconButton("trash", `${verb} ${name}`, { run: () => confirmDialog({ title: `${verb} ${name}?`, text, action: verb, run }) });
}

/**
 * A card that explains one setting beside its controls.
 * @param {string} title
 * @param {Child} text
 * @param {...Child} controls
 */
export function setting(title, text, ...controls) {
  return h("section", "card padded setting", h("div", null, h("h2", null, title), h("p", "muted", text)), h("div", "stack", ...controls));
}

/**
 * A cell with a name over a detail.
 * @param {string} name
 * @param {Child} [detail]
 */
export function named(name, detail) {
  return h("div", null, h("strong", null, name), detail && h("small", null, detail));
}
