import { api, Problem } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { can } from "../../lib/session.js";
import { button, iconButton, pageHead } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { field, input } from "../../ui/form.js";
import { empty } from "../../ui/states.js";
import { askAboutConflicts } from "../editor/conflicts.js";
import { fillUTM, utmFields, utmNames } from "../editor/inputs.js";
import { equal, merge } from "../editor/merge.js";
import { listing, named, removeButton } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

const path = "/utm-templates";

/** @param {Visit} visit */
export default function templates({ signal }) {
  const list = listing(signal, {
    path,
    headings: ["Template", "Parameters", ""],
    none: empty("tag", "No templates yet", "Save the parameters of a channel once, and everyone spells them the same way."),
    row: (/** @type {API.Template} */ template) => [
      named(template.name),
      h("ul", "parameters", Object.entries(template.utm).map(([name, value]) =>
        h("li", null, h("span", "muted", `${name}: `), value))),
      can("editor") && h("div", "row",
        iconButton("edit", `Edit ${template.name}`, { run: () => edit(reload, template) }),
        removeButton({
          verb: "Delete", name: template.name, text: "Links made from it keep their parameters.",
          path: pathOf(template.name), done: reload,
        })),
    ],
  });
  function reload() {
    list.load();
  }
  return [
    pageHead("UTM templates", "Sets of campaign parameters, ready in the link editor.",
      can("editor") && button("New template", { icon: "plus", kind: "primary", run: () => edit(reload) })),
    list.element,
  ];
}

/** @param {string} name */
function pathOf(name) {
  return `${path}/${encodeURIComponent(name)}`;
}

/**
 * Every parameter, in one order, and undefined where empty.
 * @param {(name: keyof API.UTM) => string | undefined} valueOf
 */
function parameters(valueOf) {
  return { utm: Object.fromEntries(utmNames.map((name) => [name, valueOf(name)?.trim() || undefined])) };
}

/**
 * A template is saved only over the version that the dialog is based on, and a new one only under a free name.
 * @param {() => unknown} done
 * @param {API.Template} [opened]
 */
function edit(done, opened) {
  let base = opened;
  const fields = utmFields(opened?.utm);
  const dialog = formDialog({ title: opened?.name ?? "New template", action: "Save template", send },
    !opened && field("Name", input("name", { required: true, placeholder: "Weekly newsletter" })), fields);

  /** @param {Record<string, string>} values */
  async function send(values) {
    const name = opened?.name ?? values.name.trim(), mine = parameters((key) => values[`utm.${key}`]);
    // A browser takes "." and ".." in an address for folders.
    if (/^\.{0,2}$/.test(name)) throw new Problem({ field: "name", detail: "Give the template a name." });
    if (!Object.values(mine.utm).some(Boolean)) {
      throw new Problem({ field: "utm.source", detail: "Fill in at least one parameter." });
    }
    await save(name, mine);
    done();
  }

  /**
   * @param {string} name
   * @param {ReturnType<typeof parameters>} mine
   * @returns {Promise<unknown>}
   */
  async function save(name, mine) {
    /** @type {Record<string, string>} */
    const headers = base ? { "If-Match": base.etag } : { "If-None-Match": "*" };
    try {
      return await api("PUT", pathOf(name), { headers, body: mine.utm });
    } catch (error) {
      if (!(error instanceof Problem) || error.status !== 412) throw error;
    }
    /** @type {API.Template | undefined} */
    const latest = (await api("GET", path)).items.find((/** @type {API.Template} */ each) => each.name === name);
    const theirs = parameters((key) => latest?.utm[key]), before = parameters((key) => base?.utm[key]);
    // This is so after a try whose answer was lost.
    if (equal(theirs, mine)) return undefined;
    if (!latest) {
      base = undefined;
      throw new Problem({ detail: "Someone has deleted this template. Save again to make it anew." });
    }
    if (!base) throw new Problem({ field: "name", detail: "Another template has this name." });

    /** @param {Record<string, string>} [choices] */
    const accept = (choices) => {
      const { merged } = merge(before, mine, theirs, choices);
      base = latest;
      fillUTM(fields, merged.utm);
      return merged;
    };
    const { conflicts } = merge(before, mine, theirs);
    if (!conflicts.length) return save(name, accept());
    askAboutConflicts(conflicts, "someone", (choices) => {
      accept(choices);
      dialog.querySelector("form")?.requestSubmit();
    });
    throw new Problem({ detail: "Someone else has changed this template, so yours is not saved yet." });
  }
}
