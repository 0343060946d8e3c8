// Knows whether the page holds work that leaving it would lose.

/** @type {WeakMap<Element, () => boolean>} */
const checks = new WeakMap();

/**
 * Makes every way off the screen ask first, while the element is on the page and `isEdited` says so. `form` does this
 * for every form; a second call replaces its check.
 * @param {HTMLElement} element
 * @param {() => boolean} isEdited
 */
export function watchEdits(element, isEdited) {
  element.toggleAttribute("data-watched", true);
  checks.set(element, isEdited);
}

export function hasUnsavedWork() {
  return [...document.querySelectorAll("[data-watched]")].some((element) => checks.get(element)?.());
}
