// One link in the list.
import { h, svg } from "../../lib/dom.js";
import { bare, count, number, plural, time } from "../../lib/format.js";
import { withParams } from "../../lib/router.js";
import { can } from "../../lib/session.js";
import { copy, hueOf, iconButton, monogram } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";
import { menu } from "../../ui/menu.js";
import { remove, setFlag } from "./actions.js";
import { analyticsAddress, editorAddress } from "./catalog.js";
import { openQR } from "./qr.js";
import { badges, routeText } from "./state.js";

/** @import {Icon} from "../../ui/icons.js" */

const shownTags = 3;

/**
 * @param {API.Link} link
 * @param {() => unknown} changed
 */
export function linkRow(link, changed) {
  const { id, tags } = link, name = bare(link.short_url), route = routeText(link);
  return h("li", { "class": "link", "data-id": id },
    h("label", "pick", monogram(link.title || bare(link.url)), can("editor") && h("input", { "type": "checkbox", "value": id, "aria-label": `Select ${name}`, "data-key": `pick:${id}` })),
    h("div", "link-text",
      h("div", "row wrap",
        h("div", "row",
          h("a", { class: "short clip", href: editorAddress(link) },
            h("span", link.domain === location.host ? "muted clip usual" : "muted clip", link.domain),
            h("span", "clip code", `/${link.code}`)),
          iconButton("copy", `Copy ${name}`,
            { "kind": "quiet square small", "data-key": `copy:${id}`, "run": () => copy(link.short_url) })),
        badges(link), features(link)),
      h("div", "row muted", link.title && h("span", "title clip", link.title),
        icon("turn"), h("span", { class: "clip", title: route }, route))),
    h("div", "tags",
      tags.slice(0, shownTags).map((tag) => h("a", { "class": "tag clip", "--hue": hueOf(tag), "href": withParams({ tag }) }, tag)),
      tags.length > shownTags && h("small", { title: tags.slice(shownTags).join(", ") }, `+${tags.length - shownTags}`)),
    h("small", "made", time(link.created_at)),
    h("a", { "class": "activity", "href": analyticsAddress(link), "data-key": `stats:${id}` }, activity(link)),
    menu(iconButton("more", `Actions for ${name}`, { "data-key": `more:${id}` }), () => actions(link, changed)));
}

/** @param {API.Link} link */
function features(link) {
  /** @type {[unknown, Icon, string][]} */
  const marks = [
    [link.has_password, "lock", "Needs a password"],
    [link.variants.length, "split", "A/B test"],
    [link.rules.length, "globe", "Has targeting rules"],
    [link.expires_at, "clock", "Has an expiry"],
  ];
  return marks.filter(([has]) => has).map(([, name, title]) => h("span", { "class": "feature", "role": "img", "aria-label": title, title }, icon(name)));
}

/**
 * @param {API.Link} link
 * @param {API.Activity} [recent]
 */
export function activity(link, recent) {
  const clicks = recent?.clicks ?? link.clicks ?? undefined;
  const title = [
    clicks === undefined ? "Clicks cannot be counted right now" : plural(clicks, "click"),
    recent && `${plural(recent.bots, "automated request")} left out`,
    link.imported_clicks && `${number(link.imported_clicks)} more imported`,
  ].filter(Boolean).join(", ");
  return [
    sparkline(recent?.days ?? []),
    h("span", { title }, h("strong", null, clicks === undefined ? "–" : count(clicks)),
      h("small", null, link.imported_clicks ? `+${count(link.imported_clicks)} imported` : clicks === 1 ? "click" : "clicks")),
  ];
}

/** @param {number[]} days oldest first */
function sparkline(days) {
  const highest = Math.max(1, ...days);
  return svg("svg", { "class": "spark", "viewBox": "0 0 84 28", "aria-hidden": true }, days.map((clicks, day) => {
    const height = 2 + (26 * clicks) / highest;
    return svg("rect", { class: clicks ? undefined : "idle", x: 6 * day, y: 28 - height, width: 4, height, rx: 1 });
  }));
}

/**
 * @param {API.Link} link
 * @param {() => unknown} changed
 * @returns {import("../../ui/menu.js").Item[]}
 */
function actions(link, changed) {
  const edits = can("editor");
  return [
    { label: edits ? "Edit" : "Details", icon: "edit", href: editorAddress(link) },
    { label: "Analytics", icon: "chart", href: analyticsAddress(link) },
    { label: "QR code", icon: "qr", run: () => openQR(link) },
    { label: "Open the short link", icon: "open", href: link.short_url, outside: true },
    edits && null,
    edits && { label: "Duplicate", icon: "copy", href: editorAddress(link).replace("/edit", "/new") },
    edits && { label: link.archived ? "Restore" : "Archive", icon: "archive", run: () => setFlag([link], "archived", !link.archived, changed) },
    edits && { label: link.disabled ? "Switch on" : "Switch off", icon: "power", run: () => setFlag([link], "disabled", !link.disabled, changed) },
    edits && { label: "Delete", icon: "trash", danger: true, run: () => remove([link], changed) },
  ];
}
