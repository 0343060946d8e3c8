// A list of like items, such as rules, that can be added to, removed from and reordered.
import { h } from "../../lib/dom.js";
import { button, iconButton } from "../../ui/controls.js";
import { reader } from "./inputs.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Reader} from "./inputs.js" */

/**
 * The inputs are named as the API names them, such as `rules[2].url`. An item is drawn once and then only renumbered,
 * so that it keeps whatever is half typed in it.
 * @template T
 * @param {object} list
 * @param {string} list.name
 * @param {string} list.noun
 * @param {T[]} list.items
 * @param {(item: T, at: string) => Child} list.draw
 * @param {(read: Reader, at: string) => T} list.read
 * @param {(items: T[], read: Reader) => T[]} list.fresh what the add button appends
 * @param {boolean} [list.ordered]
 */
export function repeater({ name, noun, items, draw, read, fresh, ordered }) {
  const rows = h("div", "stack items", items.map(row));
  const adder = button(`Add a ${noun}`, { icon: "plus", name, run: add });
  /** @param {Reader} from */
  const values = (from) => [...rows.children].map((_, index) => read(from, `${name}[${index}]`));

  /** @param {T} item */
  function row(item) {
    const element = h("div", { class: "item", role: "group" }, h("div", "stack", draw(item, `${name}[0]`)),
      h("div", "item-tools", iconButton("trash", "Remove", { run: remove }),
        ordered && iconButton("up", "Move up", { run: moveUp })));

    function remove() {
      element.remove();
      changed(adder);
    }

    function moveUp() {
      const above = element.previousElementSibling;
      if (above) element.after(above);
      changed(element.previousElementSibling ? undefined : element.querySelector("input"));
    }

    return element;
  }

  function add() {
    const from = reader(/** @type {HTMLFormElement} */ (rows.closest("form")));
    rows.append(...fresh(values(from), from).map(row));
    changed(rows.lastElementChild?.querySelector("input[required]"));
  }

  /** @param {Element | null} [next] takes the focus */
  function changed(next) {
    renumber();
    if (next instanceof HTMLElement) next.focus();
    rows.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function renumber() {
    [...rows.children].forEach((element, index) => {
      element.ariaLabel = `${noun} ${index + 1}`;
      for (const control of element.querySelectorAll("[name]")) {
        control.setAttribute("name", String(control.getAttribute("name")).replace(/\[\d+\]/, `[${index}]`));
      }
      const [remove, up] = /** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll(".item-tools button"));
      remove.title = remove.ariaLabel = `Remove ${element.ariaLabel}`;
      if (!up) return;
      up.title = up.ariaLabel = `Move ${element.ariaLabel} up`;
      up.hidden = index === 0;
    });
  }

  renumber();
  return { element: h("div", "stack", rows, h("div", "field", h("div", null, adder))), values };
}
