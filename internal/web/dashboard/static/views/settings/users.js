// The operator's list of everyone who can sign in to this server.
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, plural, time } from "../../lib/format.js";
import { me } from "../../lib/session.js";
import { badge, iconButton, pageHead } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { icon } from "../../ui/icons.js";
import { menu } from "../../ui/menu.js";
import { toast } from "../../ui/toast.js";
import { directory, named } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

const path = "/operator/users";
const revoked = "They are signed out at once. Their API keys, invitations and shared reports are revoked for good, " +
  "and the webhooks that they set up are paused. Their links keep working.";

/** @param {Visit} visit */
export default function users(visit) {
  const list = directory(visit, {
    path, hint: "Search by email or name", headings: ["User", "State", "Workspaces", "Created", ""],
    row: (/** @type {API.ServerUser} */ user) => row(user, reload),
  });
  function reload() {
    list.load();
  }
  return [pageHead("All users", "Everyone with an account on this server."), ...list.elements];
}

/**
 * @param {API.ServerUser} user
 * @param {() => unknown} done
 */
function row(user, done) {
  const { id, email, name, disabled, operator } = user, isMe = id === me?.user?.id;
  const enable = async () => {
    await api("POST", `${path}/${id}/enable`);
    toast(`${email} can sign in again`);
    done();
  };
  const workspaces = `/app/settings/workspaces?${new URLSearchParams({ q: email })}`;
  return [
    h("div", "row roomy", named(name || email, name && email), isMe && badge("You")),
    disabled ? badge("Disabled", "bad") : badge(operator ? "Operator" : "Enabled", "good"),
    number(user.workspaces), time(user.created_at),
    menu(iconButton("more", `Actions for ${email}`, { "data-key": id }), () => [
      { label: "Show workspaces", icon: "search", href: workspaces },
      disabled && { label: "Enable", icon: "power", run: enable },
      !disabled && !isMe && { label: "Disable", icon: "power", run: () => shutOut(user, "Disable", done) },
      !isMe && { label: "Delete", icon: "trash", danger: true, run: () => shutOut(user, "Delete", done) },
    ]),
  ];
}

/**
 * @param {API.ServerUser} user
 * @param {"Disable" | "Delete"} action
 * @param {() => unknown} done
 */
function shutOut({ id, email, sole_owner_of: owned }, action, done) {
  const names = owned ?? [], deleting = action === "Delete";
  const send = async () => {
    const query = { leave_ownerless: names.length > 0 };
    await (deleting ? api("DELETE", `${path}/${id}`, { query }) : api("POST", `${path}/${id}/disable`, { query }))
      .catch((error) => {
        if (error.field !== "leave_ownerless") throw error;
        done();
        throw new Error("They have just become the only owner of a workspace. Cancel, and look again.");
      });
    toast(`${email} is ${deleting ? "deleted" : "disabled"}`);
    done();
  };
  formDialog({ title: `${action} ${email}?`, action, kind: "danger", send },
    h("p", "muted", revoked, deleting ? " This cannot be undone." : " You can enable the account again."),
    names.length > 0 && h("p", "notice warn", icon("alert"),
      `This leaves ${plural(names.length, "workspace")} without an owner: ${names.join(", ")}.`));
}
