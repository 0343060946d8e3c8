// Who changed what.
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { time } from "../../lib/format.js";
import { loadedRegion, pager } from "../../ui/states.js";
import { linkPath } from "../links/catalog.js";
import { labelOf, words } from "./words.js";

/**
 * A page of a link's edits, newest first.
 * @param {API.Link} link
 * @param {string} [cursor]
 * @param {AbortSignal} [signal]
 * @returns {Promise<{items: API.Edit[], next?: string}>}
 */
function loadPage(link, cursor, signal) {
  return api("GET", `${linkPath(link)}/history`, { query: { domain: link.domain, cursor }, signal });
}

/**
 * The edits that led from an earlier version to this link, newest first.
 * @param {API.Link} link
 * @param {number} version
 */
export async function editsSince(link, version) {
  let page = await loadPage(link);
  const edits = [...page.items];
  while (page.next && edits.every((edit) => edit.version > version)) {
    page = await loadPage(link, page.next);
    edits.push(...page.items);
  }
  return edits.filter((edit) => edit.version > version && edit.version <= link.version);
}

/**
 * @param {API.Link} link
 * @param {AbortSignal} leaving
 */
export function history(link, leaving) {
  const list = loadedRegion(leaving, async (signal) => {
    const entries = h("ol", "timeline");
    /** @param {string} [cursor] */
    const append = async (cursor) => {
      const { items, next } = await loadPage(link, cursor, signal);
      entries.append(...items.map(entry));
      return next;
    };
    return [entries, pager(await append(), append)];
  });
  return h("section", "card", h("div", "card-head", h("h2", null, "History")), list.element);
}

/** @param {API.Edit} edit */
function entry({ version, at, actor, changes }) {
  const deed = version === 1 ? "created the link" : changes.cap_spent ? "reset the count" : "edited it";
  return h("li", null,
    h("p", null, h("strong", null, actor), ` ${deed} `, h("small", null, time(at))),
    Object.entries(changes).map(([name, { from, to }]) => h("p", "muted", `${labelOf(name)}: `, name === "password"
      ? (to ? (from ? "changed" : "set") : "removed")
      : [h("del", null, side(name, from, to)), " → ", h("ins", null, side(name, to, from))])));
}

/**
 * One side of a change. Null stands for the default, which for a flag is "no".
 * @type {(name: string, value: unknown, other: unknown) => string}
 */
const side = (name, value, other) => words(name, value ?? (other === true ? false : null));
