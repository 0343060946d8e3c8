// How a value of a dimension appears in panels and tables.
import { h } from "../../lib/dom.js";
import { flag } from "../../lib/format.js";
import { withParams } from "../../lib/router.js";
import { icon } from "../../ui/icons.js";
import { none, valueText } from "./dimensions.js";
import { linkName } from "./source.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Source} from "./source.js" */

/**
 * A row's name, as a link to the report filtered by it.
 * @param {Source} source
 * @param {string} by
 * @param {API.Row} row
 * @param {...Child} after
 */
export function rowLink(source, by, { value, link }, ...after) {
  const filter = link && !link.deleted && !source.share
    ? { code: link.code, domain: link.domain, link: undefined }
    : { [by]: value || none };
  const name = link ? link.title || linkName(link) : valueText(by, value);
  // The address may have changed since the row was drawn, in a way that did not reload it.
  const aim = () => { row.setAttribute("href", withParams(filter)); };
  const row = h("a", {
    "href": withParams(filter), "title": link?.title ? `${name} (${linkName(link)})` : name,
    "data-key": `${by}:${value}`, "onclick": aim, "onpointerdown": aim,
  },
  by === "country" && countryFlag(value),
  h("span", "clip", name, link?.title && h("small", null, `/${link.code}`)),
  link?.deleted && h("small", null, "deleted"),
  ...after);
  return row;
}

/** @param {string} country */
export function countryFlag(country) {
  return h("span", { "class": "flag", "aria-hidden": true }, flag(country) || icon("globe"));
}
