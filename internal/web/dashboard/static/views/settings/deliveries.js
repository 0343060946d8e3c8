// A webhook's delivery log.
import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { fromNow, number, sentence, time } from "../../lib/format.js";
import { badge, iconButton, segments } from "../../ui/controls.js";
import { formDialog } from "../../ui/dialog.js";
import { loadedRegion } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { pagedTable } from "./parts.js";

const headings = ["Event", "State", "Answer", "Tries", ""];
/** @type {[status: string, label: string][]} */
const filters = [["", "All"], ["pending", "Pending"], ["failing", "Failed"], ["delivered", "Delivered"]];

/**
 * @param {string} hook the webhook's path in the API
 * @param {AbortSignal} leaving
 */
export function deliveryLog(hook, leaving) {
  const path = `${hook}/deliveries`;
  let status = "", paged = false;

  const log = loadedRegion(leaving, (signal) => pagedTable((cursor) => {
    paged = Boolean(cursor);
    return api("GET", path, { query: { status, cursor, limit: 25 }, signal });
  }, { headings, row, none: h("p", "none", status ? "There are no such deliveries." : "Nothing has been sent yet.") }));

  /** @param {API.Delivery} delivery */
  function row(delivery) {
    const run = () => inspect(`${path}/${delivery.id}`, log.load);
    return [
      h("div", null, h("code", "whole", delivery.event), h("small", null, time(delivery.created_at))),
      state(delivery), answer(delivery), number(delivery.attempts),
      iconButton("open", `Details of ${delivery.event}`, { "data-key": delivery.id, run }),
    ];
  }

  const choice = h("div");
  const drawChoice = () => fill(choice, segments("Show", filters, status, (value) => {
    status = value;
    drawChoice();
    log.load();
  }));
  drawChoice();
  return {
    region: log,
    /** Whether further pages are open, which loading the log again would take away. */
    isPaged: () => paged,
    element: h("section", "card", h("div", "card-head", h("h2", null, "Deliveries"), choice), log.element),
  };
}

/** @param {API.Delivery} delivery */
function state({ status, error }) {
  if (status === "pending") return error ? badge("Failing", "bad") : badge("Pending", "warn");
  return status === "failed" ? badge("Failed", "bad") : badge("Delivered", "good");
}

/** @param {API.Delivery} delivery */
function answer({ response_status, error, duration_ms, next_attempt_at }) {
  const accepted = response_status ? `HTTP ${response_status} in ${number(duration_ms ?? 0)} ms` : "Not tried yet";
  const later = next_attempt_at && Date.parse(next_attempt_at) > Date.now() + 10_000;
  return h("div", null, error ? sentence(error) : accepted,
    later && h("small", null, `Due again ${fromNow(next_attempt_at)}`));
}

/**
 * @param {string} path
 * @param {() => unknown} done
 */
async function inspect(path, done) {
  /** @type {API.Delivery & {payload: unknown}} */
  const delivery = await api("GET", path);
  // A form, so that a refusal shows inside the dialog.
  const dialog = formDialog({
    title: delivery.event, action: "Send again",
    send: async () => {
      await api("POST", `${path}/retry`);
      toast("It will be sent again now");
      done();
    },
  }, h("div", "row roomy", state(delivery), answer(delivery)),
  h("pre", { class: "payload", tabindex: 0 }, JSON.stringify(delivery.payload, null, 2)));
  dialog.classList.add("wide");
}
