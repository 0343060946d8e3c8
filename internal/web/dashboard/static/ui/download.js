// Saves files from the API. A plain link cannot do it: the page would not hear of a refusal or of a file cut short.
import { Problem, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button } from "./controls.js";
import { formDialog } from "./dialog.js";
import { messageOf, toast } from "./toast.js";

/** @import {Query} from "../lib/api.js" */
/** @import {ButtonOptions} from "./controls.js" */

/** How long a download may take, in milliseconds, before the user is told that it is under way. */
const quietTime = 1500;

/**
 * A button that saves a file under the name that the API gives it, and says why if it cannot.
 * @param {string} label
 * @param {string} path below /api/v1
 * @param {() => Query} query called at each press
 * @param {ButtonOptions} [options]
 */
export function downloadButton(label, path, query, options) {
  const run = () => {
    const asked = query();
    return save(path, asked).catch((error) => {
      formDialog({ title: "The download failed", action: "Try again", send: () => save(path, asked) },
        h("p", { class: "muted", role: "alert" }, messageOf(error)));
    });
  };
  return button(label, { icon: "download", ...options, run });
}

/**
 * @param {string} path
 * @param {Query} query
 */
async function save(path, query) {
  const response = await request("GET", path, { query });
  const running = new AbortController();
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: running.signal });
  const notice = setTimeout(() => toast("Downloading. Keep this tab open until the file is saved."), quietTime);
  const file = await response.blob().catch(() => undefined);
  clearTimeout(notice);
  running.abort();
  if (!file) throw new Problem({ detail: "The file was cut short, so it was not saved." });

  const href = URL.createObjectURL(file);
  h("a", { href, download: fileName(response) ?? path.split("/").at(-1) }).click();
  // The browser reads the file after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Reads the two forms in which the API gives a name: plain, and percent-encoded. @param {Response} response */
function fileName({ headers }) {
  const [, encoded, name] = /filename(\*=utf-8''|=)"?([^";]+)/.exec(headers.get("Content-Disposition") ?? "") ?? [];
  return encoded === "=" ? name : name && decodeURIComponent(name);
}
