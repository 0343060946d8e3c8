// The example request of an operation in the API reference.

/** @import {Operation, Schema} from "./reference.js" */
/** @typedef {(schema?: Schema) => Schema} Resolve follows a schema's reference */

/**
 * A command that sends the least that an operation needs.
 * @param {string} method
 * @param {string} path
 * @param {Operation} operation
 * @param {Resolve} resolve
 */
export function curlExample(method, path, { "x-role": role, security, parameters = [], requestBody }, resolve) {
  /** @param {string} place */
  const needed = (place) => parameters.filter((parameter) => parameter.required && parameter.in === place)
    .map(({ name, schema }) => [name, String(valueOf(name, schema, resolve))]);
  const query = new URLSearchParams(needed("query"));
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => placeholder(name));
  const address = location.origin + filled + (query.size ? `?${query}` : "");
  const body = resolve(Object.values(requestBody?.content ?? {})[0]?.schema);
  return [
    `curl${method === "GET" ? "" : ` -X ${method}`} '${address}'`,
    role === "signed-in" ? "-b cookies.txt" : security && '-H "Authorization: Bearer $KEY"',
    role === "public" && path.endsWith("/session") && "-c cookies.txt",
    ...needed("header").map(([name, value]) => `-H '${name}: ${value}'`),
    requestBody && (body.properties ? `--json '${JSON.stringify(valueOf("", body, resolve))}'` : "--data-binary @FILE"),
  ].filter(Boolean).join(" \\\n  ");
}

/**
 * An object gets its required fields. If it requires none, it gets the first that has an example, or else its first.
 * @param {string} name
 * @param {Schema} reference
 * @param {Resolve} resolve
 * @returns {unknown}
 */
function valueOf(name, reference, resolve) {
  const schema = resolve(reference), given = schema.examples?.[0] ?? schema.enum?.[0] ?? schema.default;
  if (given !== undefined) return given;
  if (schema.items) return [valueOf(name, schema.items, resolve)];
  if (!schema.properties) return [schema.type].flat().includes("boolean") || placeholder(name);
  const fields = Object.entries(schema.properties);
  const chosen = schema.required?.length
    ? fields.filter(([field]) => schema.required?.includes(field))
    : [fields.find(([, child]) => child.examples) ?? fields[0]];
  return Object.fromEntries(chosen.map(([field, child]) => [field, valueOf(field, child, resolve)]));
}

/** @param {string} name */
function placeholder(name) {
  return name.toUpperCase().replaceAll("-", "_");
}
