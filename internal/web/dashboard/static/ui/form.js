// Forms that keep what was typed when the API refuses it, and mark the field at fault.
import { Problem } from "../lib/api.js";
import { h, uniqueId } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { watchEdits } from "../lib/unsaved.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";
import { messageOf, toast } from "./toast.js";

/** @import {Attributes, Child} from "../lib/dom.js" */

/**
 * A labelled control. Name the control as the API names the field.
 * @param {string} label
 * @param {HTMLElement} control an input, or a wrapper around one
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  const target = control.querySelector("input:not([type=hidden])") ?? control;
  target.id = uniqueId();
  if (hint) target.setAttribute("aria-describedby", `${target.id}-hint`);
  return h("div", "field", h("label", { for: target.id }, label), control, hint && h("p", { class: "hint", id: `${target.id}-hint` }, hint));
}

/**
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export function input(name, attributes) {
  return h("input", { name, autocomplete: "off", ...attributes });
}

/**
 * @param {string} name
 * @param {[value: string, text: string][]} choices
 * @param {string} [chosen]
 * @param {Attributes} [attributes]
 */
export function select(name, choices, chosen, attributes) {
  return h("select", { name, ...attributes }, choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/**
 * A checkbox, or with `type: "radio"` one of several choices.
 * @param {string} name
 * @param {string} label
 * @param {Attributes} [attributes]
 * @param {string} [hint]
 */
export function check(name, label, attributes, hint) {
  return h("label", "check", h("input", { type: "checkbox", name, ...attributes }), h("span", null, label, hint && h("small", null, hint)));
}

/**
 * @param {string} legend
 * @param {...Child} children
 */
export function group(legend, ...children) {
  return h("fieldset", "field", h("legend", null, legend), ...children);
}

/** @param {string} label */
export function submit(label, kind = "primary") {
  return button(label, { type: "submit", kind });
}

/**
 * A form that counts as unsaved work from the first change until `send` has succeeded.
 * @param {(values: Record<string, string>, data: FormData) => unknown} send may throw a Problem
 * @param {...Child} children
 */
export function form(send, ...children) {
  const element = h("form", { class: "form", novalidate: true }, ...children);
  const content = () => JSON.stringify([...new FormData(element)]);
  let saved = content(), touched = false;
  watchEdits(element, () => touched && content() !== saved);
  element.addEventListener("input", ({ target }) => {
    touched = true;
    if (target instanceof Element) unmark(target.closest(".field"));
  });
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    unmark(element);
    const unfit = [...element.querySelectorAll("input")].filter((control) => control.willValidate && !control.validity.valid);
    for (const control of unfit.reverse()) mark(control, control.validity.valueMissing ? "Fill this in." : control.validationMessage);
    if (unfit.length) return;

    element.ariaBusy = "true";
    const data = new FormData(element);
    try {
      await send(Object.fromEntries([...data].map(([name, value]) => [name, String(value)])), data);
      saved = content();
      touched = false;
    } catch (error) {
      showRefusal(element, error);
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/**
 * @param {HTMLFormElement} element
 * @param {unknown} error
 */
function showRefusal(element, error) {
  // The form's dialog may have been closed, or its screen left, while the request was under way.
  if (!element.isConnected) return toast(messageOf(error), { failed: true });
  if (error instanceof Problem) {
    const control = controlFor(element, error.field);
    // The message starts with the API's name for the field, which the label replaces.
    if (control) return mark(control, sentence(error.message.replace(`${error.field} `, "")));
  }
  const notice = h("p", { class: "notice bad problem", role: "alert" }, icon("alert"), messageOf(error));
  element.insertBefore(notice, element.querySelector(":scope > .form-actions"));
  notice.scrollIntoView({ block: "nearest" });
}

/**
 * The control for a field such as `rules[1].countries[0]`, or for the nearest field that contains it.
 * @param {HTMLFormElement} element
 * @param {string} name
 * @returns {HTMLElement | null}
 */
function controlFor(element, name) {
  const control = /** @type {HTMLElement | null} */ (element.querySelector(`[name="${CSS.escape(name)}"]:not([type=hidden])`));
  const parent = name.replace(/(\.\w+|\[\d+\])$/, "");
  return control ?? (parent === name ? null : controlFor(element, parent));
}

/**
 * @param {HTMLElement} control
 * @param {string} message
 */
function mark(control, message) {
  const note = h("p", { class: "problem", id: uniqueId(), role: "alert" }, message);
  (control.closest(".field") ?? control.parentElement)?.append(note);
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", note.id);
  for (let fold = control.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
  note.scrollIntoView({ block: "nearest" });
  control.focus();
}

/** @param {Element | null} within */
function unmark(within) {
  within?.querySelectorAll(".problem").forEach((note) => note.remove());
  within?.querySelectorAll("[aria-invalid]").forEach((control) => {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  });
}
