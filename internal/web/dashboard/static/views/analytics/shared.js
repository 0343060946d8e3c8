// The report behind a share link, for a reader who is not signed in.
import { api, Problem, sharedHeaders, unless } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/router.js";
import { badge, pageHead } from "../../ui/controls.js";
import { brand, gate } from "../../ui/frame.js";
import { report } from "./report.js";
import { Source } from "./source.js";

/** @import {Visit} from "../../lib/router.js" */

/** How often an open report asks whether it is still shared, in milliseconds. */
const checkPause = 10_000;

/** @param {Visit} visit */
export default async function shared({ signal, onQuery }) {
  sharedHeaders.set("Hoplog-Share", encodeURIComponent(location.hash.slice(1)));
  /** @type {API.SharedReport | undefined} */
  const share = await api("GET", "/shared", { signal }).catch(unless(401));
  if (!share) {
    return gate("This report is not shared",
      "Its link was revoked, or is incomplete. Ask whoever sent it for a new one.");
  }

  /** Takes the figures down once the report is revoked. Other failures leave them true. @param {unknown} error */
  function onFailure(error) {
    if (error instanceof Problem && error.status === 401 && !signal.aborted) redraw();
  }
  const check = setInterval(() => document.hidden || api("GET", "/shared", { signal }).catch(onFailure), checkPause);
  signal.addEventListener("abort", () => clearInterval(check));

  const { toolbar, body, update } = report(new Source(share), signal, onFailure);
  onQuery(update);
  update();
  return h("div", null,
    h("header", "bar", h("div", "bar-inner", brand(), h("span", "push", badge("Read-only report")))),
    h("main", { class: "page stack", tabindex: -1 }, pageHead(share.name), toolbar, body));
}
