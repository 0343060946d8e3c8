// An input for several short values, such as tags.
import { h, uniqueId } from "../../lib/dom.js";
import { hueOf } from "../../ui/controls.js";
import { input } from "../../ui/form.js";
import { icon } from "../../ui/icons.js";

/**
 * Enter or a comma turns the text into a chip, and a pasted list into several. Read the values with `valuesOf`.
 * @param {string} name
 * @param {string[]} values
 * @param {{suggestions?: string[], placeholder?: string}} [options]
 */
export function chipsInput(name, values, { suggestions = [], placeholder } = {}) {
  const list = h("datalist", { id: uniqueId() }, suggestions.map((value) => h("option", { value })));
  const text = input(name, { list: list.id, placeholder });
  const changed = () => text.dispatchEvent(new Event("input", { bubbles: true }));

  /** @param {string} value */
  function chip(value) {
    const remove = () => {
      element.remove();
      text.focus();
      changed();
    };
    const element = h("span", { "class": "tag row", "--hue": hueOf(value) }, h("span", "clip", value),
      h("input", { type: "hidden", name: text.name, value }),
      h("button", { "type": "button", "aria-label": `Remove ${value}`, "onclick": remove }, icon("close")));
    return element;
  }

  function commit() {
    // A tag that came through the API may have a comma in it.
    const parts = suggestions.includes(text.value) ? [text.value] : text.value.split(",");
    text.value = "";
    for (const value of parts.map((part) => part.trim())) {
      if (value && ![...box.querySelectorAll("input")].some((other) => other.value === value)) text.before(chip(value));
    }
  }

  text.addEventListener("keydown", (event) => {
    if (event.key === "Backspace" && !text.value) text.previousElementSibling?.remove();
    else if (!event.isComposing && (event.key === "," || (event.key === "Enter" && text.value))) commit();
    else return;
    event.preventDefault();
    changed();
  });
  text.addEventListener("input", (event) => {
    // Picking a suggestion gives one of these two kinds of event, depending on the browser.
    const picked = !(event instanceof InputEvent) || event.inputType === "insertReplacementText";
    if (picked || (text.value.includes(",") && !event.isComposing)) commit();
  });
  // An input would join the cells of a pasted column or row with spaces.
  text.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!/[\n\t]/.test(pasted)) return;
    event.preventDefault();
    text.setRangeText(pasted.replace(/[\r\n\t]+/g, ","));
    changed();
  });
  const box = h("div", "chips", values.map(chip), text, list);
  return box;
}

/**
 * The values of chips or checkboxes, with any text not yet made a chip.
 * @param {FormData} data
 * @param {string} name
 */
export function valuesOf(data, name) {
  return [...new Set(data.getAll(name).map((value) => String(value).trim()).filter(Boolean))];
}
