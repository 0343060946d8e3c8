// The members' analytics: the report, with a heading for its scope, the live view, export and sharing.
import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { bare, number } from "../../lib/format.js";
import { params } from "../../lib/router.js";
import { can, me } from "../../lib/session.js";
import { button, pageHead } from "../../ui/controls.js";
import { downloadButton } from "../../ui/download.js";
import { editorAddress, linkPath } from "../links/catalog.js";
import { none } from "./dimensions.js";
import { liveCard } from "./live.js";
import { toggle } from "./query.js";
import { report } from "./report.js";
import { openShare } from "./share.js";
import { Source } from "./source.js";

/** @import {Visit} from "../../lib/router.js" */

/** @param {Visit} visit */
export default function analytics({ signal, onQuery }) {
  const source = new Source(), { toolbar, body, update, refresh } = report(source, signal);
  const head = h("div"), live = h("div", "optional");
  const exportButton = downloadButton("Export", "/stats/clicks", () => source.view.query({ format: "csv" }), {
    "kind": "shrinks", "title": "These clicks as CSV", "data-key": "export",
  });
  /** The link that the filters name, once it is read. @type {API.Link | undefined} */
  let link;
  let linkKey = "", liveKey = "", polling = new AbortController();

  /** @returns {Promise<API.Link | undefined>} */
  async function readLink() {
    const code = params().get("code"), domain = params().get("domain") ?? "";
    return code ? api("GET", linkPath({ code }), { query: { domain }, signal }) : undefined;
  }

  function drawHead() {
    const tag = params().get("tag") === none ? null : params().get("tag");
    fill(head, pageHead(
      link ? link.title || bare(link.short_url) : "Analytics",
      h("span", "clamp", link ? linkText(link) : tag ? `Links tagged ${tag}` : me?.workspace?.name),
      button("Live", {
        "icon": "pulse", "kind": "shrinks", "aria-pressed": params().has("live"), "aria-keyshortcuts": "r",
        "data-key": "live", "run": () => toggle("live"),
      }),
      exportButton,
      // A link that cannot be read must fail here, or the dialog would offer only the whole workspace.
      can("editor") && button("Share", {
        "icon": "share", "kind": "shrinks", "data-key": "share", "run": async () => openShare(await readLink(), tag),
      }),
      can("editor") && link && button("Edit", { icon: "edit", kind: "shrinks", href: editorAddress(link) })));
  }

  async function followLink() {
    const key = `${params().get("domain")}/${params().get("code")}`;
    if (linkKey !== key) link = undefined;
    linkKey = key;
    drawHead();
    if (link || !params().has("code")) return;
    // If the link cannot be read, the report's own parts say why.
    const found = await readLink().catch(() => undefined);
    if (linkKey !== key) return;
    link = found;
    drawHead();
  }

  function followLive() {
    const key = params().has("live") ? String(source.view.query()) : "";
    if (liveKey === key) return;
    liveKey = key;
    polling.abort();
    polling = new AbortController();
    fill(live, key && liveCard(source, refresh, AbortSignal.any([signal, polling.signal])));
  }

  function follow() {
    update();
    followLive();
    followLink();
  }

  onQuery(follow);
  follow();
  return h("div", "stack", head, toolbar, live, body);
}

/** @param {API.Link} link */
function linkText({ short_url, url, variants, imported_clicks }) {
  const leads = variants?.length ? `a split between ${variants.length} variants` : bare(url);
  // It comes first, because a long destination is cut off.
  const imported = imported_clicks ? `Not counting ${number(imported_clicks)} imported clicks · ` : "";
  return `${imported}${bare(short_url)} → ${leads}`;
}
