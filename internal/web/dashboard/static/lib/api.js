// The one way to the JSON API.
import { inWorkspace, tab } from "./tab.js";

/** @typedef {Record<string, string | number | boolean | undefined> | URLSearchParams} Query */
/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {unknown} [body] a Blob is sent as it is, anything else as JSON
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {boolean} [askToSignIn] false makes an ended session fail the request, instead of holding it
 */

/** A refusal by the API, or a failure to reach it, in words fit to show. */
export class Problem extends Error {
  /** @param {Partial<API.Problem>} document */
  constructor({ status = 0, detail, field = "" }) {
    super(detail || `The server answered with status ${status}. Try again in a moment.`);
    this.status = status;
    this.field = field;
  }
}

/**
 * For `catch`: turns some refusals into undefined, and passes on every other error.
 * @param {...number} statuses
 */
export function unless(...statuses) {
  return (/** @type {unknown} */ error) => {
    if (error instanceof Problem && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

/**
 * For `catch`: words a failure of the network for the user, and passes on an abort.
 * @param {Error} error
 * @returns {never}
 */
function unreachable(error) {
  if (error.name === "AbortError") throw error;
  throw new Problem({ detail: "Hoplog cannot be reached. Check your connection and try again." });
}

/** Headers for every request: a share link's token. */
export const sharedHeaders = new Headers();

/**
 * The address of something in this tab's workspace.
 * @param {string} path below /api/v1
 * @param {Query} [query] empty values in a plain object are left out
 */
export function apiURL(path, query = {}) {
  const search = query instanceof URLSearchParams ? query : new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value === undefined || value === "" ? [] : [[name, String(value)]])));
  return inWorkspace(`/api/v1${path}?${search}`);
}

/** Counts the times that the user has signed in again, to tell a refusal that arrives late from a new one. */
let signIns = 0;
addEventListener("signedin", () => signIns++);

/**
 * Sends a request and returns the response if it succeeded. If the session has ended, the request waits until the
 * tab's user has signed in again, and is then sent once more. That is safe: the server did nothing the first time.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<Response>}
 */
export async function request(method, path, options = {}) {
  const { query, body, headers, signal, askToSignIn = true } = options;
  const signInsBefore = signIns;
  const json = body !== undefined && !(body instanceof Blob);
  const response = await fetch(apiURL(path, query), {
    method,
    signal,
    headers: {
      ...Object.fromEntries(sharedHeaders),
      ...(tab.user && { "Hoplog-User": tab.user }),
      ...(json && { "Content-Type": "application/json" }),
      ...headers,
    },
    body: json ? JSON.stringify(body) : body,
  }).catch(unreachable);
  if (response.ok) return response;
  const problem = new Problem({ ...await response.json().catch(() => ({})), status: response.status });
  if (problem.status === 403) dispatchEvent(new Event("forbidden"));
  if (problem.status !== 401 || !tab.user || !askToSignIn) throw problem;
  if (signIns === signInsBefore) {
    await new Promise((resume) => {
      addEventListener("signedin", resume, { once: true });
      dispatchEvent(new CustomEvent("signedout", { detail: problem }));
    });
  }
  return request(method, path, options);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>} the answer's JSON; callers state its type
 */
export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? undefined : response.json().catch(unreachable);
}

/**
 * Yields a streamed answer line by line.
 * @param {Response} response
 */
export async function* lines(response) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  const read = () => reader.read().catch(unreachable);
  for (let part = await read(); !part.done; part = await read()) {
    const [first, ...others] = part.value.split("\n");
    const complete = [rest + first, ...others];
    rest = complete.pop() ?? "";
    yield* complete.filter(Boolean);
  }
}
