// The dialog that shows both sides of each conflict between two edits, and asks which to keep.
import { Problem } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { formDialog } from "../../ui/dialog.js";
import { check, group } from "../../ui/form.js";
import { labelOf, words } from "./words.js";

/** @import {Conflict} from "./merge.js" */

/**
 * Nothing is chosen beforehand, so a second press of Enter cannot overwrite anyone.
 * @param {Conflict[]} conflicts
 * @param {string} who made the other changes
 * @param {(choices: Record<string, string>) => unknown} resolve gets "mine" or "theirs" by path
 */
export function askAboutConflicts(conflicts, who, resolve) {
  const dialog = formDialog({
    title: "Choose what to keep",
    action: "Save with these",
    send: (choices) => {
      const open = conflicts.find(({ path }) => !choices[path]);
      if (open) throw new Problem({ field: open.path, detail: "Choose one of the two." });
      return resolve(choices);
    },
  },
  h("p", "muted", `While you were editing, ${who} changed these too. Nothing of yours is saved yet. `,
    "Whichever you choose, all other changes are kept, yours and theirs."),
  conflicts.map(({ path, mine, theirs }) => group(labelOf(path), h("div", "sides",
    check(path, "Keep yours", { type: "radio", value: "mine" }, describe(path, mine)),
    check(path, "Keep theirs", { type: "radio", value: "theirs" }, describe(path, theirs))))));
  dialog.classList.add("wide");
}

/**
 * @param {string} path
 * @param {unknown} value
 */
function describe(path, value) {
  if (value === undefined || value === null) return "Removed";
  return path === "password" ? "A new password" : words(path, value);
}
