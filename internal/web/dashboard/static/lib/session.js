// Who is signed in to this tab, and what they may do in its workspace.
import { api, unless } from "./api.js";
import { loadPage } from "./router.js";
import { inWorkspace, tab } from "./tab.js";

/** Its `workspace` is this tab's, or null if the user cannot enter that one. @type {API.Me | undefined} */
export let me;

/**
 * The first answer settles whose the tab is. Any later one that differs is announced as the event `mechanged`, with
 * the earlier one as its detail.
 * @param {API.Me} who
 */
export function setMe(who) {
  const before = me;
  tab.user ||= who.user?.id ?? "";
  tab.workspace ||= who.workspace?.id ?? "";
  me = { ...who, workspace: who.workspaces.find(({ id }) => id === tab.workspace) ?? null };
  const changed = before && JSON.stringify(before) !== JSON.stringify(me);
  if (changed) dispatchEvent(new CustomEvent("mechanged", { detail: before }));
}

/** Asks the server who the user is now. Without a session, a tab that is nobody's yet stays so. */
export async function loadMe() {
  const before = me, who = await api("GET", "/me").catch(unless(401));
  if (who && me === before) setMe(who);
}

/** Notes this tab's workspace as the last one used, which is where the next sign-in starts. */
export function rememberWorkspace() {
  if (!me?.workspace || me.workspaces.length < 2) return;
  // Nothing on screen depends on it, and the next focus tries again.
  api("PATCH", "/session", { body: { workspace: tab.workspace }, askToSignIn: false }).catch(() => {});
}

/**
 * The address of another workspace: of the same section as now, without what belongs to this one.
 * @param {string} workspace an id
 */
export function workspaceAddress(workspace) {
  return inWorkspace(location.pathname === "/app/analytics" ? location.pathname : "/app/links", workspace);
}

/**
 * Opens the workspace that the session is in after joining, creating or leaving one.
 * @param {API.Me} who
 * @param {{replace?: boolean}} [options]
 */
export function enter(who, options) {
  loadPage(inWorkspace("/app/links", who.workspace?.id ?? ""), options);
}

/** Ends the session, unless it has ended already or is someone else's by now. */
export async function endSession() {
  await api("DELETE", "/session", { askToSignIn: false }).catch(unless(401));
}

export async function signOut() {
  await endSession();
  loadPage("/app/");
}

const roles = ["viewer", "editor", "owner"];

/** Only decides what is offered: the API checks every request itself. @param {"editor" | "owner"} role */
export function can(role) {
  return roles.indexOf(me?.workspace?.role ?? "") >= roles.indexOf(role);
}
