// Buttons and other small controls.
import { h } from "../lib/dom.js";
import { icon } from "./icons.js";
import { attempt, toast } from "./toast.js";

/** @import {Attributes, Child} from "../lib/dom.js" */
/** @import {Icon} from "./icons.js" */
/** @typedef {{icon?: Icon, kind?: string, run?: () => unknown} & Attributes} ButtonOptions */

/**
 * A button, or with `href` a link that looks like one. If `run` fails, a toast says why. While it is under way the
 * button is busy, and a second press does nothing.
 * @param {string} label
 * @param {ButtonOptions} [options]
 */
export function button(label, { icon: name, kind = "", run, ...attributes } = {}) {
  const content = [name && icon(name), label && h("span", null, label)];
  if (attributes.href) return h("a", { class: `button ${kind}`, ...attributes }, content);
  return h("button", { type: "button", class: `button ${kind}`, onclick: run && press(run), ...attributes }, content);
}

/** @param {() => unknown} run */
function press(run) {
  return (/** @type {{currentTarget: HTMLElement}} */ { currentTarget: element }) => element.ariaBusy || attempt(() => {
    const work = run();
    if (!(work instanceof Promise)) return undefined;
    element.ariaBusy = "true";
    return work.finally(() => { element.ariaBusy = null; });
  });
}

/**
 * @param {Icon} name
 * @param {string} label
 * @param {ButtonOptions} [options]
 */
export function iconButton(name, label, options) {
  return button("", { icon: name, kind: "quiet square", "aria-label": label, title: label, ...options });
}

/**
 * A row of buttons of which one is chosen.
 * @param {string} label
 * @param {[value: string, text: string][]} choices
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function segments(label, choices, chosen, choose) {
  return h("div", { class: "segments", role: "group", "aria-label": label }, choices.map(([value, text]) =>
    h("button", { type: "button", "aria-pressed": value === chosen, "data-key": `${label}:${value}`, onclick: () => choose(value) }, text)));
}

/**
 * @param {string} text
 * @param {"" | "good" | "warn" | "bad"} [tone]
 */
export function badge(text, tone = "") {
  return h("span", `badge ${tone}`, text);
}

/** A tile with a name's first letter, in a colour that the name always gets. @param {string} name */
export function monogram(name) {
  return h("span", { class: "monogram", "--hue": hueOf(name), "aria-hidden": true }, [...name][0]?.toUpperCase());
}

/** @param {string} text */
export function hueOf(text) {
  return [...text].reduce((hue, letter) => (hue * 37 + letter.charCodeAt(0) * 11) % 360, 7);
}

/**
 * Copies text and reports whether that worked. Browsers offer the clipboard API only over HTTPS and on loopback,
 * and a self-hosted server is often neither.
 * @param {string} text
 */
export async function copyText(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  addEventListener("copy", (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  return document.execCommand("copy");
}

/** @param {string} text */
export async function copy(text) {
  if (await copyText(text)) toast("Copied to the clipboard");
  else toast("The browser did not allow copying. Select the text and copy it yourself.", { failed: true });
}

/**
 * A value to take away, such as a new key.
 * @param {string} label
 * @param {string} value
 */
export function copyField(label, value) {
  const input = h("input", { class: "mono", readonly: true, value, "aria-label": label, onfocus: () => { input.select(); } });
  return h("div", "row", input, button("Copy", { icon: "copy", kind: "primary", run: () => copy(value) }));
}

/**
 * @param {string} title
 * @param {Child} [text]
 * @param {...Child} actions
 */
export function pageHead(title, text, ...actions) {
  return h("div", "page-head", h("div", null, h("h1", null, title), text && h("p", "muted", text)), h("div", "row wrap", ...actions));
}

/**
 * A table whose rows become stacked cards on a narrow screen. A column without a heading holds actions.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  return h("table", "table",
    h("thead", null, h("tr", null, headings.map((text) => h("th", { scope: "col" }, text || h("span", "unseen", "Actions"))))),
    h("tbody", null, rows.map((cells) => h("tr", null, cells.map((cell, column) =>
      h("td", headings[column] ? { "data-label": headings[column] } : "actions", cell))))));
}
