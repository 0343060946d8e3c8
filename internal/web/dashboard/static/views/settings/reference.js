// The API reference, drawn from the server's own OpenAPI document.
import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital } from "../../lib/format.js";
import { badge, pageHead } from "../../ui/controls.js";
import { downloadButton } from "../../ui/download.js";
import { icon } from "../../ui/icons.js";
import { loadedRegion } from "../../ui/states.js";
import { curlExample } from "./example.js";

/** @import {Visit} from "../../lib/router.js" */
/** @typedef {{$ref?: string, type?: string | string[], format?: string, description?: string, enum?: unknown[], default?: unknown, examples?: unknown[], items?: Schema, properties?: Record<string, Schema>, required?: string[]}} Schema */
/** @typedef {{description?: string, content?: Record<string, {schema?: Schema}>}} Body */
/** @typedef {{name: string, in: string, required?: boolean, description?: string, schema: Schema}} Parameter */
/** @typedef {{"x-role": string, security?: unknown, summary?: string, description?: string, tags?: string[], parameters?: Parameter[], requestBody?: Body, responses: Record<string, Body>}} Operation */
/** @typedef {{paths: Record<string, Record<string, Operation>>, components: {schemas: Record<string, Schema>}}} Spec */

/** @type {Record<string, string>} */
const access = {
  "viewer": "Any key", "authenticated": "Any key", "editor": "Write key", "owner": "Admin key",
  "operator": "Operator’s admin key", "public": "No key", "signed-in": "Session only",
};

/** @param {Visit} visit */
export default function reference({ signal }) {
  return [
    pageHead("API reference", ["Send a key as ", h("code", null, "Authorization: Bearer KEY"),
      ". In the examples, a word in capitals stands for a value of your own."],
      downloadButton("OpenAPI document", "/openapi.json", () => ({}))),
    loadedRegion(signal, async () => sections(await api("GET", "/openapi.json", { signal })), "stack").element,
  ];
}

/** @param {Spec} spec */
function sections(spec) {
  const all = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), operation, tag: operation.tags?.[0] ?? "Other" })));
  const order = new Set(["Links", "Statistics", ...all.map(({ tag }) => tag)]);
  const cards = [...order].map((tag) => h("section", "card", h("div", "card-head", h("h2", null, capital(tag))),
    all.filter((entry) => entry.tag === tag).map(({ method, path, operation }) => fold("operation",
      [badge(method, method === "GET" ? "" : method === "DELETE" ? "bad" : "good"), h("code", null, path.replace("/api/v1", "")), h("span", "muted clip", operation.summary)],
      () => describe(spec, method, path, operation)))));

  const box = h("input", { type: "search", placeholder: "Find an operation", "aria-label": "Find an operation", "aria-keyshortcuts": "/" });
  const none = h("p", { class: "none", hidden: true }, "No operation matches.");
  box.addEventListener("input", () => {
    for (const card of cards) {
      const rows = [.../** @type {NodeListOf<HTMLElement>} */ (card.querySelectorAll(".operation"))];
      for (const row of rows) row.hidden = !row.firstChild?.textContent?.toLowerCase().includes(box.value.toLowerCase());
      card.hidden = rows.every((row) => row.hidden);
    }
    none.hidden = cards.some((card) => !card.hidden);
  });
  return [h("div", "search", icon("search"), box), ...cards, none];
}

/**
 * A section whose content is drawn when it is first opened, so that a schema may contain itself.
 * @param {string} className
 * @param {HTMLElement[]} summary
 * @param {() => HTMLElement} draw
 */
function fold(className, summary, draw) {
  const details = h("details", className, h("summary", null, summary, icon("chevron")));
  details.addEventListener("toggle", () => details.append(draw()), { once: true });
  return details;
}

/**
 * @param {Spec} spec
 * @param {string} method
 * @param {string} path
 * @param {Operation} operation
 */
function describe(spec, method, path, operation) {
  const { "x-role": role, description, parameters = [], requestBody, responses } = operation;
  /** @type {(schema?: Schema) => Schema} */
  const resolve = (schema = {}) => ({ ...spec.components.schemas[schema.$ref?.split("/").pop() ?? ""], ...schema });
  /** @param {Body | undefined} body */
  const schemaOf = (body) => resolve(Object.values(body?.content ?? {})[0]?.schema);

  /** @type {(name: string, schema: Schema, required?: boolean, place?: string) => HTMLElement} */
  const property = (name, schema, required, place) => {
    const inner = schema.items ? resolve(schema.items) : schema;
    const type = [inner.format === "date-time" ? "time" : inner.type ?? "any"].flat().join(" or ");
    return h("li", null,
      h("div", "row wrap", h("code", null, name), h("small", null, schema.items ? `list of ${type}` : type, place && `, in the ${place}`), required && badge("required", "warn")),
      h("p", "muted", schema.description, inner.enum && ` One of: ${inner.enum.join(", ")}.`, schema.default !== undefined && ` Default: ${schema.default}.`),
      inner.properties && fold("nested", [h("span", null, "Fields")], () => properties(inner)));
  };
  /** @type {(schema: Schema, marked?: boolean) => HTMLElement} */
  const properties = (schema, marked) => h("ul", "properties", Object.entries(schema.properties ?? {}).map(([name, child]) =>
    property(name, resolve(child), marked && schema.required?.includes(name))));

  const sent = schemaOf(requestBody);
  return h("div", "stack",
    h("p", null, badge(access[role] ?? role), " ", description),
    h("pre", null, curlExample(method, path, operation, resolve)),
    parameters.length > 0 && [h("h3", null, "Parameters"), h("ul", "properties", parameters.map((parameter) =>
      property(parameter.name, { description: parameter.description, ...resolve(parameter.schema) }, parameter.required, parameter.in)))],
    sent.properties && [h("h3", null, "Body"), properties(sent, true)],
    Object.entries(responses).filter(([status]) => status.startsWith("2")).map(([status, body]) =>
      [h("h3", null, `Answer: ${status} ${body.description ?? ""}`), schemaOf(body).properties && properties(schemaOf(body))]));
}
