// The settings' menu, around whichever page the address names.
import { h } from "../../lib/dom.js";
import { can, me } from "../../lib/session.js";
import { icon } from "../../ui/icons.js";
import { dropButton, menu } from "../../ui/menu.js";
import { empty } from "../../ui/states.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Visit} from "../../lib/router.js" */
/** @import {Icon} from "../../ui/icons.js" */

/**
 * @typedef {object} Page
 * @property {string} name the end of its address
 * @property {string} label
 * @property {Icon} icon
 * @property {"editor" | "owner"} [role] the least that it needs
 * @property {boolean} [operator] it is about the whole server, and only for its operators
 * @property {() => Promise<{default: (visit: Visit) => Child}>} load
 */

/** The operator's pages come last. @type {Page[]} */
const pages = [
  { name: "workspace", label: "Workspace", icon: "settings", load: () => import("./workspace.js") },
  { name: "members", label: "Members", icon: "people", load: () => import("./members.js") },
  { name: "domains", label: "Domains", icon: "globe", load: () => import("./domains.js") },
  { name: "utm", label: "UTM templates", icon: "tag", load: () => import("./templates.js") },
  { name: "shares", label: "Shared reports", icon: "share", role: "editor", load: () => import("./shares.js") },
  { name: "import", label: "Import and export", icon: "upload", load: () => import("./transfer.js") },
  { name: "keys", label: "API keys", icon: "key", role: "owner", load: () => import("./keys.js") },
  { name: "webhooks", label: "Webhooks", icon: "hook", role: "owner", load: () => import("./webhooks.js") },
  { name: "api", label: "API reference", icon: "book", load: () => import("./reference.js") },
  { name: "account", label: "Your account", icon: "user", load: () => import("./account.js") },
  { name: "users", label: "All users", icon: "people", operator: true, load: () => import("./users.js") },
  {
    name: "workspaces", label: "All workspaces", icon: "archive", operator: true, load: () => import("./workspaces.js"),
  },
  { name: "claims", label: "Domain requests", icon: "globe", operator: true, load: () => import("./claims.js") },
];

/** @param {Visit} visit */
export default async function settings(visit) {
  const allowed = pages.filter(({ role, operator }) => (!role || can(role)) && (!operator || me?.operator));
  const current = allowed.find(({ name }) => name === (location.pathname.split("/")[3] || "workspace"));
  const content = current ? (await current.load()).default(visit) : empty("lock", "This page is not open to you", "It does not exist, or it needs a role that you do not have.");
  const server = allowed.find(({ operator }) => operator);
  const nav = h("nav", { "aria-label": "Settings" }, allowed.map((page) => [
    page === server && h("small", null, "This server"),
    h("a", { href: `/app/settings/${page.name}`, "aria-current": page === current && "page" },
      icon(page.icon), page.label),
  ]));
  const trigger = dropButton(current?.label ?? "Settings", { icon: current?.icon });
  const onPhones = menu(trigger, () => allowed.flatMap((page) => [
    page === server && null,
    { label: page.label, icon: page.icon, href: `/app/settings/${page.name}`, chosen: page === current },
  ]));
  return h("div", "settings", nav, onPhones, h("div", "stack", content));
}
