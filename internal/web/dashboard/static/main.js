// Picks the screen for the address, and asks for a sign-in where one is needed.
import { Problem } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { loadPage, navigate, startRouter } from "./lib/router.js";
import { loadMe, me, rememberWorkspace } from "./lib/session.js";
import { inWorkspace } from "./lib/tab.js";
import { watchAccess } from "./ui/access.js";
import { frame, gate } from "./ui/frame.js";
import { leave } from "./ui/leave.js";
import { applyTheme, watchKeys } from "./ui/preferences.js";
import { empty, failure, skeleton } from "./ui/states.js";

/** @import {Visit} from "./lib/router.js" */
/** @typedef {() => Promise<{default: (visit: Visit) => HTMLElement | Promise<HTMLElement>}>} Screen */

/** Screens for members, by the start of their path. @type {[string, Screen][]} */
const screens = [
  ["/app/links/", () => import("./views/editor/editor.js")],
  ["/app/links", () => import("./views/links/list.js")],
  ["/app/analytics", () => import("./views/analytics/page.js")],
  ["/app/settings", () => import("./views/settings/settings.js")],
];

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

/** @param {Visit} visit */
async function show(visit) {
  for (const dialog of document.querySelectorAll("dialog")) if (!dialog.matches(".sign-in")) dialog.close();
  /** @type {HTMLElement} */
  let outlet = root;
  /** @param {HTMLElement} content */
  const present = (content) => {
    if (visit.signal.aborted) return;
    fill(outlet, content);
    document.title = `${root.querySelector("h1")?.textContent ?? "Dashboard"} · Hoplog`;
    scrollTo(0, 0);
    /** @type {HTMLElement | null} */ (root.querySelector("[autofocus]") ?? root.querySelector("main"))?.focus({ preventScroll: true });
  };

  try {
    const path = location.pathname;
    if (path === "/app/share") return present(await (await import("./views/analytics/shared.js")).default(visit));
    const load = screens.find(([start]) => path.startsWith(start))?.[1];
    // A failure to load the screen is reported below, where it is loaded for use.
    load?.().catch(() => {});
    if (!me && path !== "/app/setup") await loadMe().then(rememberWorkspace);
    if (visit.signal.aborted) return;
    if (!me?.workspace || path === "/app/join" || path === "/app/setup") return present(await (await import("./views/entry.js")).default());
    if (/^\/app\/?$/.test(path)) return navigate("/app/links", { replace: true });
    history.replaceState(null, "", inWorkspace(location.href));

    outlet = frame(root);
    fill(outlet, skeleton());
    present(load ? await (await load()).default(visit) : empty("search", "There is no such page", "Check the address, or pick a section above."));
  } catch (error) {
    const notice = failure(error instanceof Problem ? error : cannotLoad(error), () => loadPage());
    present(outlet === root ? gate("Something went wrong", "", notice) : notice);
  }
}

/** Words a failure to load a screen's scripts, whose addresses change with each release. @param {unknown} cause */
function cannotLoad(cause) {
  return new Error("This page could not be loaded. Hoplog may be out of reach, or may have been upgraded.", { cause });
}

applyTheme();
watchKeys();
watchAccess();
startRouter(show, leave);
