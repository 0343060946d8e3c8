// The operator's list of the domains that workspaces have added and not proven.
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { time } from "../../lib/format.js";
import { iconButton, pageHead } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { empty } from "../../ui/states.js";
import { listing, named, removeButton } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

/** @param {Visit} visit */
export default function claims({ signal }) {
  const list = listing(signal, {
    path: "/operator/domain-claims",
    headings: ["Domain", "Workspace", "Added", ""],
    none: empty("globe", "No domains are waiting", "A domain shows here until its workspace proves it through DNS."),
    row: (/** @type {API.Claim} */ claim) => [
      named(claim.domain), named(claim.workspace_name, `Id ${claim.workspace}`), time(claim.created_at),
      h("div", "row",
        iconButton("check", `Approve ${claim.domain}`, { run: () => approve(claim, reload) }),
        removeButton({
          verb: "Reject", name: claim.domain, text: "The domain leaves that workspace's list.", path: pathOf(claim), done: reload,
        })),
    ],
  });
  function reload() {
    list.load();
  }
  return [pageHead("Domain requests", "Domains that workspaces have added, and not proven."), list.element];
}

/** @param {API.Claim} claim */
function pathOf({ workspace, domain }) {
  return `/operator/domain-claims/${workspace}/${encodeURIComponent(domain)}`;
}

/**
 * @param {API.Claim} claim
 * @param {() => unknown} done
 */
function approve(claim, done) {
  formDialog({
    title: `Approve ${claim.domain}?`,
    action: "Approve domain",
    send: () => api("POST", `${pathOf(claim)}/approve`).then(done),
  }, h("p", "muted", `Every visit to this name will go where ${claim.workspace_name} says. Approve it only if you know `
    + "that it is theirs, and that it is not a name of this server itself."));
}
