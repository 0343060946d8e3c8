// The screen that creates or edits a link. Viewers get the same screen with its inputs locked.
import { api, unless } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { bare } from "../../lib/format.js";
import { navigate, params } from "../../lib/router.js";
import { can } from "../../lib/session.js";
import { watchEdits } from "../../lib/unsaved.js";
import { button, copy, pageHead } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { form, submit } from "../../ui/form.js";
import { empty } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { remove } from "../links/actions.js";
import { analyticsAddress, announce, lastList, linkPath, loadDomains, loadTags } from "../links/catalog.js";
import { badges, obstacle } from "../links/state.js";
import { linkFields } from "./fields.js";
import { history } from "./history.js";
import { previews } from "./previews.js";
import { saver } from "./saving.js";
import { inPlainWords } from "./words.js";

/** @import {Visit} from "../../lib/router.js" */
/** @import {Catalog, Draft, Settings} from "./fields.js" */

const back = (kind = "") => button("All links", { icon: "back", kind, href: lastList.address });

/** @param {Visit} visit */
export default async function editor({ signal }) {
  const isNew = location.pathname !== "/app/links/edit", code = params().get("code");
  if (isNew && !can("editor")) {
    return empty("lock", "Viewers cannot create links",
      "Ask an owner of this workspace to make you an editor.", back());
  }
  const [found, domains, tags, { items: templates }] = await Promise.all([
    code ? fetchLink(code, signal) : undefined, loadDomains(signal), loadTags(signal),
    api("GET", "/utm-templates", { signal }),
  ]);
  if (!found && (code || !isNew)) {
    return empty("search", "There is no such link",
      "It may have been deleted, or belong to another workspace.", back());
  }
  const start = found ? copyOf(found) : { url: params().get("url") ?? "" };
  return screen(isNew ? undefined : found, start, { domains, tags, templates }, signal);
}

/**
 * @param {string} code
 * @param {AbortSignal} signal
 * @returns {Promise<API.Link | undefined>}
 */
function fetchLink(code, signal) {
  const query = { domain: params().get("domain") ?? "" };
  return api("GET", linkPath({ code }), { query, signal }).catch(unless(404));
}

/** A new link with the settings of another. @type {(link: API.Link) => Draft} */
const copyOf = (link) => ({ ...link, id: undefined, code: undefined, archived: false, cap_spent: 0 });

/**
 * @param {API.Link | undefined} opened the link to edit
 * @param {Draft} start what a new link starts from
 * @param {Catalog} catalog
 * @param {AbortSignal} signal
 */
function screen(opened, start, catalog, signal) {
  const head = h("div"), inputs = h("fieldset", "stack"), actions = h("div", "form-actions sticky");
  const past = h("div"), aside = h("div", "aside");
  const element = form(send, inputs, can("editor") && actions);
  /** @type {() => Settings} */
  let read;
  /** @type {ReturnType<typeof previews>} */
  let side;

  /**
   * @param {API.Link | undefined} link
   * @param {Draft} draft
   */
  function draw(link, draft) {
    const drawSaved = () => {
      fill(head, heading(link && { ...link, cap_spent: draft.cap_spent ?? 0 }));
      fill(past, link && history(link, signal));
    };
    const fields = linkFields(draft, catalog, drawSaved);
    drawSaved();
    fill(inputs, fields.elements);
    fill(actions,
      link && button("Delete", { icon: "trash", kind: "quiet first", run: () => remove([link], leave) }),
      button("Cancel", { href: lastList.address }), submit(link ? "Save" : "Create link"));
    // A locked form gives no values, so a viewer's are read once, before it is locked.
    const first = fields.read(element);
    inputs.disabled = !can("editor");
    read = () => (inputs.disabled ? first : fields.read(element));
    side = previews(draft, catalog.domains[0], element);
    side.update(first);
    fill(aside, side.element);
  }

  /** @type {import("./saving.js").Screen} */
  const forSaver = {
    read: () => read(),
    settingsOf(link) {
      const fields = linkFields(link, catalog);
      return fields.read(h("form", null, fields.elements));
    },
    show: (link, settings) => draw(link, { ...link, ...settings, domain: link.domain }),
    submit: () => element.requestSubmit(),
    gone: (link) => formDialog(
      { title: "This link has been deleted", action: "Go on as a new link", send: () => restart(link) },
      h("p", "muted", `Someone deleted ${bare(link.short_url)} while you were editing it, so nothing was saved. `,
        "You can make a new link from what is in the form. It starts without clicks, history or other codes.")),
    async saved(link, others) {
      if (!opened) await announce(link);
      else toast(savedMessage(link, opened, others));
      if (!signal.aborted) navigate(opened ? lastList.address : "/app/links");
    },
  };

  /** @param {API.Link} deleted */
  function restart(deleted) {
    const settings = read();
    opened = undefined;
    draw(undefined, { ...copyOf(deleted), ...settings, domain: deleted.domain });
    saving = { ...saver(forSaver, undefined), isEdited: () => true };
  }

  /** The inputs rest during a save, since whatever was typed meanwhile would go with the screen. */
  async function send() {
    const focused = document.activeElement;
    inputs.inert = true;
    await saving.save().catch(inPlainWords).finally(() => {
      inputs.inert = false;
      if (focused instanceof HTMLElement && document.activeElement === document.body) focused.focus();
    });
  }

  const leave = () => navigate(lastList.address);
  draw(opened, opened ?? start);
  let saving = saver(forSaver, opened);
  element.addEventListener("input", () => side.update(read()));
  // A half-typed date has no value yet.
  watchEdits(element, () => saving.isEdited() ||
    [...inputs.querySelectorAll("input")].some((each) => each.validity.badInput));

  return h("div", "stack", h("div", null, back("quiet back")), head, h("div", "editor", element, aside, past));
}

/** @param {API.Link} [link] */
function heading(link) {
  if (!link) return pageHead("New link");
  return pageHead(link.title || "Link", h("span", "row wrap", bare(link.short_url), badges(link)),
    button("Copy", { icon: "copy", kind: "shrinks", run: () => copy(link.short_url) }),
    button("Analytics", { icon: "chart", kind: "shrinks", href: analyticsAddress(link) }));
}

/**
 * Says so if visitors do not get what was saved.
 * @param {API.Link} link
 * @param {API.Link} before
 * @param {string} others whose changes were merged in
 */
function savedMessage(link, before, others) {
  const stop = obstacle(link), unused = link.url !== before.url && link.variants.length > 0;
  return [
    others ? `Link saved, together with the changes by ${others}` : "Link saved",
    stop && `${stop.reason}, so visitors ${stop.fallback ? "get the fallback" : "do not get through"}`,
    unused && "Nobody gets the new destination while the A/B test runs",
  ].filter(Boolean).join(". ");
}
