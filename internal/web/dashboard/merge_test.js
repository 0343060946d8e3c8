// Tests of the editor's three-way merge. scripts_test.go runs them.
import assert from "node:assert/strict";
import test from "node:test";
import { merge, mergePatch } from "./static/views/editor/merge.js";

/** @typedef {{name?: string, url: string, os: string}} Rule */
/** @typedef {{title: string, utm: Record<string, string>, tags: string[], rules: Rule[]}} Link */

/** @type {(name: string | undefined, url?: string, os?: string) => Rule} */
const rule = (name, url = `https://${name}.example/`, os = `for ${name}`) => ({ name, url, os });
const [a, b, c] = ["a", "b", "c"].map((name) => rule(name));

/** @type {(base: Rule[], mine: Rule[], theirs: Rule[], choices?: Record<string, string>) => [Rule[], string[]]} */
function mergeRules(base, mine, theirs, choices) {
  const { merged, conflicts } = merge({ rules: base }, { rules: mine }, { rules: theirs }, choices);
  return [merged.rules, conflicts.map(({ path }) => path)];
}

test("added rules keep their places, the saved one first", () => {
  assert.deepEqual(mergeRules([a], [a, b], [a, c]), [[a, c, b], []]);
  assert.deepEqual(mergeRules([a], [b, a], [a, c]), [[b, a, c], []]);
});

test("a rule that both added is kept once, with the name that the server gave it", () => {
  assert.deepEqual(mergeRules([], [{ ...a, name: undefined }], [a]), [[a], []]);
});

test("an edit follows a rule that the other moved", () => {
  const renamed = { ...a, name: "first" };
  assert.deepEqual(mergeRules([a, b], [renamed, b], [b, a]), [[b, renamed], []]);
});

test("editing what the other removed is a conflict", () => {
  const edited = rule("a", "https://new.example/");
  assert.deepEqual(mergeRules([a, b], [edited, b], [b]), [[edited, b], ["rules[0]"]]);
  assert.deepEqual(mergeRules([a, b], [edited, b], [b], { "rules[0]": "theirs" }), [[b], ["rules[0]"]]);
});

test("two different orders are a conflict", () => {
  assert.deepEqual(mergeRules([a, b, c], [b, a, c], [a, c, b]), [[b, a, c], ["rules.order"]]);
  assert.deepEqual(mergeRules([a, b, c], [b, a, c], [a, c, b], { "rules.order": "theirs" })[0], [a, c, b]);
});

test("a patch has only what changed, and null for what was cleared", () => {
  const before = { title: "old", tags: ["x"], utm: { source: "s", term: "t" } };
  const after = { title: undefined, tags: ["x"], utm: { source: "s", term: undefined } };
  assert.deepEqual(mergePatch(before, after), { title: null, utm: { term: null } });
});

/** A Lehmer generator of whole numbers below a limit. @param {number} seed */
function randomFrom(seed) {
  let state = (seed * 2654435761) % 2147483647;
  return (/** @type {number} */ limit) => (state = (state * 48271) % 2147483647) % limit;
}

/**
 * Makes a few random changes. Every value that it writes is new and says who wrote it.
 * @param {Link} base
 * @param {string} who
 * @param {(limit: number) => number} random
 */
function edit(base, who, random) {
  const link = structuredClone(base), { tags, rules } = link;
  /** @type {((text: string) => unknown)[]} */
  const changes = [
    (text) => (link.title = text),
    (text) => (link.utm[random(2) ? "source" : "medium"] = text),
    (text) => tags.push(text),
    () => tags.splice(random(tags.length + 1), 1),
    (text) => rules.splice(random(rules.length + 1), 0, rule(text)),
    () => rules.splice(random(rules.length + 1), 1),
    (text) => Object.assign(rules[random(rules.length + 1)] ?? {}, { url: text }),
    () => rules.unshift(...rules.splice(random(rules.length + 1), 1)),
  ];
  for (let step = random(6); step > 0; step--) changes[random(changes.length)](`${who}${step}`);
  return link;
}

/** A link as a map from each thing that can be edited to its value. @param {Link} link */
function facts({ title, utm, tags, rules }) {
  return new Map([
    ["title", title], ...Object.entries(utm),
    ...tags.map((tag) => /** @type {const} */ ([`tag ${tag}`, tag])),
    ...rules.map(({ name, url }) => /** @type {const} */ ([`rule ${name}`, url])),
  ]);
}

test("whatever two people do, no change is lost, doubled or made up without a conflict", () => {
  /** @type {Link} */
  const base = { title: "t", utm: { source: "s", medium: "m" }, tags: ["x", "y"], rules: [a, b, c] };
  let conflicted = 0;
  for (let seed = 1; seed <= 3000; seed++) {
    const random = randomFrom(seed), mine = edit(base, "bob", random), theirs = edit(base, "ann", random);
    const story = `seed ${seed}: ${JSON.stringify({ mine, theirs })}`;
    assert.deepEqual(merge(base, mine, base), { merged: mine, conflicts: [] }, story);
    assert.deepEqual(merge(base, base, theirs), { merged: theirs, conflicts: [] }, story);
    assert.deepEqual(merge(base, mine, mine), { merged: mine, conflicts: [] }, story);

    const [before, my, their] = [base, mine, theirs].map(facts);
    const keys = [...new Set([...before.keys(), ...my.keys(), ...their.keys()])];
    const disputed = keys.filter((key) => new Set([before, my, their].map((side) => side.get(key))).size === 3);
    const { conflicts } = merge(base, mine, theirs);
    assert.equal(conflicts.filter(({ path }) => path !== "rules.order").length, disputed.length, story);
    conflicted += Math.sign(conflicts.length);

    for (const [choice, winner, loser] of /** @type {const} */ ([["mine", my, their], ["theirs", their, my]])) {
      const { merged } = merge(base, mine, theirs, Object.fromEntries(conflicts.map(({ path }) => [path, choice])));
      const wanted = keys.map((key) => [key, (winner.get(key) === before.get(key) ? loser : winner).get(key)]);
      assert.deepEqual(facts(merged), new Map(/** @type {any} */ (wanted.filter(([, value]) => value))), story);
      assert.equal(facts(merged).size, 3 + merged.tags.length + merged.rules.length, story);

      // The rules that both kept are in the chosen side's order, unless only the other side moved them.
      /** @param {Link} link */
      const order = (link) =>
        link.rules.map(({ name }) => `rule ${name}`).filter((key) => my.has(key) && their.has(key));
      const [first, second] = (choice === "mine" ? [mine, theirs] : [theirs, mine]).map(order);
      assert.deepEqual(order(merged), String(first) === String(order(base)) ? second : first, story);
    }
  }
  assert.ok(conflicted > 300 && conflicted < 2700, `${conflicted} of the cases had a conflict`);
});
