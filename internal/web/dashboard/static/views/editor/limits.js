// The sections that decide who gets through: the schedule and the cap, and the password.
import { api, Problem } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { date, number, plural, timeZone } from "../../lib/format.js";
import { can } from "../../lib/session.js";
import { button } from "../../ui/controls.js";
import { confirmDialog } from "../../ui/dialog.js";
import { check, field, input } from "../../ui/form.js";
import { linkPath, reread } from "../links/catalog.js";
import { addressField, instantField } from "./inputs.js";

/** @import {Draft, Settings} from "./fields.js" */

/**
 * @param {Draft} link a reset changes its `cap_spent`
 * @param {() => unknown} [onReset]
 */
export function limitsSection(link, onReset) {
  const most = input("max_clicks", {
    type: "number", min: 1, max: Number.MAX_SAFE_INTEGER, value: link.max_clicks, placeholder: "No limit",
  });
  const use = h("div", "row wrap");

  function drawUse() {
    const spent = link.cap_spent ?? 0, limit = most.validity.valid && most.valueAsNumber;
    fill(use, link.id && limit ? [
      h("p", { role: "status" }, `${number(spent)} of ${plural(limit, "click")} used`),
      spent > 0 && can("editor") && button("Reset the count", { kind: "small", run: askToReset }),
    ] : []);
  }

  function askToReset() {
    confirmDialog({
      title: "Reset the count?",
      text: "It starts again from 0 at once, so more people get through. Analytics keeps every click.",
      action: "Reset",
      run: async () => {
        const [latest] = await reread([link]);
        if (!latest) throw new Problem({ detail: "This link has been deleted." });
        const options = { query: { domain: latest.domain }, headers: { "If-Match": latest.etag } };
        link.cap_spent = (await api("POST", `${linkPath(latest)}/reset-cap`, options)).cap_spent;
        most.dispatchEvent(new Event("input", { bubbles: true }));
        onReset?.();
      },
    });
  }

  most.addEventListener("input", drawUse);
  drawUse();
  return [
    h("p", "muted", `Times are in ${timeZone.replaceAll("_", " ")}.`),
    h("div", "fields",
      instantField("Starts", "starts_at", link.starts_at), instantField("Expires", "expires_at", link.expires_at),
      field("Most clicks", most)),
    use,
    addressField("Fallback", "fallback_url", link.fallback_url, {
      hint: "Where visitors go outside these limits. Without one they see that the link is not active.",
    }),
  ];
}

/**
 * @param {Settings} settings
 * @param {Draft} link
 */
export function limitsSummary({ starts_at, expires_at, max_clicks }, { id, cap_spent = 0 }) {
  return [
    starts_at && `From ${date(starts_at)}`,
    expires_at && `Until ${date(expires_at)}`,
    max_clicks && (id ? `${number(cap_spent)} of ${plural(max_clicks, "click")} used` : plural(max_clicks, "click")),
  ];
}

/**
 * The form is refused while it is unclear whether the link is to be open. A password cannot be read back, so the copy
 * of a link that has one needs a new one, or a tick to do without.
 * @param {Draft} link
 */
export function passwordSection({ id, has_password, password }) {
  const replaces = id && has_password, copies = !id && has_password;
  const text = input("password", {
    value: password, spellcheck: "false", placeholder: replaces && "Unchanged if empty",
  });
  const label = copies ? "Make it without a password" : "Remove the password";
  const drop = check("drop_password", label, { checked: password === null });

  function checkChoice() {
    const dropped = has_password && drop.querySelector("input")?.checked;
    text.setCustomValidity(
      dropped && text.value ? `Either type a password or tick “${label}”, not both.`
        : copies && !dropped && !text.value ? `Type a password, or tick “${label}”.` : "");
  }

  checkChoice();
  return h("div", { class: "stack", oninput: checkChoice },
    copies && h("p", "notice warn", "The original’s password cannot be copied."),
    field(replaces ? "New password" : "Password", text,
      "Visitors type it before they are sent on. It cannot be shown again."),
    has_password && drop);
}

/**
 * @param {Pick<Settings, "password">} settings
 * @param {Draft} link
 */
export function needsPassword({ password }, { has_password }) {
  return Boolean(password || (has_password && password !== null));
}
