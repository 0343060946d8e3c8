// Every setting of a link as inputs: the common ones in the open, the rest folded away with a summary.
import { h } from "../../lib/dom.js";
import { percent, plural } from "../../lib/format.js";
import { check, field, input, select } from "../../ui/form.js";
import { icon } from "../../ui/icons.js";
import { picker } from "../../ui/menu.js";
import { chipsInput, valuesOf } from "../links/chips.js";
import { addressField, fillUTM, reader, utmFields, utmNames } from "./inputs.js";
import { limitsSection, limitsSummary, needsPassword, passwordSection } from "./limits.js";
import { rulesEditor, variantsEditor } from "./routing.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Icon} from "../../ui/icons.js" */
/** @typedef {{domains: string[], tags: string[], templates: API.Template[]}} Catalog */
/** @typedef {ReturnType<typeof readSettings>} Settings */
/**
 * What the form is drawn from: a link, which has no id if it is new, and on top of it any settings that are not saved.
 * @typedef {Partial<API.Link> & Partial<Omit<Settings, keyof API.Link>>} Draft
 */

/**
 * @param {Draft} link
 * @param {Catalog} catalog
 * @param {() => unknown} [onReset] called when the cap has been reset
 */
export function linkFields(link, catalog, onReset) {
  const rules = rulesEditor(link.rules ?? []), variants = variantsEditor(link.variants ?? []);
  /** @type {((settings: Settings) => void)[]} */
  const summaries = [];

  /**
   * @param {Icon} name
   * @param {string} title
   * @param {(settings: Settings, link: Draft) => unknown[]} summary
   * @param {...Child} content
   */
  const section = (name, title, summary, ...content) => {
    const state = h("span", "state-text clip");
    summaries.push((settings) => { state.textContent = summary(settings, link).filter(Boolean).join(" · "); });
    return h("details", "section", h("summary", null, icon(name), h("span", null, title), state, icon("chevron")), h("div", "stack", ...content));
  };

  const password = section("lock", "Password", (settings) => [needsPassword(settings, link) && "Required"],
    passwordSection(link));
  password.toggleAttribute("open", Boolean(!link.id && link.has_password));
  const unused = h("p", "notice warn", "Nobody is sent here while the A/B test runs. Change its variants instead.");
  summaries.push((settings) => { unused.hidden = !settings.variants.length; });

  const sections = [
    section("tag", "UTM parameters", ({ utm }) => Object.values(utm), utmSection(link, catalog.templates)),
    section("clock", "Schedule and limit", limitsSummary, limitsSection(link, onReset)),
    password,
    section("globe", "Targeting rules", (settings) => [settings.rules.length && plural(settings.rules.length, "rule")],
      h("p", "muted", "A rule applies when a visitor meets all of its conditions. The first that applies wins."), rules.element),
    section("split", "A/B test", splitSummary,
      h("p", "muted", "Splits visitors between destinations by weight, in place of the main one. A visitor always gets the same."), variants.element),
    section("share", "Social preview", ({ preview }) => [Object.values(preview).some(Boolean) && "Custom"], previewSection(link)),
    section("settings", "Advanced", advancedSummary, advancedSection(link)),
  ];
  return {
    elements: [h("div", "card padded stack", basics(link, catalog, unused)), h("div", "card sections", sections)],
    /** Reads the form, and brings the sections' summaries up to date. @param {HTMLFormElement} form */
    read(form) {
      const settings = readSettings(form, rules, variants);
      for (const summarise of summaries) summarise(settings);
      return settings;
    },
  };
}

/**
 * @param {HTMLFormElement} form
 * @param {ReturnType<typeof rulesEditor>} rules
 * @param {ReturnType<typeof variantsEditor>} variants
 */
function readSettings(form, rules, variants) {
  const read = reader(form), { data, text, number, flag, instant } = read;
  /** @type {(parent: string, names: string[]) => Record<string, string | undefined>} */
  const nested = (parent, names) => Object.fromEntries(names.map((name) => [name, text(`${parent}.${name}`)]));
  return {
    url: text("url"), code: text("code"), domain: text("domain"), title: text("title"), tags: valuesOf(data, "tags"),
    other_codes: data.has("codes") ? valuesOf(data, "codes") : undefined,
    utm: nested("utm", utmNames), preview: nested("preview", ["title", "description", "image"]),
    starts_at: instant("starts_at"), expires_at: instant("expires_at"), max_clicks: number("max_clicks"), fallback_url: text("fallback_url"),
    password: flag("drop_password") ? null : String(data.get("password") ?? "") || undefined,
    rules: rules.values(read), variants: variants.values(read),
    redirect_status: number("redirect_status"), forward_query: flag("forward_query"), track_conversions: flag("track_conversions"),
    disabled: flag("disabled"), archived: flag("archived"),
    generator: text("generator"), code_length: number("code_length"), max_length: number("max_length"),
  };
}

/**
 * @param {Draft} link
 * @param {Catalog} catalog
 * @param {HTMLElement} unused says that the destination is not in use
 */
function basics({ id, url, code, domain, title, tags }, catalog, unused) {
  const host = id || catalog.domains.length === 1
    ? h("span", "clip", id ? domain : catalog.domains[0])
    : select("domain", catalog.domains.map((name) => [name, name]), domain, { "aria-label": "Domain" });
  return [
    addressField("Destination", "url", url, { required: true, autofocus: !url }),
    unused,
    field("Short link", h("div", "joined", host, input("code", { value: code, required: Boolean(id), spellcheck: "false", placeholder: "Random if empty" })),
      id && "If you rename it, the old address keeps working."),
    field("Title", input("title", { value: title, placeholder: "Optional, to find it again" })),
    field("Tags", chipsInput("tags", tags ?? [], { suggestions: catalog.tags, placeholder: "Add a tag" })),
  ];
}

/**
 * @param {Draft} link
 * @param {API.Template[]} templates
 */
function utmSection({ utm }, templates) {
  const fields = utmFields(utm);
  /** @param {string} chosen */
  const choose = (chosen) => fillUTM(fields, templates.find(({ name }) => name === chosen)?.utm ?? {});
  return [
    h("div", "row wrap", h("p", "muted", "Added to the destination, for its own analytics."),
      templates.length > 0 && h("span", "push", picker({ label: "Template", chosen: "Use a template", choices: templates.map(({ name }) => [name, name]), choose }))),
    fields,
  ];
}

/** @param {Settings} settings */
function splitSummary({ variants }) {
  const total = variants.reduce((sum, { weight }) => sum + weight, 0) || 1;
  return variants.map(({ weight }) => percent(weight / total));
}

/** @param {Draft} link */
function previewSection({ preview = {} }) {
  return [
    field("Preview title", input("preview.title", { value: preview.title })),
    field("Description", h("textarea", { name: "preview.description", rows: 2 }, preview.description)),
    addressField("Picture", "preview.image", preview.image, { hint: "1200 × 630 suits most networks." }),
  ];
}

/** @param {Draft} link */
function advancedSection(link) {
  const status = link.redirect_status === 302 ? "" : String(link.redirect_status ?? "");
  const generators = ["random", "counter", "sequential", "hash", "snowflake", "snowflake-compact"];
  return [
    check("forward_query", "Pass the query on", { checked: link.forward_query }, "What follows the ? in the short link is added to the destination."),
    check("track_conversions", "Track conversions", { checked: link.track_conversions }, "Adds a click id that your site reports back with a sign-up or a sale."),
    check("disabled", "Switched off", { checked: link.disabled }, "Visitors see that the link is not active."),
    check("archived", "Archived", { checked: link.archived }, "Hidden from the list, and still working."),
    field("Redirect", select("redirect_status", [["", "302, temporary"], ["307", "307, temporary"], ["301", "301, permanent"], ["308", "308, permanent"]], status),
      "Browsers may remember a permanent redirect, and then miss edits and go uncounted."),
    link.id
      ? field("Other codes",
        chipsInput("codes", link.other_codes ?? link.codes?.slice(1) ?? [], { placeholder: "Add a code" }),
          "They lead to this link too, and share its clicks.")
      : h("div", "fields",
        field("Code generator",
          select("generator", ["", ...generators].map((name) => [name, name || "The server’s default"]), link.generator)),
        field("Code length",
          input("code_length", { type: "number", min: 1, value: link.code_length, placeholder: "Default" })),
        field("Longest short link",
          input("max_length", { type: "number", min: 1, value: link.max_length, placeholder: "Characters in all" }))),
  ];
}

/** @param {Settings} settings */
function advancedSummary({ disabled, archived, redirect_status, forward_query, track_conversions }) {
  return [disabled && "Off", archived && "Archived", redirect_status, forward_query && "Query passed on", track_conversions && "Conversions"];
}
