// Runs in every page that the tests open. Each function throws until what it looks for is there.
{
  /** An open dialog or menu hides the rest of the page from a person, and so from these functions. */
  const scope = () => document.querySelector(".menu:popover-open") ?? [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;

  /**
   * The last visible element whose label, or the first line of whose text, is the name.
   * @param {string} selector
   * @param {string} name
   */
  const named = (selector, name) => {
    const found = [.../** @type {NodeListOf<HTMLElement>} */ (scope().querySelectorAll(selector))].findLast((element) =>
      element.checkVisibility() && (element.ariaLabel ?? element.innerText.trim().split("\n")[0]) === name);
    if (!found) throw new Error(`nothing has that name among: ${/** @type {HTMLElement} */ (scope()).innerText.slice(0, 1500)}`);
    return found;
  };

  /** @param {string} label */
  const control = (label) => {
    const found = named("label, input", label);
    return /** @type {HTMLInputElement} */ (found instanceof HTMLLabelElement ? found.control : found);
  };

  /** Behind the dialog that asks to sign in again, requests wait for as long as it is open. */
  const isSettled = () => Boolean(document.querySelector("main")) &&
    !(document.querySelector("dialog.sign-in") ?? document).querySelector("[aria-busy=true], .skeleton");

  /** When the page first had all of its content, in milliseconds since the navigation began. */
  let completeAt = 0;
  new MutationObserver((_, observer) => {
    if (!isSettled()) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => { completeAt = performance.now(); }));
  }).observe(document, { subtree: true, childList: true, attributes: true });

  const probe = {
    settled() {
      if (!completeAt || !isSettled()) throw new Error("the page is still loading");
      return completeAt;
    },

    /** Where to click. @param {string} name */
    async aim(name) {
      probe.settled();
      const element = named("a, button, summary, label, input", name);
      element.scrollIntoView({ block: "nearest" });
      await new Promise(requestAnimationFrame);
      const { x, y, width, height } = element.getBoundingClientRect(), centre = [x + width / 2, y + height / 2];
      if (!element.contains(document.elementFromPoint(centre[0], centre[1]))) throw new Error("something covers it");
      return centre;
    },

    /** @param {string} label */
    select(label) {
      probe.settled();
      const input = control(label);
      input.focus();
      input.select();
      if (document.activeElement !== input) throw new Error("it does not take the focus");
      return true;
    },

    /** @param {string} label */
    input(label) {
      const input = control(label);
      return { value: input.value, invalid: input.ariaInvalid === "true", focused: document.activeElement === input, disabled: input.matches(":disabled") };
    },

    /**
     * @param {string} selector
     * @param {string} text
     * @param {boolean} wanted
     */
    shows(selector, text, wanted) {
      probe.settled();
      const shown = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))].map(({ innerText }) => innerText.replace(/\s+/g, " ")).join(" | ");
      if (shown.includes(text) !== wanted) throw new Error(`it shows: ${shown.slice(0, 1500)}`);
      return true;
    },

    /** Needs axe-core in the page. */
    async audit() {
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await Reflect.get(window, "axe").run({ resultTypes: ["violations"], preload: false });
      const findings = violations.filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id} at ${nodes[0].html}: ${nodes[0].failureSummary}`);
      const wide = [document.documentElement, ...document.querySelectorAll("dialog")].filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);
      return [...findings, ...wide.map(({ localName }) => `the ${localName} scrolls sideways`)];
    },

    /** The short words in tables that are broken across lines. */
    brokenWords() {
      probe.settled();
      return [...document.querySelectorAll("td, td *")].flatMap(({ childNodes }) => [...childNodes])
        .flatMap((node) => (node instanceof Text && node.length <= 40
          ? [...node.data.matchAll(/\b[a-z]{2,10}\b/gi)] : [])
          .filter(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            return range.getClientRects().length > 1 && !/[@.]/.test(node.textContent ?? "");
          })
          .map(([word]) => word));
    },

    cost() {
      const failure = document.querySelector(".failure");
      if (failure) throw new Error(`a part of the page failed: ${failure.textContent}`);
      const transfers = /** @type {PerformanceResourceTiming[]} */ ([...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]);
      return { Milliseconds: completeAt, Bytes: transfers.reduce((sum, { transferSize }) => sum + transferSize, 0) };
    },
  };
  Object.assign(window, { probe });
}
