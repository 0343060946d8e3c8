// Writes to a link that are safe to try again when the answer was lost on the way.
import { Problem, request, unless } from "../../lib/api.js";

/** @import {Options} from "../../lib/api.js" */

/** The answers to a repeat which prove that the write has not been done. A 401 or a 429 proves nothing. */
const refusals = [400, 404, 409, 412, 413, 422];

/**
 * Each write carries an idempotency key. One that gets no answer may or may not have been done, so it is remembered,
 * and `repeat` finds out by sending it again with the same key.
 * @template Note what the caller wants to remember with a write
 */
export function writer() {
  /** @type {{note: Note, send: () => Promise<{link: API.Link, status: number}>} | undefined} */
  let unanswered;

  return {
    /** The note of the write that got no answer, if any. */
    unanswered: () => unanswered?.note,

    /**
     * @param {string} method
     * @param {string} path
     * @param {Options} options
     * @param {Note} note
     */
    async write(method, path, options, note) {
      // crypto.randomUUID is missing over plain HTTP.
      const headers = { ...options.headers, "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
      const send = async () => {
        const response = await request(method, path, { ...options, headers });
        const link = await response.json().catch(() => {
          throw new Problem({ detail: "Hoplog’s answer was cut short. Try again." });
        });
        return { link, status: response.status };
      };
      unanswered = undefined;
      return send().catch((error) => {
        if (!(error.status >= 400 && error.status < 500)) unanswered = { note, send };
        throw error;
      });
    },

    /** The link as it is now if the unanswered write is done, or undefined if that write is refused. */
    async repeat() {
      const answer = await unanswered?.send().catch(unless(...refusals));
      if (!answer) unanswered = undefined;
      return answer?.link;
    },

    /** Call it once the outcome of `repeat` has been dealt with. */
    forget() {
      unanswered = undefined;
    },
  };
}
