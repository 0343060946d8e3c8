// Changes to one link or many. The links on screen may be out of date, so each action reads them again first, works
// out its change from what they are now, and sends it with their ETags.
import { api, Problem } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { bare, number, plural } from "../../lib/format.js";
import { confirmDialog, formDialog } from "../../ui/dialog.js";
import { check, field, group } from "../../ui/form.js";
import { messageOf, toast } from "../../ui/toast.js";
import { inChunks, loadTags, reread } from "./catalog.js";
import { chipsInput, valuesOf } from "./chips.js";

/** @typedef {() => unknown} Done */
/** @typedef {{changed: API.Link[], unchanged: number, deleted: number, refusals: string[]}} Outcome */

/** How often a patch is worked out again for a link that someone keeps changing. */
const rounds = 3;

/**
 * @param {string} method
 * @param {{link: API.Link, patch?: object}[]} changes
 * @returns {Promise<API.BatchResult[]>}
 */
function batch(method, changes) {
  return inChunks(changes, async (chunk) => {
    const items = chunk.map(({ link, patch }) =>
      ({ code: link.code, domain: link.domain, if_match: link.etag, patch }));
    /** @type {API.BatchResult[]} */
    const results = (await api(method, "/urls:batch", { body: { items } })).items;
    // The items that a full answer had no room for come last, and were not carried out.
    const done = results.findLastIndex(({ status }) => status !== 413) + 1;
    return done ? [...results.slice(0, done), ...await batch(method, chunk.slice(done))] : results;
  });
}

/**
 * @param {API.Link[]} links
 * @param {(link: API.Link) => object | false} patchOf false for a link that is as it should be
 */
async function patchAll(links, patchOf) {
  /** @type {Outcome} */
  const outcome = { changed: [], unchanged: 0, deleted: 0, refusals: [] };
  for (let round = 1, left = links; left.length; round++) {
    const current = await reread(left);
    const changes = current.flatMap((link) => {
      const patch = patchOf(link);
      return patch ? [{ link, patch }] : [];
    });
    outcome.deleted += left.length - current.length;
    outcome.unchanged += current.length - changes.length;
    left = [];
    for (const [index, { status, error }] of (await batch("PATCH", changes)).entries()) {
      if (!error) outcome.changed.push(changes[index].link);
      else if ([404, 412].includes(status) && round < rounds) left.push(changes[index].link);
      else outcome.refusals.push(messageOf(error.detail));
    }
  }
  return outcome;
}

/**
 * @param {Outcome} outcome
 * @param {string} verb such as "archived"
 */
function summary({ changed, unchanged, deleted, refusals }, verb) {
  return [
    `${plural(changed.length, "link")} ${verb}`,
    unchanged && `${number(unchanged)} needed no change`,
    deleted && `${number(deleted)} had been deleted`,
    refusals.length && `${number(refusals.length)} could not be ${verb}. ${refusals[0]}`,
  ].filter(Boolean).join("; ");
}

/**
 * Undo takes back only what this changed.
 * @param {API.Link[]} links
 * @param {"archived" | "disabled"} flag
 * @param {boolean} value
 * @param {Done} done
 */
export async function setFlag(links, flag, value, done) {
  const verb = { archived: ["restored", "archived"], disabled: ["switched on", "switched off"] }[flag][Number(value)];
  const outcome = await patchAll(links, (link) => link[flag] !== value && { [flag]: value });
  const undo = { label: "Undo", run: () => setFlag(outcome.changed, flag, !value, done) };
  const action = outcome.changed.length ? undo : undefined;
  toast(summary(outcome, verb), { failed: outcome.refusals.length > 0, action });
  done();
}

/**
 * @param {API.Link[]} shown
 * @param {Done} done called once none of the links is left
 */
export async function remove(shown, done) {
  const links = await reread(shown), etags = new Set(shown.map(({ etag }) => etag));
  if (!links.length) {
    toast(`${shown.length === 1 ? "This link has" : "These links have"} been deleted already`);
    return done();
  }
  const edited = links.filter(({ etag }) => !etags.has(etag)).length;
  const which = links.length === 1 ? "It was" : `${number(edited)} of them ${edited === 1 ? "was" : "were"}`;
  const warning = edited ? `${which} edited since this page was loaded. ` : "";
  return confirmDialog({
    title: `Delete ${links.length === 1 ? bare(links[0].short_url) : plural(links.length, "link")}?`,
    text: `${warning}Visitors will get a “not found” page, and this cannot be undone. ` +
      "To tidy the list and keep a link working, archive it.",
    action: "Delete",
    run: async () => {
      // A link that is refused may be gone all the same, by an earlier try or by someone else's hand.
      const results = await batch("DELETE", links.map((link) => ({ link })));
      const kept = await reread(links.filter((_, index) => results[index].error));
      if (kept.length) {
        const { status, error } = results[links.findIndex(({ id }) => id === kept[0].id)];
        const why = [404, 412].includes(status)
          ? "Someone has just made an edit, so cancel and look first." : error?.detail;
        throw new Problem({ detail: `Not deleted: ${kept.map(({ code }) => code).join(", ")}. ${messageOf(why)}` });
      }
      toast(`${plural(links.length, "link")} deleted`);
      done();
    },
  });
}

/**
 * @param {API.Link[]} links
 * @param {Done} done
 */
export async function retag(links, done) {
  const used = [...new Set(links.flatMap(({ tags }) => tags))];
  formDialog({
    title: `Tag ${plural(links.length, "link")}`,
    action: "Apply",
    send: async (_, data) => {
      const added = valuesOf(data, "tags"), dropped = valuesOf(data, "drop");
      if (!added.length && !dropped.length) throw new Problem({ field: "tags", detail: "Type a tag to add." });
      const outcome = await patchAll(links, ({ tags }) => {
        const wanted = [...new Set([...tags.filter((tag) => !dropped.includes(tag)), ...added])];
        return JSON.stringify(wanted) !== JSON.stringify(tags) && { tags: wanted };
      });
      done();
      // The dialog stays open, so that a tag which is refused need not be typed again.
      if (outcome.refusals.length) throw new Problem({ detail: summary(outcome, "tagged") });
      toast(summary(outcome, "tagged"));
    },
  },
  field("Add tags", chipsInput("tags", [], { suggestions: await loadTags() })),
  used.length > 0 && group("Remove tags", h("div", "row wrap roomy", used.map((tag) => check("drop", tag, { value: tag })))));
}
