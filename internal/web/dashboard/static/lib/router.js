// Keeps what is on screen in the address, so that Back, reload and sharing work.
import { inWorkspace, tab } from "./tab.js";
import { hasUnsavedWork } from "./unsaved.js";

/**
 * What a screen is given. `signal` aborts when the user leaves it. `onQuery` registers what to run when only the
 * query changes, which lets a screen keep its old figures up while it loads new ones.
 * @typedef {{signal: AbortSignal, onQuery: (update: () => unknown) => void}} Visit
 */

/** The current address's query. */
export function params() {
  return new URLSearchParams(location.search);
}

/**
 * The current address with some parameters changed. Undefined removes one.
 * @param {Record<string, string | undefined>} changes
 */
export function withParams(changes) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.pathname + url.search + url.hash;
}

/**
 * Opens a screen, in this tab's workspace unless the address names another. It does not ask about unsaved work.
 * @param {string} address
 * @param {{replace?: boolean}} [options]
 */
export function navigate(address, { replace = false } = {}) {
  const url = new URL(inWorkspace(address), location.origin);
  if ((url.searchParams.get("workspace") ?? "") !== tab.workspace) return loadPage(url.href, { replace });
  history[replace || url.href === location.href ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new Event("popstate"));
}

/** Set once the page is on its way out by the user's choice, so that the browser does not ask a second time. */
let unloading = false;

/**
 * Starts afresh, as a change of user or workspace must. It does not ask about unsaved work.
 * @param {string} [address] the current one by default
 * @param {{replace?: boolean}} [options]
 */
export function loadPage(address, { replace = false } = {}) {
  unloading = true;
  if (address === undefined) location.reload();
  else location[replace ? "replace" : "assign"](address);
}

/** Draws the current screen afresh. */
export function redraw() {
  dispatchEvent(new Event("redraw"));
}

/** The screen that a click would open in this tab, if any. @param {MouseEvent} event */
export function screenLink({ target, metaKey, ctrlKey, shiftKey, altKey }) {
  if (metaKey || ctrlKey || shiftKey || altKey || !(target instanceof Element)) return undefined;
  return target.closest("a[href^='/app/']")?.getAttribute("href");
}

/**
 * @param {(visit: Visit) => unknown} show draws the screen for the current path
 * @param {(go: () => unknown) => void} leave calls `go`, after asking if there is unsaved work
 */
export function startRouter(show, leave) {
  let controller = new AbortController();
  let shown = new URL(location.href);
  /** @type {(() => unknown) | undefined} */
  let update;

  /** Whether the screen stays up at an address, and only follows its query. @param {string} address */
  function stays(address) {
    const { pathname, hash, searchParams } = new URL(address, location.origin);
    const sameWorkspace = (searchParams.get("workspace") ?? "") === tab.workspace;
    return Boolean(update) && pathname === shown.pathname && hash === shown.hash && sameWorkspace;
  }

  function enter() {
    controller.abort();
    controller = new AbortController();
    shown = new URL(location.href);
    update = undefined;
    show({ signal: controller.signal, onQuery: (run) => { update = run; } });
  }

  addEventListener("redraw", enter);
  addEventListener("popstate", ({ isTrusted }) => {
    const address = location.href;
    if (stays(address)) {
      shown = new URL(address);
      return update?.();
    }
    if (!isTrusted || !hasUnsavedWork()) return enter();
    // The browser's own Back or Forward cannot be stopped, so it is undone until the user has answered.
    history.pushState(null, "", inWorkspace(shown.href));
    leave(() => navigate(address, { replace: true }));
  });
  addEventListener("click", (event) => {
    const address = screenLink(event);
    if (!address || event.defaultPrevented) return;
    event.preventDefault();
    if (stays(address)) navigate(address);
    else leave(() => navigate(address));
  });
  addEventListener("beforeunload", (event) => !unloading && hasUnsavedWork() && event.preventDefault());
  // Back can bring a page out of the browser's cache just as it was left.
  addEventListener("pageshow", () => { unloading = false; });
  enter();
}
