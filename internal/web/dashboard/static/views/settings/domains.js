import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bare } from "../../lib/format.js";
import { can } from "../../lib/session.js";
import { badge, button, copy, iconButton, pageHead, table } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { field, form, input, submit } from "../../ui/form.js";
import { empty, loadedRegion } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { addressField } from "../editor/inputs.js";
import { named, removeButton, setting } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

/** @param {Visit} visit */
export default function domains({ signal: leaving }) {
  const list = loadedRegion(leaving, async (signal) => {
    /** @type {{main: string, items: API.Domain[]}} */
    const { main, items } = await api("GET", "/domains", { signal });
    const none = empty("globe", "No domains of your own yet",
      `Your links use ${main}. A name of your own makes them shorter, and tells people whose they are.`);
    const headings = ["Domain", "Status", "Without a code", "Unknown code", ""];
    return h("div", "stack",
      h("div", "card", items.length ? table(headings, items.map((entry) => row(entry, reload))) : none),
      can("owner") && items.map((entry) => proofCard(entry, reload)));
  });
  function reload() {
    list.load();
  }
  const add = can("owner") && button("Add a domain", { icon: "plus", kind: "primary", run: () => edit(reload) });
  return [pageHead("Domains", "Short links on a name of your own.", add), list.element];
}

/**
 * @param {API.Domain} entry
 * @param {() => unknown} done
 */
function row(entry, done) {
  /** @param {string} url */
  const target = (url) => (url ? bare(url) : h("span", "muted", "“Not found” page"));
  const live = entry.status === "live";
  const text = live ? "Only a domain with no links can be removed." : "If you add it again, it needs a new DNS record.";
  return [
    named(entry.domain), live ? badge("Live", "good") : badge("Pending", "warn"),
    target(entry.root_url), target(entry.not_found_url),
    can("owner") && h("div", "row",
      iconButton("edit", `Edit ${entry.domain}`, { run: () => edit(done, entry) }),
      removeButton({ verb: "Remove", name: entry.domain, text, path: pathOf(entry), done })),
  ];
}

/**
 * Says how to prove a pending domain, and checks the proof.
 * @param {API.Domain} entry
 * @param {() => unknown} done
 */
function proofCard(entry, done) {
  if (!entry.proof) return null;
  /** @type {(label: string, value: string) => HTMLElement} */
  const part = (label, value) => field(label, h("div", "row",
    h("input", { class: "mono", readonly: true, value }),
    iconButton("copy", `Copy the ${label.toLowerCase()}`, { run: () => copy(value) })));
  const check = async () => {
    await api("POST", `${pathOf(entry)}/verify`);
    toast(`${entry.domain} is live`);
    done();
  };
  return setting(`Prove ${entry.domain}`,
    `It takes links once you show that it is yours. Add this ${entry.proof.type} record where you manage its DNS, `
    + "or ask whoever runs this server to approve it.",
    form(check, part("Record name", entry.proof.name), part("Record value", entry.proof.value),
      h("div", "form-actions", submit("Check DNS"))));
}

/** @param {API.Domain} entry */
function pathOf({ domain }) {
  return `/domains/${encodeURIComponent(domain)}`;
}

/**
 * @param {() => unknown} done
 * @param {API.Domain} [entry]
 */
function edit(done, entry) {
  formDialog({
    title: entry?.domain ?? "Add a domain",
    action: entry ? "Save" : "Add domain",
    send: (body) => (entry ? api("PATCH", pathOf(entry), { body }) : api("POST", "/domains", { body })).then(done),
  },
  !entry && field("Domain", input("domain", { required: true, placeholder: "go.example.com" }), `Point its DNS record at ${location.hostname}.`),
  addressField("Send visits without a code to (optional)", "root_url", entry?.root_url),
  addressField("Send unknown codes to (optional)", "not_found_url", entry?.not_found_url));
}
