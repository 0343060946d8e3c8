// Tells the operator of a proxy that Hoplog does not trust, behind which all visitors count as one.
import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { me } from "../lib/session.js";
import { icon } from "./icons.js";

// Every screen gets this same element, so the page does not jump while the server is asked again.
const element = h("div", { class: "server-notice", hidden: true });

/** Returns an element that stays hidden unless there is something to say. */
export function proxyNotice() {
  // If the server cannot answer, the screen below says so for its own request.
  if (me?.operator) api("GET", "/operator/untrusted-proxies").then(show, () => {});
  else show({ items: [] });
  return element;
}

/** @param {{items: {network: string}[]}} sightings */
function show({ items }) {
  const networks = items.map(({ network }) => network).join(", ");
  element.hidden = !networks;
  fill(element, networks && h("p", { class: "notice warn", role: "status" }, icon("alert"), h("span", null,
    `Requests from ${networks} seem to come through a proxy that Hoplog does not trust, so its visitors share one `,
    "address. If the proxy is yours, add its address to ", h("code", null, "HOPLOG_TRUSTED_PROXIES"),
    " and restart Hoplog.")));
}
