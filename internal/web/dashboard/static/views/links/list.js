// The links screen: the paste box, the filters, the list and its bulk actions.
import { api } from "../../lib/api.js";
import { debounce, fill, h } from "../../lib/dom.js";
import { moment, plural, timeZone } from "../../lib/format.js";
import { navigate, params, withParams } from "../../lib/router.js";
import { can, me, workspaceAddress } from "../../lib/session.js";
import { button, iconButton } from "../../ui/controls.js";
import { form, input, submit } from "../../ui/form.js";
import { hops, icon } from "../../ui/icons.js";
import { picker } from "../../ui/menu.js";
import { empty, pager, region } from "../../ui/states.js";
import { remove, retag, setFlag } from "./actions.js";
import { announce, lastList, loadDomains, loadTags } from "./catalog.js";
import { activity, linkRow } from "./row.js";
import { writer } from "./writer.js";

/** @import {Visit} from "../../lib/router.js" */

const filterNames = ["q", "tag", "domain", "archived"];
const pageSize = 50;
/** The most links that a reload brings back on screen. */
const reloadLimit = 200;

/** @param {Visit} visit */
export default function links({ signal, onQuery }) {
  /** The links on screen, by id. @type {Map<string, API.Link>} */
  const shown = new Map();
  const bulk = h("div", { class: "bulk", role: "group", "aria-label": "Selected links", hidden: true }), note = h("p", "freshness");
  const outage = h("div", { class: "notice warn outage", role: "status", hidden: true },
    h("p", "freshness", h("i", "dot behind"), "Clicks cannot be shown right now. Your links still work."),
    button("Try again", { kind: "small push", run: () => update(shown.size) }));
  const filters = filterBar(signal);
  let limit = pageSize;

  const list = region(signal, async (loading) => {
    const query = { ...Object.fromEntries([...filterNames, "sort"].map((name) => [name, params().get(name) ?? ""])), limit };
    const rows = h("ul", { "aria-label": "Links", "onchange": drawBulk });
    /** @param {string} [cursor] */
    const append = async (cursor) => {
      /** @type {{items: API.Link[], next?: string}} */
      const { items, next } = await api("GET", "/urls", { query: { ...query, cursor }, signal: loading });
      if (!cursor) shown.clear();
      for (const link of items) shown.set(link.id, link);
      rows.append(...items.map((link) => linkRow(link, changed)));
      showActivity(rows, items);
      return next;
    };
    const next = await append();
    return shown.size ? [rows, pager(next, append)] : nothing(loading);
  }, "card");

  /**
   * Adds the sparklines, after the list so that it never waits for the statistics.
   * @param {HTMLElement} rows
   * @param {API.Link[]} items
   */
  async function showActivity(rows, items) {
    outage.hidden = items.every(({ clicks }) => clicks !== undefined);
    if (!items.length) return fill(note);
    /** @type {{as_of: string, items: API.Activity[]} | undefined} */
    const answer = await api("GET", "/stats/links", { query: { ids: items.map(({ id }) => id).join(), days: 14, tz: timeZone }, signal }).catch(() => undefined);
    outage.hidden = Boolean(answer);
    if (!answer) return fill(note);
    for (const recent of answer.items) {
      const cell = rows.querySelector(`[data-id="${recent.id}"] .activity`), link = shown.get(recent.id);
      if (cell instanceof HTMLElement && link) fill(cell, activity(link, recent));
    }
    fill(note, `Clicks by people, bots left out, as of ${moment(answer.as_of)}. Bars show the last 14 days.`);
  }

  function drawBulk() {
    const boxes = [...list.element.querySelectorAll("input")];
    const chosen = boxes.flatMap((box) => (box.checked && shown.get(box.value)) || []);
    /** @param {boolean} checked */
    const tick = (checked) => {
      for (const box of boxes) box.checked = checked;
      drawBulk();
    };
    const restore = chosen.every(({ archived }) => archived);
    bulk.hidden = !chosen.length;
    fill(bulk, iconButton("close", "Clear the selection", { run: () => tick(false) }), h("strong", { role: "status" }, plural(chosen.length, "link")),
      chosen.length < boxes.length && button("All", { "kind": "quiet", "aria-label": "Select all shown", "run": () => tick(true) }),
      button("Tag", { icon: "tag", kind: "shrinks", run: () => retag(chosen, changed) }),
      button(restore ? "Restore" : "Archive", { icon: "archive", kind: "shrinks", run: () => setFlag(chosen, "archived", !restore, changed) }),
      button("Delete", { icon: "trash", kind: "shrinks", run: () => remove(chosen, changed) }));
  }

  /** @param {number} length how many links to show */
  async function update(length = pageSize) {
    limit = Math.min(Math.max(length, pageSize), reloadLimit);
    lastList.address = withParams({});
    filters.draw();
    await list.load();
    drawBulk();
  }

  function changed() {
    filters.reload();
    update(shown.size);
  }

  /** Catches up with other tabs and people, unless that would take away a selection, a menu or rows. */
  function refresh() {
    if (document.hidden) return;
    if (shown.size > reloadLimit || list.element.querySelector(":checked, :popover-open")) {
      showActivity(list.element, [...shown.values()].slice(0, reloadLimit));
    } else {
      limit = Math.max(shown.size, pageSize);
      list.load({ quiet: true }).then(drawBulk);
    }
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  onQuery(update);
  changed();
  return h("div", "stack", can("editor") ? composer() : h("h1", null, "Links"),
    filters.element, outage, list.element, note, bulk);
}

function composer() {
  const url = input("url", { "required": true, "inputmode": "url", "placeholder": "Paste a long link", "aria-label": "Long link" });
  /** @type {ReturnType<typeof writer<string>>} */
  const writes = writer();
  const shorten = form(async (body) => {
    const earlier = writes.unanswered() === body.url && await writes.repeat();
    await announce(earlier || (await writes.write("POST", "/urls", { body }, body.url)).link);
    writes.forget();
    // Another address may have been pasted meanwhile.
    if (url.value === body.url) url.value = "";
    if (url.isConnected) navigate("/app/links");
  }, h("div", "field", h("div", "paste", icon("link"), url, submit("Shorten"))));
  const customise = () => navigate(`/app/links/new${url.value ? `?${new URLSearchParams({ url: url.value })}` : ""}`);
  return h("section", "composer", h("h1", null, "Links"), shorten, hops("link"),
    h("p", null, "The short link is copied for you. ", h("button", { type: "button", onclick: customise }, "Or customise it first")));
}

/** @param {AbortSignal} signal */
function filterBar(signal) {
  /** @type {string[]} */
  let tags = [], domains = /** @type {string[]} */ ([]);
  const search = input("q", {
    "type": "search", "placeholder": "Search links", "aria-label": "Search links", "aria-keyshortcuts": "/",
    "oninput": debounce(() => signal.aborted || navigate(withParams({ q: search.value || undefined }), { replace: params().has("q") }), 200),
  });
  const pickers = h("div", "row wrap");

  /** @type {(name: string, label: string, symbol: import("../../ui/icons.js").Icon, choices: [string, string][]) => HTMLElement} */
  const by = (name, label, symbol, choices) =>
    picker({ label, icon: symbol, choices, chosen: params().get(name) ?? "", choose: (value) => navigate(withParams({ [name]: value || undefined })) });
  /** @type {(all: string, names: string[]) => [string, string][]} */
  const among = (all, names) => ["", ...names].map((name) => [name, name || all]);

  function draw() {
    if (document.activeElement !== search) search.value = params().get("q") ?? "";
    fill(pickers,
      by("tag", "Tag", "tag", among("All tags", tags)),
      domains.length > 1 && by("domain", "Domain", "globe", among("All domains", domains)),
      by("archived", "Show", "archive", [["", "Current"], ["true", "Archived"], ["any", "Current and archived"]]),
      by("sort", "Order", "sort", [["", "Newest"], ["clicks", "Most clicks"]]));
  }

  /** If these lists cannot be read, neither can the links, and that failure is on screen. */
  async function reload() {
    pickers.ariaBusy = "true";
    [tags, domains] = await Promise.all([loadTags(signal), loadDomains(signal)]).catch(() => [tags, domains]);
    pickers.ariaBusy = null;
    if (!pickers.querySelector(":popover-open")) draw();
  }

  return { draw, reload, element: h("div", "toolbar", h("div", "search", icon("search"), search), pickers) };
}

/** @param {AbortSignal} signal */
async function nothing(signal) {
  if (filterNames.some((name) => params().get(name))) {
    return empty("search", "No links match", "Try other words, or look among the archived links.", button("Clear the filters", { href: "/app/links" }));
  }
  if ((await api("GET", "/urls", { query: { archived: true, limit: 1 }, signal })).items.length) {
    return empty("archive", "All links are archived", "They still work.",
      button("Show them", { href: "/app/links?archived=true" }));
  }
  const sample = me?.workspaces.find((workspace) => workspace.sample);
  return empty("link", "No links yet", can("editor") ? "Paste an address above to make your first, or bring the links you have." : "They appear here once an editor makes some.",
    can("editor") && button("Import links", { icon: "upload", href: "/app/settings/import" }),
    sample && button("Look at sample data", { icon: "chart", href: workspaceAddress(sample.id) }));
}
