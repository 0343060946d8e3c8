import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital, time } from "../../lib/format.js";
import { me } from "../../lib/session.js";
import { badge, button, pageHead } from "../../ui/controls.js";
import { formDialog, revealDialog } from "../../ui/dialog.js";
import { check, field, group, input, select } from "../../ui/form.js";
import { empty } from "../../ui/states.js";
import { listing, named, removeButton } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

const scopes = { read: "Reads links and analytics.", write: "Also creates, edits and deletes links.", admin: "Can do all that an owner can." };

/** @param {Visit} visit */
export default function keys({ signal }) {
  const list = listing(signal, {
    path: "/keys",
    headings: ["Key", "Scope", "Last used", "Expires", ""],
    none: empty("key", "No API keys yet", "A key lets a script or another tool work with this workspace."),
    row: (/** @type {API.Key} */ { id, name, hint, scope, created_by, last_used_at, expires_at }) => [
      named(name, [h("code", null, hint), ` by ${created_by}`]), badge(capital(scope)),
      last_used_at ? time(last_used_at) : "Never", expiry(expires_at),
      removeButton({ verb: "Revoke", name, text: "Whatever uses this key stops working at once.", path: `/keys/${id}`, done: reload }),
    ],
  });
  function reload() {
    list.load();
  }
  return [
    pageHead("API keys", "For scripts, the command line and integrations.", button("Create a key", { icon: "plus", kind: "primary", run: () => create(reload) })),
    list.element,
  ];
}

/** @param {string | null} [at] */
function expiry(at) {
  if (!at) return "Never";
  return Date.parse(at) <= Date.now() ? badge("Expired", "bad") : time(at);
}

/** @param {() => unknown} done */
function create(done) {
  formDialog({
    title: "Create a key",
    action: "Create key",
    send: async ({ name, scope, days }) => {
      const expires_at = days ? new Date(Date.now() + Number(days) * 86_400_000) : undefined;
      const { key } = await api("POST", "/keys", { body: { name, scope, expires_at } });
      done();
      revealDialog("Your new key", "Copy it now. Hoplog keeps only a fingerprint, and cannot show it again.", key);
    },
  },
  field("Name", input("name", { required: true, placeholder: "What will use it" }),
    "The key stops working if you leave this workspace."),
  group("Scope", Object.entries(scopes).map(([value, text]) =>
    check("scope", capital(value), { type: "radio", value, checked: value === "read" },
      value === "admin" && me?.workspace?.first ? `${text} Here, that includes managing the whole server.` : text))),
  field("Expires", select("days", [["", "Never"], ["30", "In 30 days"], ["90", "In 90 days"], ["365", "In a year"]])));
}
