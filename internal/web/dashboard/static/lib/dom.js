// Builds elements. Strings only ever become text nodes or attribute values, so no data can turn into markup.
import { inWorkspace } from "./tab.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/**
 * Attributes by name. `onclick` and the like take a listener, `--name` sets a CSS variable, and false or undefined
 * leaves the attribute out. An `href` to a screen gets this tab's workspace, so that it opens the same in a new tab.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | string | null} [attributes] a string is the class
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function h(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | string | null} [attributes]
 * @param {...Child} children
 * @returns {SVGElementTagNameMap[T]}
 */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes | string | null | undefined} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes ?? {})) {
    if (value === undefined || value === null) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (name.startsWith("aria-")) element.setAttribute(name, String(value));
    else if (name === "href" && String(value).startsWith("/app/")) element.setAttribute(name, inWorkspace(`${value}`));
    else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flat(2).flatMap((child) =>
    child === false || child === null || child === undefined || child === "" ? [] : [child instanceof Node ? child : String(child)]);
}

/**
 * Replaces an element's content. If that removes the focused control, focus moves to the new one with the same
 * `data-key`, or else to the element itself, so that keyboard users keep their place.
 * @param {HTMLElement} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...nodes(children));
  if (!focused || document.activeElement === focused) return;
  const key = focused.getAttribute("data-key");
  const successor = focused.isConnected ? focused : key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!successor) element.tabIndex = -1;
  /** @type {HTMLElement} */ (successor || element).focus({ preventScroll: true });
}

let lastId = 0;

/** An id that no other element has. */
export function uniqueId() {
  return `e${++lastId}`;
}

/**
 * Runs a function once calls have paused.
 * @param {() => unknown} run
 * @param {number} pause milliseconds
 */
export function debounce(run, pause) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = window.setTimeout(run, pause);
  };
}

/**
 * Whether a key press or paste is meant for a control, an open menu or a dialog rather than for the page.
 * @param {Event} event
 */
export function isTyping(event) {
  const typed = "input:not([type=checkbox], [type=radio]), textarea, select, [popover]";
  return Boolean((event.target instanceof Element && event.target.closest(typed)) || document.querySelector("dialog[open]"));
}
