// The ways in: signing in, setting up the first owner, accepting an invitation, and choosing a workspace.
import { api, unless } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { loadPage } from "../lib/router.js";
import { endSession, enter, me, signOut, workspaceAddress } from "../lib/session.js";
import { tab } from "../lib/tab.js";
import { button } from "../ui/controls.js";
import { field, form, input, submit } from "../ui/form.js";
import { createWorkspace, gate, workspaceField } from "../ui/frame.js";

export default function entry() {
  if (location.pathname === "/app/setup") return withInvitation(setUp, "Sign in, or restart Hoplog to print a new link.");
  if (location.pathname === "/app/join") return withInvitation(join, "Ask whoever invited you for a new one.");
  if (!me) return signIn();
  return noWorkspace(me);
}

/** @param {string} [value] */
function emailField(value) {
  return field("Email", input("email", { type: "email", required: true, autocomplete: "username", value, readonly: Boolean(value), autofocus: !value }));
}

/**
 * @param {"current-password" | "new-password"} autocomplete
 * @param {string} [hint]
 */
function passwordField(autocomplete, hint) {
  return field("Password", input("password", { type: "password", required: true, autocomplete }), hint);
}

async function signIn() {
  if ((await api("GET", "/setup")).needed) {
    return gate("Almost there", ["This Hoplog has no owner yet. Open the set-up link that ", h("code", null, "hoplog up"),
      " printed, or run ", h("code", null, "hoplog admin owner EMAIL"), " on the server."]);
  }
  return gate("Sign in", "Welcome back.",
    form((body) => api("POST", "/session", { body }).then(() => loadPage()),
      emailField(), passwordField("current-password"), submit("Sign in")),
    h("p", "hint", "Forgot your password? Whoever runs this server can reset it."));
}

/**
 * Tokens travel in the address's fragment, which browsers send to no server and no log.
 * @param {(token: string, invitation: API.InvitationPreview) => HTMLElement} draw
 * @param {string} advice what to do if the link is spent
 */
async function withInvitation(draw, advice) {
  const token = location.hash.slice(1);
  const invitation = await api("POST", "/join:preview", { body: { token } }).catch(unless(404, 422));
  if (invitation) return draw(token, invitation);
  return gate("This link no longer works", `It has been used or withdrawn, or has expired. ${advice}`,
    button("Go to the dashboard", { href: "/app/" }));
}

/**
 * @param {string} path
 * @param {string} token
 * @returns {Parameters<typeof form>[0]}
 */
function redeem(path, token) {
  return async (values) => {
    const filled = Object.fromEntries(Object.entries(values).filter(([, value]) => value));
    enter(await api("POST", path, { body: { token, ...filled } }), { replace: true });
  };
}

/** @param {string} token */
function setUp(token) {
  return gate("Welcome to Hoplog", "Create the owner’s account, and your first short link is one paste away.",
    form(redeem("/setup", token), emailField(), passwordField("new-password", "At least 10 characters."),
      field("Workspace name (optional)", input("workspace_name", { placeholder: "Your company or team" })), submit("Create account")));
}

/**
 * @param {string} token
 * @param {API.InvitationPreview} invitation
 */
function join(token, { workspace_id: id, workspace_name: name, role, email }) {
  const invited = `${role === "viewer" ? "a" : "an"} ${role}`, title = `Join ${name}`;
  if (!me?.user) {
    return gate(title, `You are invited as ${invited}.`,
      form(redeem("/join", token), emailField(email),
        passwordField("new-password", "At least 10 characters. If you already have an account here, use its password."),
        field("Your name (optional)", input("name", { autocomplete: "name" })), submit("Join workspace")),
      button("Already a member? Sign in", { kind: "quiet", href: "/app/" }));
  }
  const signedIn = `You are signed in as ${me.user.email}`;
  /** @param {string} kind */
  const asAnother = (kind) => button("Use another account", { kind, run: () => endSession().then(() => loadPage()) });
  const back = button("Go to the dashboard", { kind: "quiet", href: "/app/" });
  if (email && email !== me.user.email) {
    return gate(title, `This invitation is for ${email}. ${signedIn}.`, asAnother("primary"), back);
  }
  if (me.workspaces.some((workspace) => workspace.id === id)) {
    return gate(`You are already in ${name}`, `${signedIn}. The invitation has not been used.`,
      button("Open the workspace", { kind: "primary", href: workspaceAddress(id) }), !email && asAnother("quiet"));
  }
  return gate(title, `You are invited as ${invited}. ${signedIn}.`,
    form(redeem("/join", token), submit("Join workspace")), !email && asAnother(""), back);
}

/** For someone who cannot enter the workspace of the address, or has none. @param {API.Me} who */
function noWorkspace({ user, workspaces, can_create_workspaces: canCreate }) {
  const [title, reason] = tab.workspace
    ? ["You have no access to this workspace", "Either you are not a member of it, or it has been disabled or deleted."]
    : ["You are in no workspace", ""];
  const ask = canCreate ? "Create one, or ask for an invitation." : "Ask an owner of a workspace for an invitation.";
  const next = workspaces.length ? "Choose another." : ask;
  return gate(title, `${reason} You are signed in as ${user?.email}. ${next}`,
    workspaces.map(({ id, name }) => button(name, { href: workspaceAddress(id) })),
    canCreate && !workspaces.length && form(createWorkspace, workspaceField(), submit("Create workspace")),
    button("Sign out", { kind: "quiet", run: signOut }));
}
