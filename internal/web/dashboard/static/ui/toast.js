import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { icon } from "./icons.js";

/**
 * Says briefly what happened, and offers a next step if there is one.
 * @param {string} message
 * @param {{failed?: boolean, action?: {label: string, run: () => unknown}}} [options]
 */
export function toast(message, { failed = false, action } = {}) {
  const tray = /** @type {HTMLElement} */ (document.getElementById("toasts"));
  const note = h("div", failed ? "toast failed" : "toast", icon(failed ? "alert" : "check"), h("span", null, message),
    action && h("button", { type: "button", onclick: () => { note.remove(); attempt(action.run); } }, action.label));
  // Showing it again puts it above any dialog opened since.
  tray.togglePopover(false);
  tray.togglePopover(true);
  tray.replaceChildren(note);
  // It stays long enough to be read, and for as long as someone is about to use it.
  const timer = setInterval(() => {
    if (action && note.matches(":hover, :focus-within")) return;
    clearInterval(timer);
    note.remove();
  }, failed || action || message.length > 60 ? 9000 : 3500);
}

/** @param {unknown} error */
export function messageOf(error) {
  return sentence(error instanceof Error ? error.message : String(error));
}

/** Runs what a user asked for, and says why if it fails. @param {() => unknown} run */
export async function attempt(run) {
  try {
    await run();
  } catch (error) {
    toast(messageOf(error), { failed: true });
  }
}
