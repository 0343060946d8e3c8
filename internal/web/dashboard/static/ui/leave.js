import { h } from "../lib/dom.js";
import { hasUnsavedWork } from "../lib/unsaved.js";
import { formDialog } from "./dialog.js";

/**
 * Runs something that takes the user off the screen, after asking if that would lose what they typed.
 * @param {() => unknown} go
 */
export function leave(go) {
  if (!hasUnsavedWork()) return go();
  if (document.querySelector("dialog.leaving")) return undefined;
  formDialog({ title: "Leave without saving?", action: "Leave", kind: "danger", send: go },
    h("p", "muted", "What you have not saved on this page will be lost.")).classList.add("leaving");
  return undefined;
}
