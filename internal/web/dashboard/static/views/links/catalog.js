// Where a link lives in the API and in the dashboard, and the lists that links are sorted into.
import { api } from "../../lib/api.js";
import { bare } from "../../lib/format.js";
import { navigate } from "../../lib/router.js";
import { copyText } from "../../ui/controls.js";
import { leave } from "../../ui/leave.js";
import { toast } from "../../ui/toast.js";

/** @typedef {{code: string, domain: string}} Ref */

/** Goes with the query `{domain}`. @param {{code: string}} link */
export function linkPath({ code }) {
  return `/urls/${encodeURIComponent(code)}`;
}

/** @param {Ref} link */
export function editorAddress({ code, domain }) {
  return `/app/links/edit?${new URLSearchParams({ code, domain })}`;
}

/** @param {Ref} link */
export function analyticsAddress({ code, domain }) {
  return `/app/analytics?${new URLSearchParams({ code, domain })}`;
}

/** The list as it was last filtered, for the editor to return to. */
export const lastList = { address: "/app/links" };

/**
 * The hosts that serve the workspace's links, the main one first.
 * @param {AbortSignal} signal
 */
export async function loadDomains(signal) {
  /** @type {{main: string, items: API.Domain[]}} */
  const { main, items } = await api("GET", "/domains", { signal });
  return [main, ...items.filter(({ status }) => status === "live").map(({ domain }) => domain)];
}

/** @param {AbortSignal} [signal] */
export async function loadTags(signal) {
  /** @type {{items: {name: string}[]}} */
  const { items } = await api("GET", "/tags", { signal });
  return items.map(({ name }) => name);
}

/** The most links that one request names. */
const chunkSize = 200;

/**
 * Sends a long list in several requests, one after the other, and joins the answers.
 * @template T, Answer
 * @param {T[]} items
 * @param {(chunk: T[]) => Promise<Answer[]>} send
 */
export async function inChunks(items, send) {
  const answers = [];
  for (let from = 0; from < items.length; from += chunkSize) {
    answers.push(...await send(items.slice(from, from + chunkSize)));
  }
  return answers;
}

/**
 * The links as they are now, without those that have been deleted. It goes by id, since a code may by now belong to
 * another link.
 * @param {{id?: string}[]} links
 * @returns {Promise<API.Link[]>}
 */
export function reread(links) {
  return inChunks(links, async (chunk) => {
    const ids = chunk.map(({ id }) => id).join(), found = [];
    let page;
    do {
      page = await api("GET", "/urls", { query: { ids, archived: "any", cursor: page?.next } });
      found.push(...page.items);
    } while (page.next);
    return found;
  });
}

/** Copies a new link and says so. @param {API.Link} link */
export async function announce(link) {
  const name = bare(link.short_url), copied = await copyText(link.short_url);
  toast(copied ? `${name} is copied` : `${name} is ready, but the browser did not allow copying it`, {
    action: { label: "Edit", run: () => leave(() => navigate(editorAddress(link))) },
  });
}
