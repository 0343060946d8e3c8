import { Problem } from "../lib/api.js";
import { h, uniqueId } from "../lib/dom.js";
import { button, copyField, iconButton } from "./controls.js";
import { field, form, input, submit } from "./form.js";

/** @import {Child} from "../lib/dom.js" */

/** The control on the page from which each dialog was reached. @type {WeakMap<Element, HTMLElement>} */
const openers = new WeakMap();

/**
 * Opens a modal dialog, which removes itself when closed.
 * @param {string} title
 * @param {Child} content
 * @param {string} [kind]
 * @param {{closable?: boolean}} [options] false leaves closing it to the caller
 */
export function openDialog(title, content, kind = "", { closable = true } = {}) {
  const id = uniqueId();
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const opener = openers.get(focused.closest("dialog") ?? focused) ?? focused;
  const onclose = () => {
    dialog.remove();
    // The browser gives the focus back only if the control that had it is still there.
    if (document.activeElement !== document.body) return;
    (opener.isConnected ? opener : document.querySelector("main"))?.focus({ preventScroll: true });
  };
  const dialog = h("dialog", { class: kind, "aria-labelledby": id, closedby: !closable && "none", onclose },
    h("div", "dialog-head", h("h2", { id }, title),
      closable && iconButton("close", "Close", { run: () => { dialog.close(); } })),
    h("div", "dialog-body", content));
  openers.set(dialog, opener);
  document.body.append(dialog);
  dialog.showModal();
  const first = dialog.querySelector(".dialog-body :is(input:not([readonly][name]), select, textarea, button)");
  /** @type {HTMLElement | null} */ (first)?.focus();
  return dialog;
}

/**
 * A dialog around a form, which closes once `send` has succeeded.
 * @param {{title: string, action: string, kind?: string, send: Parameters<typeof form>[0]}} options `kind` styles the action
 * @param {...Child} fields
 */
export function formDialog({ title, action, kind, send }, ...fields) {
  const dialog = openDialog(title, form(
    async (values, data) => {
      await send(values, data);
      dialog.close();
    },
    ...fields,
    h("div", "form-actions", button("Cancel", { run: () => dialog.close() }), submit(action, kind))));
  return dialog;
}

/**
 * Asks before something that cannot be undone.
 * @param {{title: string, text: string, action: string, run: () => unknown}} options
 */
export function confirmDialog({ title, text, action, run }) {
  formDialog({ title, action, kind: "danger", send: run }, h("p", "muted", text));
}

/**
 * Asks for a name to be typed, before something that destroys much.
 * @param {{title: string, text: string, action: string, name: string, run: () => unknown}} options
 */
export function confirmByName({ title, text, action, name, run }) {
  /** @param {Record<string, string>} values */
  const send = ({ confirmation }) => {
    if (visible(confirmation) === visible(name)) return run();
    throw new Problem({ field: "confirmation", detail: "That is not its name." });
  };
  formDialog({ title, action, kind: "danger", send },
    h("p", "muted", text), field(`Type “${name}” to confirm`, input("confirmation")));
}

/** Text without what cannot be seen, and so cannot be typed again. @param {string} text */
function visible(text) {
  return text.normalize("NFKC").replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, "");
}

/**
 * Shows a secret that the API gives only once.
 * @param {string} title
 * @param {string} text
 * @param {string} secret
 */
export function revealDialog(title, text, secret) {
  const dialog = openDialog(title, h("div", "form", h("p", "muted", text), copyField(title, secret),
    h("div", "form-actions", button("Done", { run: () => dialog.close() }))));
}
