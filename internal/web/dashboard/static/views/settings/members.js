import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital, time } from "../../lib/format.js";
import { loadPage } from "../../lib/router.js";
import { can, me } from "../../lib/session.js";
import { badge, button, monogram, pageHead } from "../../ui/controls.js";
import { confirmDialog, formDialog, revealDialog } from "../../ui/dialog.js";
import { check, field, group, input } from "../../ui/form.js";
import { picker } from "../../ui/menu.js";
import { toast } from "../../ui/toast.js";
import { listing, named, removeButton } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

const roles = {
  viewer: "Sees links and analytics, and changes nothing.",
  editor: "Also creates, edits and imports links.",
  owner: "Also manages members, domains, keys and webhooks.",
};

/** @param {Visit} visit */
export default function members({ signal }) {
  const list = listing(signal, { path: "/members", headings: ["Member", "Role", "Joined", ""], row: (/** @type {API.Member} */ member) => memberRow(member, reload) });
  function reload() {
    list.load();
  }
  const text = "The people who can open this workspace.";
  if (!can("owner")) return [pageHead("Members", text), list.element];

  const pending = invitations(signal);
  return [
    pageHead("Members", text, button("Invite someone", { icon: "plus", kind: "primary", run: () => invite(pending.load) })),
    list.element, h("h2", "subhead", "Open invitations"), pending.element,
  ];
}

/**
 * @param {API.Member} member
 * @param {() => unknown} done
 */
function memberRow(member, done) {
  const { id, email, name, role, joined_at, disabled } = member, isMe = id === me?.user?.id;
  /** @type {[string, string][]} */
  const choices = Object.keys(roles).map((key) => [key, capital(key)]);
  const choose = (/** @type {string} */ chosen) => chosen !== role && changeRole(member, chosen, done);
  const text = "They lose access at once, and their API keys, invitations and shared reports stop working.";
  return [
    h("div", "row roomy", monogram(name || email), named(name || email, name && email),
      isMe && badge("You"), disabled && badge("Disabled", "bad")),
    can("owner") ? picker({ label: `Role of ${email}`, choices, chosen: role, choose }) : capital(role),
    time(joined_at),
    can("owner") && !isMe && removeButton({ verb: "Remove", name: email, text, path: `/members/${id}`, done }),
  ];
}

const operatorNote = "An owner of this workspace manages the whole server, with all its users and workspaces.";

/**
 * Asks first if the user could not undo the change, or if it reaches beyond the workspace.
 * @param {API.Member} member
 * @param {string} role
 * @param {() => unknown} done
 */
function changeRole({ id, email }, role, done) {
  const isMe = id === me?.user?.id, first = me?.workspace?.first;
  const run = async () => {
    await api("PATCH", `/members/${id}`, { body: { role } });
    toast(`${email} now has the ${role} role`);
    done();
  };
  if (isMe) {
    const lost = first ? "this workspace or the server" : "members, domains, keys or webhooks";
    return confirmDialog({
      title: "Give up being an owner?", action: `Become ${role === "viewer" ? "a viewer" : "an editor"}`,
      text: `You will no longer manage ${lost}. Only another owner can give the role back.`,
      run: () => api("PATCH", `/members/${id}`, { body: { role } }).then(() => loadPage()),
    });
  }
  if (role !== "owner" || !first) return run();
  return confirmDialog({ title: `Make ${email} an owner?`, text: operatorNote, action: "Make an owner", run });
}

/** @param {AbortSignal} signal */
function invitations(signal) {
  const list = listing(signal, {
    path: "/invitations",
    headings: ["Invited", "Role", "Expires", ""],
    none: h("p", "none", "Nobody is waiting to join."),
    row: (/** @type {API.Invitation} */ { id, email, role, created_by, expires_at }) => [
      named(email || "Anyone with the link", `by ${created_by}`), capital(role), time(expires_at),
      removeButton({ verb: "Revoke", name: "this invitation", text: "Its link stops working.", path: `/invitations/${id}`, done: reload }),
    ],
  });
  function reload() {
    list.load();
  }
  return list;
}

/** @param {() => unknown} done */
function invite(done) {
  formDialog({
    title: "Invite someone",
    action: "Create invitation",
    send: async ({ email, role }) => {
      const { url } = await api("POST", "/invitations", { body: { role, email: email || undefined } });
      done();
      revealDialog("Invitation link", "Send them this link. It works once, for seven days, and is not shown again.", url);
    },
  },
  field("Email (optional)", input("email", { type: "email" }), "Only this address will be able to accept."),
  group("Role", Object.entries(roles).map(([value, text]) =>
    check("role", capital(value), { type: "radio", value, checked: value === "viewer" },
      value === "owner" && me?.workspace?.first ? operatorNote : text))));
}
