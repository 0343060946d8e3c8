// Keeps an open tab in step with what its user may do: a session that ends, a new role, a removal.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { loadPage, redraw } from "../lib/router.js";
import { loadMe, me, rememberWorkspace } from "../lib/session.js";
import { hasUnsavedWork, watchEdits } from "../lib/unsaved.js";
import { button } from "./controls.js";
import { openDialog } from "./dialog.js";
import { field, form, input, submit } from "./form.js";
import { redrawBar } from "./frame.js";
import { leave } from "./leave.js";
import { messageOf, toast } from "./toast.js";

/** Milliseconds between checks, while the tab is in view. */
const checkEvery = 10_000;

export function watchAccess() {
  let checking = false;
  const check = async () => {
    if (!me || checking || document.hidden) return;
    checking = true;
    // If the server cannot be reached, the screen's own requests say so.
    await loadMe().catch(() => {});
    checking = false;
  };
  setInterval(check, checkEvery);
  for (const event of ["focus", "visibilitychange", "popstate", "forbidden"]) addEventListener(event, check);
  addEventListener("focus", rememberWorkspace);
  addEventListener("mechanged", (event) => showChange(/** @type {CustomEvent} */ (event).detail));
  addEventListener("signedout", (event) => signInAgain(/** @type {CustomEvent} */ (event).detail));
}

/** @param {API.Me} before */
function showChange(before) {
  const role = me?.workspace?.role, sameRole = role === before.workspace?.role;
  if (role && sameRole && me?.operator === before.operator) return redrawBar();
  const news = role && !sameRole ? `Your role here is now ${role}.` : "";
  // A dialog may show a secret that cannot be shown again.
  if (hasUnsavedWork() || document.querySelector("dialog[open]")) return redrawBar(news);
  redraw();
  if (news) toast(news);
}

/**
 * Covers the page until its own user has signed in again. Its requests wait meanwhile, so nothing typed is lost.
 * @param {Error} reason
 */
function signInAgain(reason) {
  if (document.querySelector("dialog.sign-in")) return;
  const email = me?.user?.email, asking = new AbortController(), { signal } = asking;
  const resume = () => {
    asking.abort();
    dialog.close();
    dialog.remove();
    dispatchEvent(new Event("signedin"));
  };
  const signIn = form((body) => api("POST", "/session", { body, askToSignIn: false }).then(resume),
    h("p", "muted", messageOf(reason), " Sign in to go on where you were. Nothing that you typed is lost."),
    field("Email", input("email", { type: "email", autocomplete: "username", value: email, readonly: true })),
    field("Password", input("password", { type: "password", required: true, autocomplete: "current-password" })),
    h("div", "form-actions",
      button("Use another account", { run: () => leave(() => loadPage("/app/")) }), submit("Sign in")));
  watchEdits(signIn, () => false);
  const dialog = openDialog("Sign in again", signIn, "sign-in", { closable: false });
  // Some browsers close any dialog on Escape, which would leave the requests waiting with no way on.
  dialog.addEventListener("close", () => signInAgain(reason), { signal });
  // The user may have signed in through another tab.
  addEventListener("focus", () => api("GET", "/me", { askToSignIn: false }).then(resume, () => {}), { signal });
}
