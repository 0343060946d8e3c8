// The three-way merge of two people's edits. It works on plain JSON values and touches neither the page nor the API.
// Values are compared by their JSON text, so all three sides must list an object's keys in the same order.

/**
 * Something that both sides changed, in different ways. A value is undefined where that side removed it. The path is
 * `title`, `utm.source`, `rules[0]` (counted in the base) or `rules.order`.
 * @typedef {{path: string, mine: unknown, theirs: unknown}} Conflict
 */
/** @typedef {<V>(path: string, base: V, mine: V, theirs: V) => V} Decide */

/**
 * Combines two edits of `base`: objects field by field, and lists item by item. An item is taken whole, since half of
 * one rule and half of another would be a rule that nobody wrote.
 * @template {Record<string, any>} T
 * @param {T} base
 * @param {T} mine
 * @param {T} theirs
 * @param {Record<string, string>} [choices] "mine" or "theirs" by a conflict's path; mine by default
 * @returns {{merged: T, conflicts: Conflict[]}}
 */
export function merge(base, mine, theirs, choices = {}) {
  /** @type {Conflict[]} */
  const conflicts = [];

  /** @type {Decide} */
  const decide = (path, before, my, their) => {
    if (equal(my, before)) return their;
    if (equal(their, before) || equal(my, their)) return my;
    conflicts.push({ path, mine: my, theirs: their });
    return choices[path] === "theirs" ? their : my;
  };

  /** @type {(path: string, before: any, my: any, their: any) => any} */
  const combine = (path, before, my, their) => {
    const sides = [before, my, their];
    if (sides.every(Array.isArray)) return mergeList(path, before, my, their, decide);
    if (!sides.every(isObject)) return decide(path, before, my, their);
    return Object.fromEntries(Object.keys({ ...before, ...my, ...their }).map((key) =>
      [key, combine(path ? `${path}.${key}` : key, before[key], my[key], their[key])]));
  };

  return { merged: combine("", base, mine, theirs), conflicts };
}

/**
 * The JSON merge patch (RFC 7396) from one object to another with the same keys.
 * @param {Record<string, any>} before
 * @param {Record<string, any>} after
 * @returns {Record<string, unknown>}
 */
export function mergePatch(before, after) {
  return Object.fromEntries(Object.entries(after)
    .filter(([name, value]) => !equal(value, before[name]))
    .map(([name, value]) => [name, isObject(value) ? mergePatch(before[name], value) : value ?? null]));
}

/** @type {(a: unknown, b: unknown) => boolean} */
export const equal = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {any} value */
const isObject = (value) => value?.constructor === Object;

/**
 * @template T
 * @param {string} path
 * @param {T[]} base
 * @param {T[]} mine
 * @param {T[]} theirs
 * @param {Decide} decide
 */
function mergeList(path, base, mine, theirs, decide) {
  if (equal(mine, base)) return theirs;
  if (equal(theirs, base)) return mine;
  const { myIds, theirIds } = identify(base, mine, theirs);
  /** @param {number} id */
  const versions = (id) => /** @type {const} */ ([base[id], mine[myIds.indexOf(id)], theirs[theirIds.indexOf(id)]]);

  // The side that moved items sets the order. Strings, such as tags, have no order that matters.
  const kept = [...base.keys()].filter((id) => myIds.includes(id) && theirIds.includes(id));
  /** @param {number[]} ids */
  const orderOf = (ids) => ids.filter((id) => kept.includes(id)).map((id) => base[id]);
  const theirOrder = orderOf(theirIds);
  const order = isObject(base[0]) ? decide(`${path}.order`, orderOf(kept), orderOf(myIds), theirOrder) : theirOrder;
  const ids = equal(order, theirOrder) ? weave(theirIds, myIds) : weave(myIds, theirIds);

  return ids.flatMap((id) => {
    const [before, my, their] = versions(id);
    return (id < base.length ? decide(`${path}[${id}]`, before, my, their) : their ?? my) ?? [];
  });
}

/**
 * Numbers the items of both sides. One that comes from the base has its index there. An added one has a higher number,
 * which both sides share if they added the same.
 * @template T
 * @param {T[]} base
 * @param {T[]} mine
 * @param {T[]} theirs
 */
function identify(base, mine, theirs) {
  const theirIds = trace(base, theirs).map((id, index) => id ?? base.length + index);
  const unshared = new Set(theirIds.filter((id) => id >= base.length));
  const myIds = trace(base, mine).map((id, index) => {
    if (id !== undefined) return id;
    const twin = [...unshared].find((other) => isSameAddition(mine[index], theirs[other - base.length]));
    if (twin === undefined) return base.length + theirs.length + index;
    unshared.delete(twin);
    return twin;
  });
  return { myIds, theirIds };
}

/** The server names an item that has no name. @type {(my: any, their: any) => boolean} */
const isSameAddition = (my, their) => equal(my, isObject(my) && !my.name ? { ...their, name: my.name } : their);

/**
 * Rules and variants have no ids, so an edited one is known by what it has kept. These are the signs, surest first.
 * @type {((item: any) => unknown)[]}
 */
const signs = [
  (item) => item,
  (item) => isObject(item) && { ...item, name: "" },
  (item) => item.name,
  (item) => item.url,
  (item) => isObject(item) && { ...item, name: "", url: "" },
];

/**
 * For each item, the index of the one in the base that it comes from, or undefined if it is new.
 * @template T
 * @param {T[]} base
 * @param {T[]} items
 */
function trace(base, items) {
  /** @type {(number | undefined)[]} */
  const origins = items.map(() => undefined);
  for (const sign of signs) {
    const known = base.map((item) => JSON.stringify(sign(item)));
    items.forEach((item, index) => {
      const wanted = origins[index] === undefined && sign(item) && JSON.stringify(sign(item));
      const origin = wanted ? known.findIndex((text, id) => text === wanted && !origins.includes(id)) : -1;
      if (origin >= 0) origins[index] = origin;
    });
  }
  return origins;
}

/**
 * Adds the ids that only `other` has, each before the id that follows it there, or else at the end.
 * @param {number[]} leading
 * @param {number[]} other
 */
function weave(leading, other) {
  const ids = [...leading];
  let place = ids.length;
  for (const id of other.toReversed()) {
    if (ids.includes(id)) place = ids.indexOf(id);
    else ids.splice(place, 0, id);
  }
  return ids;
}
