// Inputs that the editor's sections share.
import { h } from "../../lib/dom.js";
import { toLocal } from "../../lib/format.js";
import { field, input } from "../../ui/form.js";

/** Reads a form's fields by name. An empty one is undefined. @param {HTMLFormElement} form */
export function reader(form) {
  const data = new FormData(form);
  /** @param {string} name */
  const text = (name) => String(data.get(name) ?? "").trim() || undefined;
  return {
    data,
    text,
    /** @param {string} name */
    number: (name) => (text(name) ? Number(text(name)) : undefined),
    /** @param {string} name */
    flag: (name) => data.has(name) || undefined,
    /** An untouched input gives back its instant exactly, though it shows only minutes. @param {string} name */
    instant(name) {
      const control = /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
      if (control.value === control.defaultValue) return control.dataset.instant;
      return control.value && control.validity.valid ? new Date(control.value).toJSON() : undefined;
    },
  };
}

/** @typedef {ReturnType<typeof reader>} Reader */

const [firstYear, lastYear] = [1970, 9998];

/**
 * The form is refused while the input holds anything but a whole date and time, or nothing.
 * @param {string} label
 * @param {string} name
 * @param {string | null | undefined} instant
 * @param {string} [hint]
 */
export function instantField(label, name, instant, hint) {
  // The last hours of the year 9999, which exports use for "never", lie in the year 10000 east of Greenwich.
  const value = toLocal(instant).replace(/^\+.*/, "9999-12-31T23:59");
  const control = input(name, { "type": "datetime-local", value, "data-instant": instant });
  return field(label, explained(control, () => {
    if (control.validity.badInput) return "Finish the date and the time, or clear them.";
    if (!control.value || control.value === control.defaultValue) return "";
    const year = parseInt(control.value, 10);
    if (year < firstYear || year > lastYear) return `The year must be from ${firstYear} to ${lastYear}, not ${year}.`;
    return toLocal(control.value) === control.value ? "" : "The clocks skip this time on that day.";
  }), hint);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string | undefined} value such as 09:30
 */
export function clockField(label, name, value) {
  const control = input(name, { type: "time", value });
  return field(label, explained(control, () => (control.validity.badInput ? "Finish the time, or clear it." : "")));
}

/**
 * Keeps an input's own message up to date. A half-typed date or time sends no input event, only key events.
 * @param {HTMLInputElement} control
 * @param {() => string} problem empty if there is none
 */
function explained(control, problem) {
  const update = () => control.setCustomValidity(problem());
  for (const event of ["input", "keyup", "blur"]) control.addEventListener(event, update);
  return control;
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string | undefined} value
 * @param {{required?: boolean, hint?: string, autofocus?: boolean}} [options]
 */
export function addressField(label, name, value, { hint, ...attributes } = {}) {
  return field(label, input(name, { value, inputmode: "url", spellcheck: "false", placeholder: "https://", ...attributes }), hint);
}

const utmExamples = { source: "newsletter", medium: "email", campaign: "spring-sale", term: "running shoes", content: "header button" };
export const utmNames = /** @type {(keyof typeof utmExamples)[]} */ (Object.keys(utmExamples));

/** @param {API.UTM} [utm] */
export function utmFields(utm = {}) {
  return h("div", "fields", utmNames.map((name) =>
    field(name[0].toUpperCase() + name.slice(1), input(`utm.${name}`, { value: utm[name], placeholder: utmExamples[name] }))));
}

/**
 * @param {HTMLElement} fields made by `utmFields`
 * @param {API.UTM} utm
 */
export function fillUTM(fields, utm) {
  fields.querySelectorAll("input").forEach((control, index) => { control.value = utm[utmNames[index]] ?? ""; });
  fields.dispatchEvent(new Event("input", { bubbles: true }));
}
