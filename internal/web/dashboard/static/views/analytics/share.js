// Making a read-only link to a report.
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bare } from "../../lib/format.js";
import { formDialog, revealDialog } from "../../ui/dialog.js";
import { check, field, group, input } from "../../ui/form.js";

/**
 * Offers the narrowest scope on screen first.
 * @param {API.Link | undefined} link
 * @param {string | null} tag
 * @param {() => unknown} [done]
 */
export function openShare(link, tag, done) {
  const scopes = [
    ...(link ? [{ label: `Only ${bare(link.short_url)}`, body: { code: link.code, domain: link.domain } }] : []),
    ...(tag ? [{ label: `Links tagged ${tag}`, body: { tag } }] : []),
    { label: "Every link in this workspace", body: {} },
  ];
  formDialog({
    title: "Share a report",
    action: "Create share link",
    send: async ({ name, scope, conversions }) => {
      const { url } = await api("POST", "/shares", { body: { name, conversions: Boolean(conversions), ...scopes[Number(scope)].body } });
      done?.();
      revealDialog("Share link", "Copy it now: it is not shown again. You can revoke it under Settings, Shared reports.", url);
    },
  },
  h("p", "muted", "Anyone with the link can read these analytics, for any period, without signing in. ",
    "Other filters on screen do not limit it. Readers see the links' titles, but not their destinations."),
  field("Title", input("name", { required: true, value: link ? link.title || bare(link.short_url) : tag ?? "" }), "Readers see it at the top."),
  group("It covers", scopes.map(({ label }, index) => check("scope", label, { type: "radio", value: index, checked: index === 0 }))),
  check("conversions", "Show conversions and revenue too"));
}
