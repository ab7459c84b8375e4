// Answers from `tse serve`.

/** @import { Source } from "./source.js" */

import { Tally } from "../../web/tally.js";
import { NAMED_ORIGINS } from "./generated.js";

const REQUEST_TIMEOUT_MS = 30000;
/** @type {Record<number, string>} */
const ERROR_NAMES = { 400: "QueryError", 414: "QueryError", 401: "SignInError" };

/**
 * @param {URL} home
 * @returns {Source}
 */
export function serverSource(home) {
  const credentials = NAMED_ORIGINS.includes(location.origin) ? "include" : "same-origin";

  /**
   * @param {string} route
   * @param {string[][]} parameters
   */
  function address(route, parameters) {
    return new URL(`${route}?${new URLSearchParams(parameters)}`, home).href;
  }

  /** @param {string} link */
  function fileAddress(link) {
    const [url, section] = link.split("#");
    return address("file", [["url", url]]) + (section ? `#${section}` : "");
  }

  /** @param {string} url */
  async function ask(url) {
    const reply = await fetch(url, { credentials, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
    if (reply.ok) return reply.json();
    const refusal = await reply.json().catch(() => ({})); // A proxy's is not JSON.
    throw Object.assign(new Error(refusal.error), { name: ERROR_NAMES[reply.status] });
  }

  return {
    home,
    mostInFlight: 3,
    patienceMs: 6000,
    tally: new Tally(home, credentials),
    start: (lang, from) => ask(address("start", Object.entries({ lang, from }))),
    find: (search, lang) => ask(address("results", [...search.parameters, ["lang", lang]])),
    // The server hands over a file that has no address of its own.
    href: (link) => (/^(https?|gemini):\/\//.test(link) ? link : fileAddress(link)),
    serverHref: (url, rank) => address("open", Object.entries({ url, rank: String(rank) })),
  };
}
