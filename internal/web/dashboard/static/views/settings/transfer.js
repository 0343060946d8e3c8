// Import, always by way of a dry run, and export.
import { lines, Problem, request } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { number, plural, sentence, timeZone } from "../../lib/format.js";
import { can } from "../../lib/session.js";
import { watchEdits } from "../../lib/unsaved.js";
import { badge, button, pageHead, table } from "../../ui/controls.js";
import { downloadButton } from "../../ui/download.js";
import { field, select } from "../../ui/form.js";
import { hops, icon } from "../../ui/icons.js";
import { failure, loadedRegion, pager } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { loadDomains } from "../links/catalog.js";
import { setting } from "./parts.js";

/** @import {Visit} from "../../lib/router.js" */

/** The API names its own parameter, for which this page has a control. */
const dateOrderHint = /set date_order .*/, dateAdvice = "choose above what a date like 01/02/2024 is";

/** @param {Visit} visit */
export default function transfer({ signal }) {
  /** @type {(label: string, format: string) => HTMLElement} */
  const download = (label, format) => downloadButton(label, "/exports", () => ({ format }));
  return [
    pageHead("Import and export", "Bring your links with you, and take them away whenever you like."),
    can("editor") && loadedRegion(signal, async () => importer(await loadDomains(signal), signal), "stack").element,
    setting("Export links", "CSV opens in any spreadsheet. NDJSON is the full copy, which another Hoplog can import.",
      h("div", "form-actions", download("CSV", "csv"), can("owner") && download("NDJSON", "ndjson"))),
  ];
}

/**
 * @param {string[]} domains
 * @param {AbortSignal} leaving
 */
function importer(domains, leaving) {
  /** @type {File | undefined} */
  let file;
  let running = new AbortController();
  const outcome = h("section", { class: "card", "aria-live": "polite", hidden: true });
  const chooser = h("input", { type: "file", class: "unseen", onchange: ({ target }) => choose(target.files[0]) });
  const options = h("fieldset", { class: "fields", onchange: () => send(true) },
    field("Domain for the links", select("domain", domains.map((host) => [host, host])), "Rows on one of your domains stay on it."),
    field("A date like 01/02/2024 is",
      select("date_order", [["", "As its other dates show"], ["dmy", "1 February"], ["mdy", "January 2"]])),
    field("Times without a zone are in", select("tz", [...new Set(["UTC", timeZone])].map((zone) => [zone, zone]))));

  watchEdits(options, () => options.disabled); // leaving the page stops an import

  /** @param {File | undefined} chosen */
  function choose(chosen) {
    chooser.value = "";
    if (options.disabled) return toast("Choose the next file when this import has finished.", { failed: true });
    file = chosen ?? file;
    send(true);
  }

  /** @param {boolean} dryRun */
  async function send(dryRun) {
    if (!file) return;
    running.abort();
    const mine = running = new AbortController();
    const bar = h("progress", { max: 100, "aria-label": "Progress" }), text = h("p", { class: "muted", "aria-live": "off" }, "Uploading…");
    outcome.hidden = false;
    options.disabled = !dryRun;
    fill(outcome, h("div", "stack inset", h("h2", null, `${dryRun ? "Checking" : "Importing"} ${file.name}`), bar, text,
      !dryRun && h("p", "hint", "Leaving this page stops the import. Sending the file again continues it, with no duplicates.")));
    const query = { dry_run: dryRun, ...Object.fromEntries([...options.querySelectorAll("select")].map(({ name, value }) => [name, value])) };
    const content = await upload(file, query, AbortSignal.any([leaving, mine.signal]), ({ percent, rows }) => {
      bar.value = percent;
      text.textContent = `${plural(rows, "row")} read`;
    }).then((report) => drawReport(report, file?.name ?? "", () => send(false)), (error) => failure(error, () => send(dryRun)));
    if (mine.signal.aborted) return;
    options.disabled = false;
    fill(outcome, content);
    outcome.scrollIntoView({ block: "nearest" });
  }

  /** @param {DragEvent} event */
  const ondrop = (event) => {
    event.preventDefault();
    choose(event.dataTransfer?.files[0]);
  };
  return [
    h("section", "card padded stack",
      h("label", { class: "drop", ondrop, ondragover: (event) => event.preventDefault() }, chooser, hops("upload"),
        h("strong", null, "Choose a file to import, or drop it here"),
        h("span", "muted", "An export from Bitly, Dub, Shlink, YOURLS, Kutt, Rebrandly or Short.io, or your own CSV or Excel list. You see what will happen before anything is saved.")),
      options),
    outcome,
  ];
}

/**
 * @param {File} body
 * @param {Record<string, string | boolean>} query
 * @param {AbortSignal} signal
 * @param {(progress: {percent: number, rows: number}) => void} onProgress
 * @returns {Promise<API.ImportReport>}
 */
async function upload(body, query, signal, onProgress) {
  for await (const line of lines(await request("POST", "/imports", { body, query, signal, headers: { Accept: "application/x-ndjson" } }))) {
    const { progress, report, error } = JSON.parse(line);
    if (error) throw new Problem(error);
    if (report) return report;
    onProgress(progress);
  }
  throw new Problem({ detail: "The connection was lost. It is safe to send the file again." });
}

/**
 * @param {API.ImportReport} report
 * @param {string} name the file's
 * @param {() => unknown} confirm
 */
function drawReport({ dry_run, created, existing, rejected, columns, notes, rejections }, name, confirm) {
  /** @type {(label: string, value: number) => HTMLElement} */
  const figure = (label, value) => h("div", null, h("dt", null, label), h("dd", null, number(value)));
  return [
    h("div", "stack inset",
      h("div", "row wrap", h("h2", null, dry_run ? `Checked ${name}` : `Imported ${name}`), dry_run ? badge("Nothing saved yet", "warn") : badge("Done", "good"),
        dry_run ? created > 0 && button(`Import ${plural(created, "link")}`, { kind: "primary push", run: confirm }) : button("See your links", { kind: "primary push", href: "/app/links" })),
      h("dl", "tally", figure(dry_run ? "New links" : "Links created", created), figure("Already here", existing), figure("Rows rejected", rejected)),
      columns.length > 0 && h("div", "row wrap", columns.map((column) => (column.field ? badge(`${column.name} → ${column.field}`, "good") : badge(`${column.name}: not used`)))),
      notes.map(({ message, rows, line }) => h("p", "notice", icon("alert"), sentence(message), line && ` (${plural(rows, "row")}, first on line ${line})`))),
    rejections.length > 0 && rejectedRows(rejections),
  ];
}

/** @param {API.ImportReport["rejections"]} rejections */
function rejectedRows(rejections) {
  const step = 200;
  /** @param {number} from */
  const part = (from) => table(["Row", "Why it was rejected"], rejections.slice(from, from + step).map(({ line, place, message }) =>
    [h("span", null, `Line ${number(line)}`, place && h("small", null, place)),
      message.replace(dateOrderHint, dateAdvice)]));
  /** @param {number} from */
  const after = (from) => (from + step < rejections.length ? String(from + step) : undefined);
  const list = part(0);
  return h("div", null, list, pager(after(0), async (cursor) => {
    list.tBodies[0].append(...part(Number(cursor)).tBodies[0].rows);
    return after(Number(cursor));
  }));
}
