// Where a report's figures come from, and which ones are on screen.
import { api, Problem } from "../../lib/api.js";
import { bare } from "../../lib/format.js";
import { dimensions } from "./dimensions.js";
import { readView } from "./query.js";

/** @typedef {Record<string, string | number | boolean>} Extra parameters beyond those of the view */

export class Source {
  /** What the report shows. Every part and the export read it here, so they agree, also across midnight. */
  view = readView();

  /** Short URLs by link id, as breakdowns reveal them. @type {Map<string, string>} */
  linkNames = new Map();

  /** Hears of every request that fails. @type {(error: unknown) => void} */
  onFailure = () => {};

  /** @param {API.SharedReport} [share] the shared report, if the reader is not a member */
  constructor(share) {
    this.share = share;
  }

  /** Whether the report can be sliced by a dimension now. @param {string} by */
  offers(by) {
    if (by === "bot") return this.view.traffic !== "people";
    if (by === "event") return !this.share || this.share.conversions;
    return !this.share || (by !== "tag" && by !== "domain");
  }

  /** Whether the report is about a single link. */
  get oneLink() {
    return this.view.oneLink || this.share?.scope === "link";
  }

  /**
   * @param {string} path below that of the totals
   * @param {URLSearchParams} query
   * @param {AbortSignal} signal
   */
  read(path, query, signal) {
    return api("GET", `${this.share ? "/shared" : ""}/stats${path}`, { query, signal }).catch((error) => {
      if (!signal.aborted) this.onFailure(error);
      // Only an address that was edited or cut short has a filter that the API refuses.
      const filter = error instanceof Problem && error.status === 422 && dimensions[error.field];
      throw filter ? new Error(`The filter “${filter.label}” is not valid. Remove it above.`) : error;
    });
  }

  /**
   * @param {Extra} extra `by`, and whatever else the breakdown takes
   * @param {AbortSignal} signal
   * @returns {Promise<API.Breakdown>}
   */
  async breakdown(extra, signal) {
    /** @type {API.Breakdown} */
    const found = await this.read("/breakdown", this.view.query(extra), signal);
    for (const { link, value } of found.items) if (link) this.linkNames.set(value, linkName(link));
    return found;
  }

  /**
   * Finds out what a link is called. It asks for the link's row over all time, so that the reader of a shared report
   * learns no name that the report would not show.
   * @param {string} id
   * @param {AbortSignal} signal
   */
  async nameLink(id, signal) {
    const query = new URLSearchParams({ by: "link", link: id, from: "1970-01-01", traffic: "all" });
    /** @type {API.Breakdown} */
    const { items: [row] } = await this.read("/breakdown", query, signal);
    this.linkNames.set(id, row?.link ? linkName(row.link) : "without clicks");
  }
}

/** A link that was deleted at once may have left no short URL behind. @param {{short_url: string}} link */
export function linkName({ short_url }) {
  return bare(short_url) || "A link";
}
