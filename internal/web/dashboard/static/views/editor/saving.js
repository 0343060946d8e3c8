// Saves the editor's form so that nobody's work is lost. Every edit names the version that it is based on. If the link
// has moved on, the two edits are merged in the form, and the result is sent in the same way.
import { Problem } from "../../lib/api.js";
import { bare } from "../../lib/format.js";
import { linkPath, reread } from "../links/catalog.js";
import { writer } from "../links/writer.js";
import { askAboutConflicts } from "./conflicts.js";
import { editsSince } from "./history.js";
import { equal, merge, mergePatch } from "./merge.js";

/** @import {Settings} from "./fields.js" */

/**
 * What saving needs of the screen.
 * @typedef {object} Screen
 * @property {() => Settings} read
 * @property {(link: API.Link) => Settings} settingsOf what `read` gives when the form shows this link untouched
 * @property {(link: API.Link, settings: Settings) => void} show puts settings into the form, as an edit of this link
 * @property {() => void} submit
 * @property {(link: API.Link) => void} gone is told that the link has been deleted
 * @property {(link: API.Link, others: string) => unknown} saved `others` names those whose changes were merged in
 */

/** How often one press of Save merges and tries again. */
const rounds = 5;

/** Stands for a password that someone else has set. No input can hold a line break. */
const theirPassword = "\n";

/** A link is made with these for good. @type {(keyof Settings)[]} */
const fixedAtCreation = ["domain", "generator", "code_length", "max_length"];

/**
 * @param {Screen} screen
 * @param {API.Link | undefined} link undefined for a new one
 */
export function saver(screen, link) {
  /** The settings that the form had for `link`. */
  let base = screen.read();
  /** @type {ReturnType<typeof writer<Settings>>} */
  const writes = writer();
  const others = new Set();

  async function save() {
    if (!await recover()) return undefined;
    if (!link) return screen.saved(await create(), "");
    for (let round = 0; round < rounds; round++) {
      const mine = screen.read(), body = patchOf(link, base, mine);
      const options = { query: { domain: link.domain }, headers: { "If-Match": link.etag }, body };
      try {
        const answer = await writes.write("PATCH", linkPath(link), options, mine);
        return screen.saved(answer.link, [...others].join(" and "));
      } catch (error) {
        // A 404 may only mean that the link has lost this code.
        if (!(error instanceof Problem) || ![404, 412].includes(error.status)) throw error;
      }
      const [latest] = await reread([link]);
      if (!latest) return screen.gone(link);
      if (!await mergeWith(latest, base, link.version)) return undefined;
    }
    throw new Problem({ detail: "Someone keeps changing this link, so yours is not saved yet. Try again." });
  }

  async function create() {
    const mine = screen.read(), body = { ...mine, password: mine.password ?? undefined };
    const answer = await writes.write("POST", "/urls", { body }, mine);
    const { title, tags, short_url } = answer.link;
    const differs = (mine.title && mine.title !== title) || mine.tags.some((tag) => !tags.includes(tag));
    // The hash generator answers with the link that it has made before, if there is one.
    if (answer.status === 200 && differs) {
      throw new Problem({
        field: "generator",
        detail: `This generator gives ${bare(short_url)}, which exists with another title or tags. Choose another.`,
      });
    }
    return answer.link;
  }

  /**
   * Finds out what became of a save that got no answer. If it was done, what has been typed since is an edit of its
   * result. Returns false if the person must be asked first.
   */
  async function recover() {
    const sent = writes.unanswered(), result = await writes.repeat();
    if (!sent || !result) return true;
    const mine = screen.read();
    const tooLate = fixedAtCreation.some((name) => mine[name] !== sent[name]) || (sent.code && !mine.code) ||
      (sent.password !== undefined && mine.password === undefined);
    const merged = await mergeWith(result, sent, (link?.version ?? 0) + 1);
    if (!tooLate) return merged;
    throw new Problem({
      detail: `Your earlier try was saved after all, as ${bare(result.short_url)}, ` +
        `${result.has_password ? "with" : "without"} a password. You are now editing that link: check it and save.`,
    });
  }

  /**
   * Makes the form an edit of the latest version, with what others have saved merged in. Returns false if the person
   * must be asked first.
   * @param {API.Link} latest
   * @param {Settings} before the form's settings at the last version that it knows
   * @param {number} version
   */
  async function mergeWith(latest, before, version) {
    const entries = await editsSince(latest, version), edits = entries.filter(({ changes }) => !changes.cap_spent);
    const unedited = !edits.length && entries.length === latest.version - version;
    const actors = [...new Set(edits.map(({ actor }) => actor))];
    const mine = screen.read(), stored = screen.settingsOf(latest);
    // Only the history shows that a password was replaced.
    const replaced = edits.some(({ changes }) => changes.password);
    const password = replaced ? (latest.has_password ? theirPassword : null) : before.password;
    // With no edits, the stored settings differ from `before` only in how the server spells them, and in the codes.
    const theirs = { ...(unedited ? before : stored), code: stored.code, other_codes: stored.other_codes, password };

    /** @param {Record<string, string>} [choices] */
    const accept = (choices) => {
      const { merged } = merge(before, mine, theirs, choices);
      [link, base] = [latest, stored];
      writes.forget();
      for (const actor of actors) others.add(actor);
      screen.show(latest, {
        ...merged,
        code: merged.code ?? latest.code,
        password: merged.password === password ? undefined : merged.password,
      });
    };
    const conflicts = merge(before, mine, theirs).conflicts
      .filter(({ path }) => !fixedAtCreation.some((name) => name === path));
    if (!conflicts.length || unedited) {
      accept();
      return true;
    }
    askAboutConflicts(conflicts, actors.join(" and "), (choices) => {
      accept(choices);
      screen.submit();
    });
    return false;
  }

  return { save, isEdited: () => !equal(base, screen.read()) };
}

/**
 * The API has one list of codes where the form has the shown one and the others.
 * @param {API.Link} link
 * @param {Settings} base
 * @param {Settings} mine
 */
function patchOf(link, base, mine) {
  const { other_codes: changed, ...patch } = mergePatch(base, mine);
  return changed ? { ...patch, codes: [...new Set([link.code, ...mine.other_codes ?? []])] } : patch;
}
