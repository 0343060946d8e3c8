import { api, Problem, unless } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bare, dateTime, number, sentence } from "../../lib/format.js";
import { navigate, params, redraw } from "../../lib/router.js";
import { badge, button, iconButton, pageHead } from "../../ui/controls.js";
import { confirmDialog, formDialog, revealDialog } from "../../ui/dialog.js";
import { check, field, group, input } from "../../ui/form.js";
import { icon } from "../../ui/icons.js";
import { menu } from "../../ui/menu.js";
import { empty, keepFresh, loadedRegion } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { deliveryLog } from "./deliveries.js";
import { listing, named } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

const events = {
  "link.created": "A link is created",
  "link.updated": "A link is edited",
  "link.deleted": "A link is deleted",
  "clicks.recorded": "Clicks arrive, in batches",
  "conversions.recorded": "Conversions arrive, in batches",
};

const listPage = "/app/settings/webhooks";

/** @param {Visit} visit */
export default function webhooks({ signal }) {
  const id = params().get("id");
  if (id) return loadedRegion(signal, () => detail(`/webhooks/${encodeURIComponent(id)}`, signal), "stack").element;
  const list = listing(signal, {
    path: "/webhooks",
    headings: ["Endpoint", "Events", "State", ""],
    none: empty("hook", "No webhooks yet",
      "Send link changes, clicks and conversions to a CRM, a chat room or a data warehouse."),
    row: (/** @type {API.Webhook} */ hook) => [
      named(bare(hook.url), hook.description), eventBadges(hook), h("div", "row wrap", stateBadges(hook)),
      iconButton("open", `Open ${bare(hook.url)}`, { "href": `${listPage}?id=${hook.id}`, "data-key": hook.id }),
    ],
  });
  return [
    pageHead("Webhooks", "Signed requests to your own systems when something happens here.",
      button("Add a webhook", { icon: "plus", kind: "primary", run: () => edit() })),
    keepFresh(signal, () => [list]), list.element,
  ];
}

/** @param {API.Webhook} hook */
function eventBadges(hook) {
  return h("div", "row wrap whole", hook.events.map((event) => badge(event)));
}

/** @type {Record<API.Webhook["state"], Parameters<typeof badge>>} */
const states = {
  active: ["Active", "good"], failing: ["Failing", "bad"], gone: ["Disabled", "bad"], paused: ["Paused"],
};

/** @param {API.Webhook} hook */
function stateBadges({ state, pending }) {
  return [badge(...states[state]), pending > 0 && badge(`${number(pending)} waiting`, "warn")];
}

/** @param {API.Webhook} hook */
function trouble({ state, failure, failing_since: since }) {
  if (state === "active") return false;
  const off = "Events that happen meanwhile are not sent. Resume it from the menu above.";
  if (state === "paused") return h("p", "notice", icon("alert"), `This webhook is paused. ${off}`);
  const next = state === "gone" ? off
    : `It has accepted nothing since ${dateTime(since ?? "")}. Hoplog tries each event for three days.`;
  return h("p", "notice bad", icon("alert"), `${failure ? sentence(failure) : ""} ${next}`);
}

/**
 * @param {string} path the webhook's, in the API
 * @param {AbortSignal} leaving
 */
async function detail(path, leaving) {
  const back = (kind = "") => button("All webhooks", { icon: "back", kind, href: listPage });
  /** @type {API.Webhook} */
  let hook = await api("GET", path, { signal: leaving }).catch(unless(404));
  if (!hook) return empty("search", "There is no such webhook", "It may have been deleted.", back());

  const log = deliveryLog(path, leaving);
  const health = loadedRegion(leaving, async (signal) => {
    hook = await api("GET", path, { signal });
    return [h("div", "row wrap", stateBadges(hook), eventBadges(hook)), trouble(hook)];
  }, "stack");
  const test = async () => {
    await api("POST", `${path}/test`);
    toast("A test event is on its way");
    await log.region.load();
  };
  const rotate = () => confirmDialog({
    title: "Replace the signing secret?", action: "Replace",
    text: "Give the new one to your receiver within 24 hours. After that, messages are not signed with the old one.",
    run: async () => reveal(await api("POST", `${path}/secret`)),
  });
  const remove = () => confirmDialog({
    title: "Delete this webhook?", text: "Events that are still waiting are dropped, and so is its log.", action: "Delete",
    run: () => api("DELETE", path).catch(unless(404)).then(() => navigate(listPage)),
  });
  return [
    h("div", null, back("quiet back")),
    pageHead(hook.description || "Webhook", hook.url, button("Send a test", { run: test }), menu(iconButton("more", "More actions", { kind: "square" }), () => [
      { label: "Edit", icon: "edit", run: () => edit(hook) },
      { label: hook.enabled ? "Pause" : "Resume", icon: "power", run: () => api("PATCH", path, { body: { enabled: !hook.enabled } }).then(redraw) },
      { label: "Replace the secret", icon: "key", run: rotate },
      null,
      { label: "Delete", icon: "trash", danger: true, run: remove },
    ])),
    keepFresh(leaving, () => (log.isPaged() ? [health] : [health, log.region])), health.element, log.element,
  ];
}

/** @param {{secret: string}} hook */
function reveal({ secret }) {
  revealDialog("Signing secret", "Your receiver checks each request with it, using any Standard Webhooks library. It is not shown again.", secret);
}

/** @param {API.Webhook} [hook] */
function edit(hook) {
  formDialog({
    title: hook ? "Edit webhook" : "Add a webhook",
    action: hook ? "Save" : "Add webhook",
    send: async ({ url, description }, data) => {
      const body = { url, description, events: data.getAll("events") };
      if (!body.events.length) throw new Problem({ field: "events", detail: "Choose at least one." });
      if (hook) return api("PATCH", `/webhooks/${hook.id}`, { body }).then(redraw);
      const made = await api("POST", "/webhooks", { body });
      navigate(`${listPage}?id=${made.id}`);
      reveal(made);
    },
  },
  field("Endpoint", input("url", { required: true, inputmode: "url", value: hook?.url, placeholder: "https://example.com/hooks/hoplog" })),
  field("Description (optional)", input("description", { value: hook?.description })),
  group("Send when", Object.entries(events).map(([value, text]) =>
    check("events", text, { value, checked: hook ? hook.events.some((event) => event === value) : value.startsWith("link.") }))));
}
