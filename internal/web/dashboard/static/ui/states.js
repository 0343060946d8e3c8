// What a part of the screen shows while it loads, when it has nothing, and when loading failed.
import { fill, h } from "../lib/dom.js";
import { button } from "./controls.js";
import { hops, icon } from "./icons.js";
import { messageOf } from "./toast.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Icon} from "./icons.js" */

/**
 * A part of the screen that loads its own content. The first load shows a skeleton; later ones leave the old content
 * up, dimmed, and the newest load wins. A quiet load neither dims nor, if it fails, replaces what is there: it returns
 * the error. With `unlessSame`, content that reads as before is left in place, with the user's selection in it.
 * @param {AbortSignal} leaving
 * @param {(signal: AbortSignal) => Promise<Child>} draw
 * @param {string} [className]
 */
export function region(leaving, draw, className = "") {
  const element = h("div", { class: `region ${className}`, "aria-busy": true }, skeleton());
  let controller = new AbortController();

  /** @returns {Promise<unknown>} */
  async function load({ quiet = false, unlessSame = false } = {}) {
    if (quiet && element.ariaBusy) return undefined;
    controller.abort();
    controller = new AbortController();
    const signal = AbortSignal.any([leaving, controller.signal]);
    if (!quiet) element.ariaBusy = "true";
    const { content, error } = await draw(signal).then(
      (drawn) => ({ content: drawn, error: undefined }),
      (cause) => ({ content: failure(cause, retryAll), error: cause }));
    if (signal.aborted) return undefined;
    if (quiet && error) return error;
    if (!unlessSame || h("div", null, content).textContent !== element.textContent) fill(element, content);
    element.ariaBusy = null;
    return undefined;
  }

  element.addEventListener("retry", () => load());
  return { element, load };
}

/**
 * Loads regions again every two seconds while the tab is in view. It returns a notice that shows while that fails, so
 * that old content does not pass for current.
 * @param {AbortSignal} leaving
 * @param {() => ReturnType<typeof region>[]} regions
 */
export function keepFresh(leaving, regions) {
  const notice = h("p", { class: "notice bad", role: "alert", hidden: true });
  async function refresh() {
    if (leaving.aborted) return;
    if (!document.hidden) {
      const errors = await Promise.all(regions().map(({ load }) => load({ quiet: true, unlessSame: true })));
      const error = errors.find(Boolean), text = error ? `What you see may be out of date. ${messageOf(error)}` : "";
      if (text !== notice.textContent) fill(notice, text && icon("alert"), text);
      notice.hidden = !text;
    }
    setTimeout(refresh, 2000);
  }
  setTimeout(refresh, 2000);
  return notice;
}

/** One outage usually fails several regions, so one press retries them all. */
function retryAll() {
  for (const notice of document.querySelectorAll(".region > .failure")) notice.parentElement?.dispatchEvent(new Event("retry"));
}

/** A region that starts loading at once. @type {typeof region} */
export function loadedRegion(leaving, draw, className) {
  const part = region(leaving, draw, className);
  part.load();
  return part;
}

export function skeleton() {
  return h("div", "skeleton", h("span", "unseen", "Loading"), h("i"), h("i"), h("i"), h("i"));
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export function failure(error, retry) {
  return h("div", { class: "state failure", role: "alert" }, icon("alert"), h("p", null, messageOf(error)), button("Try again", { run: retry }));
}

/**
 * @param {Icon} name
 * @param {string} title
 * @param {string} text
 * @param {...Child} actions
 */
export function empty(name, title, text, ...actions) {
  return h("div", "state", hops(name), h("h2", null, title), h("p", null, text), h("div", "row wrap", ...actions));
}

/**
 * A "show more" button for a list that the API gives in pages.
 * @param {string | undefined} cursor
 * @param {(cursor: string) => Promise<string | undefined>} append adds a page and returns the next cursor
 */
export function pager(cursor, append) {
  const more = button("Show more", {
    run: async () => {
      if (cursor) cursor = await append(cursor);
      element.hidden = !cursor;
    },
  });
  const element = h("div", { class: "pager", hidden: !cursor }, more);
  return element;
}
