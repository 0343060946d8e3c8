// What surrounds a screen: the top bar for members, and the gate for everyone else.
import { api } from "../lib/api.js";
import { fill, h, isTyping } from "../lib/dom.js";
import { navigate } from "../lib/router.js";
import { can, enter, me, signOut, workspaceAddress } from "../lib/session.js";
import { watchEdits } from "../lib/unsaved.js";
import { button, iconButton } from "./controls.js";
import { formDialog } from "./dialog.js";
import { field, input } from "./form.js";
import { hops, icon, logo } from "./icons.js";
import { leave } from "./leave.js";
import { dropButton, menu } from "./menu.js";
import { applyTheme, showShortcuts, theme } from "./preferences.js";
import { proxyNotice } from "./proxies.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Icon} from "./icons.js" */

/** @type {[path: string, label: string, icon: Icon][]} */
const sections = [["/app/links", "Links", "link"], ["/app/analytics", "Analytics", "chart"], ["/app/settings", "Settings", "settings"]];

/**
 * Draws the frame and returns the element that takes the screen.
 * @param {HTMLElement} root
 */
export function frame(root) {
  const main = h("main", { class: "page", tabindex: -1 });
  fill(root, h("header", "bar"), proxyNotice(), main);
  redrawBar();
  return main;
}

/**
 * Brings the top bar up to date, and leaves the screen under it alone.
 * @param {string} [news] stays in view until the next screen
 */
export function redrawBar(news) {
  const bar = document.querySelector("header.bar");
  if (!me || !(bar instanceof HTMLElement)) return;
  fill(bar,
    h("div", "bar-inner",
      h("a", { href: "/app/links", "aria-label": "Hoplog" }, logo()),
      workspaceMenu(me),
      h("nav", { "aria-label": "Sections" }, sections.map(sectionLink)),
      h("div", "row push",
        can("editor") && button("New link", {
          icon: "plus", href: "/app/links/new", kind: "shrinks", "aria-keyshortcuts": "c", "aria-label": "New link",
        }),
        userMenu(me))),
    me.workspace?.sample && h("p", "ribbon", "Sample data: these links and clicks are made up."),
    !me.workspace && h("p", { class: "ribbon", role: "alert" }, "You no longer have access to this workspace."),
    news && h("p", { class: "ribbon", role: "alert" }, news));
}

/** @param {typeof sections[number]} section */
function sectionLink([href, label, name]) {
  const current = location.pathname.startsWith(href) && "page";
  return h("a", { href, "aria-current": current, "aria-keyshortcuts": label[0].toLowerCase() }, icon(name), label);
}

/** @param {API.Me} who */
function workspaceMenu({ workspace, workspaces, can_create_workspaces: canCreate }) {
  const shown = workspace?.name ?? "No access";
  const create = () =>
    formDialog({ title: "New workspace", action: "Create workspace", send: createWorkspace }, workspaceField());
  return menu(dropButton(shown, { "kind": "quiet workspace", "aria-label": `Workspace: ${shown}` }), () => [
    ...workspaces.map(({ id, name, sample }) =>
      ({ label: name, note: sample ? "sample" : "", chosen: id === workspace?.id, href: workspaceAddress(id) })),
    canCreate && null,
    canCreate && { label: "New workspace", icon: "plus", run: () => leave(create) },
  ]);
}

export function workspaceField() {
  return field("Workspace name", input("name", { required: true }), "A workspace has its own links, domains and members.");
}

/** @param {Record<string, string>} body */
export async function createWorkspace(body) {
  enter(await api("POST", "/workspaces", { body }));
}

/** @param {API.Me} who */
function userMenu({ user }) {
  const themes = [["", "System theme"], ["light", "Light theme"], ["dark", "Dark theme"]];
  return menu(iconButton("user", "Your account", { kind: "square round" }), () => [
    { label: user?.email ?? "Account", icon: "user", href: "/app/settings/account" },
    null,
    ...themes.map(([value, label]) => ({ label, chosen: value === theme(), run: () => applyTheme(value) })),
    null,
    { label: "Keyboard shortcuts", note: "?", run: showShortcuts },
    { label: "Sign out", run: () => leave(signOut) },
  ]);
}

/**
 * A screen for someone who is not yet in a workspace.
 * @param {string} title
 * @param {Child} text
 * @param {...Child} content
 */
export function gate(title, text, ...content) {
  const element = h("div", "gate",
    h("main", { tabindex: -1 }, brand(), h("div", "stack", h("h1", null, title), text && h("p", "muted", text), ...content)),
    h("aside", null, hops("check"), h("p", null, "Short links.", h("br"), "Every click counted once.")));
  // An email address and a password are not worth a question before leaving.
  for (const each of element.querySelectorAll("form")) watchEdits(each, () => false);
  return element;
}

export function brand() {
  return h("div", "brand", logo(), "Hoplog");
}

/** Whether text is one web address, with or without its scheme. @param {string} text */
function isAddress(text) {
  return /^(https?:\/\/\S+|([\p{L}\d-]+\.)+\p{L}{2,}([:/?#]\S*)?)$/iu.test(text);
}

// An address pasted outside any field goes to the screen's own paste box, or else starts a new link.
addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text").trim() ?? "";
  if (!can("editor") || isTyping(event) || !isAddress(text) || location.pathname.startsWith("/app/links/")) return;
  event.preventDefault();
  const box = document.querySelector(".composer input");
  const editor = `/app/links/new?${new URLSearchParams({ url: text })}`;
  if (!(box instanceof HTMLInputElement)) return leave(() => navigate(editor));
  box.value = text;
  box.form?.requestSubmit();
});
