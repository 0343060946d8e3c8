// The operator's list of all the workspaces on this server.
import { api } from "../../lib/api.js";
import { number, plural } from "../../lib/format.js";
import { badge, iconButton, pageHead } from "../../ui/controls.js";
import { confirmByName, confirmDialog } from "../../ui/dialog.js";
import { menu } from "../../ui/menu.js";
import { toast } from "../../ui/toast.js";
import { directory, named } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

const path = "/operator/workspaces";
/** Where the API stops counting a workspace's links. */
const mostCounted = 10_000;

/** @param {Visit} visit */
export default function workspaces(visit) {
  const list = directory(visit, {
    path, hint: "Name, member or short link", headings: ["Workspace", "State", "Members", "Links", ""],
    row: (/** @type {API.ServerWorkspace} */ workspace) => row(workspace, reload),
  });
  function reload() {
    list.load();
  }
  return [pageHead("All workspaces", "Each of them can publish links on this server’s main host."), ...list.elements];
}

/**
 * @param {API.ServerWorkspace} workspace
 * @param {() => unknown} reload
 */
function row({ id, name, status, first, owners, members, links }, reload) {
  const more = links < mostCounted ? "" : "+";
  /** @type {(method: string, end: string, outcome: string) => Promise<void>} */
  const change = async (method, end, outcome) => {
    // A deletion that fails halfway changes the list too.
    await api(method, `${path}/${id}${end}`).finally(reload);
    toast(`${name} is ${outcome}`);
  };
  const disable = () => confirmDialog({
    title: `Disable ${name}?`, action: "Disable", run: () => change("POST", "/disable", "disabled"),
    text: "Its links stop working at once, and so do its members’ access, its keys, invitations, shared reports and " +
      "webhooks. Nothing is deleted, and you can enable it again.",
  });
  const remove = () => confirmByName({
    title: `Delete ${name}?`, action: "Delete", name, run: () => change("DELETE", "", "deleted"),
    text: `Its ${more ? "links" : plural(links, "link")}, its clicks and all its settings are deleted, and its short ` +
      "links can never be used again. Its members keep their accounts. This cannot be undone.",
  });
  const states = {
    enabled: badge(first ? "Operator’s" : "Enabled", "good"), disabled: badge("Disabled", "bad"),
    deleting: badge("Partly deleted", "bad"),
  };
  return [
    named(name, `No. ${id} · ${owners?.length ? `owned by ${owners.join(", ")}` : "no owner"}`),
    states[status], number(members), number(links) + more,
    !first && menu(iconButton("more", `Actions for ${name}`, { "data-key": id }), () => [
      status === "enabled" && { label: "Disable", icon: "power", run: disable },
      status === "disabled" && { label: "Enable", icon: "power", run: () => change("POST", "/enable", "enabled") },
      { label: "Delete", icon: "trash", danger: true, run: remove },
    ]),
  ];
}
