// The world map. The list beside it gives the same figures to keyboards and screen readers.
import { fill, h, svg } from "../../lib/dom.js";
import { flag, nameOf, number } from "../../lib/format.js";

/** @typedef {{width: number, height: number, shapes: Record<string, string>, points: Record<string, number[]>}} World */

/** @returns {Promise<World>} */
export function loadWorld() {
  return fetch(new URL("../../world.json", import.meta.url)).then((response) => response.json()).catch(() => {
    throw new Error("The map could not be loaded. Reload the page to try again.");
  });
}

/**
 * @param {World} world
 * @param {Map<string, number>} counts by country code
 * @param {(country: string) => unknown} choose
 */
export function worldMap({ width, height, shapes, points }, counts, choose) {
  const highest = Math.max(1, ...[...counts].map(([code, count]) => (code ? count : 0)));
  const tip = h("div", { class: "tip", hidden: true });

  /** @param {string} code */
  function country(code) {
    const count = counts.get(code) ?? 0;
    /** @param {PointerEvent} event */
    const onpointermove = (event) => {
      const box = map.getBoundingClientRect();
      fill(tip, h("div", null, h("span", null, `${flag(code)} ${nameOf("region", code)}`), h("strong", null, number(count))));
      tip.style.setProperty("--x", `${(100 * (event.clientX - box.left)) / box.width}%`);
      tip.style.top = `${event.clientY - box.top + 20}px`;
      tip.hidden = false;
    };
    // The square root keeps smaller countries visible beside one that has most of the clicks.
    const lit = count > 0 && { "class": "lit", "--share": `${Math.round(18 + 82 * Math.sqrt(count / highest))}%`, "onclick": () => choose(code) };
    return { "data-country": code, onpointermove, "onpointerleave": () => { tip.hidden = true; }, ...lit };
  }

  const map = h("div", "map", svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "World map of clicks by country" },
    Object.entries(shapes).map(([code, d]) => svg("path", { d, ...country(code) })),
    Object.entries(points).map(([code, [cx, cy]]) => Boolean(counts.get(code)) && svg("circle", { cx, cy, r: 5, ...country(code) }))), tip);
  return map;
}

export function mapCredit() {
  /** @type {(text: string, href: string) => HTMLElement} */
  const source = (text, href) => h("a", { href, target: "_blank", rel: "noreferrer" }, text);
  return h("p", "credit", source("IP geolocation by DB-IP", "https://db-ip.com"), " · Map from ", source("Natural Earth", "https://www.naturalearthdata.com"));
}
