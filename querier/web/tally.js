// Tells the server's statistics which searches a visitor settled on, and which hits they opened.

const SHORTEST_MENDED_WORD = 4;
const LETTERS_OF_A_TYPO = 2;

/**
 * @typedef {object} Search
 * @property {string} id By reporting again under this id, the page replaces the search.
 * @property {string} query
 * @property {string} filters
 * @property {"paused" | "entered" | "closed"} state Closed once a hit is opened or the field is cleared.
 * @property {string} previousId
 */

export class Tally {
  /** @type {Search} The search that was reported last. */
  search = { id: "", query: "", filters: "", state: "closed", previousId: "" };
  #server;
  #credentials;

  /**
   * @param {URL} server
   * @param {RequestCredentials} credentials
   */
  constructor(server, credentials) {
    this.#server = server;
    this.#credentials = credentials;
  }

  /**
   * @param {URLSearchParams} parameters Of the search as it is shown.
   * @param {boolean} isFinal True after Enter, and false after a mere pause in the typing.
   */
  settle(parameters, isFinal) {
    const last = this.search;
    const query = queryOf(parameters);
    if (!query || (!isFinal && isHalfDeleted(last.query, query))) return;
    const isUnchanged = query === last.query && filtersOf(parameters) === last.filters;
    if (isUnchanged && !(isFinal && last.state === "paused")) return;
    this.#advance(parameters, isFinal ? "entered" : "paused");
    this.#post("searched", parameters, { id: this.search.id });
  }

  /**
   * @param {URLSearchParams} parameters
   * @param {string} url
   * @param {number} rank From 1, over all pages of the results.
   */
  open(parameters, url, rank = 0) {
    this.#advance(parameters, "closed");
    const { id, previousId } = this.search;
    this.#post("open", parameters, { url, rank: String(rank), id, previous: previousId });
  }

  /**
   * Takes over a search that has been counted already.
   * @param {string} id
   * @param {URLSearchParams} parameters
   */
  resume(id, parameters) {
    const [query, filters] = [queryOf(parameters), filtersOf(parameters)];
    this.search = { id, query, filters, state: "entered", previousId: "" };
  }

  /** The visitor has cleared the field, so whatever comes next is another search. */
  restart() {
    this.search = { ...this.search, query: "", state: "closed" };
  }

  /** @param {string} id */
  withdraw(id) {
    this.#post("searched", new URLSearchParams(), { id });
  }

  /**
   * Moves on to a search, which either revises the last one or is a new one.
   * @param {URLSearchParams} parameters
   * @param {Search["state"]} state
   */
  #advance(parameters, state) {
    const last = this.search;
    const [query, filters] = [queryOf(parameters), filtersOf(parameters)];
    if (query === last.query) {
      this.search = {
        ...last,
        filters,
        state: last.state === "paused" || state === "closed" ? state : last.state,
      };
    } else if (revises(last, query)) {
      this.search = { ...last, query, filters, state };
    } else {
      this.search = { id: Math.random().toString(36).slice(2), query, filters, state, previousId: last.id };
    }
  }

  /**
   * Unlike a beacon, this names its origin whatever the site's referrer policy is.
   * @param {string} route
   * @param {URLSearchParams} parameters
   * @param {Record<string, string>} fields
   */
  #post(route, parameters, fields) {
    const query = new URLSearchParams([...parameters, ...Object.entries(fields)]);
    const options = { method: "POST", keepalive: true, credentials: this.#credentials };
    fetch(new URL(`${route}?${query}`, this.#server), options).catch(() => {});
  }
}

/** @param {URLSearchParams} parameters */
function queryOf(parameters) {
  return (parameters.get("q") ?? "").trim().toLowerCase();
}

/** @param {URLSearchParams} parameters */
function filtersOf(parameters) {
  return parameters.getAll("filter").sort().join("\n");
}

/**
 * Whether a query is the last search gone on with. After a pause, that is one with words added or deleted,
 * or with a typo mended. After Enter, only the last.
 * @param {Search} last
 * @param {string} query
 */
function revises(last, query) {
  if (last.state === "closed") return false;
  const [before, after] = [last.query.split(/\s+/), query.split(/\s+/)];
  if (before.length === after.length && before.every((word, at) => isTypoOf(word, after[at]))) return true;
  return (
    last.state === "paused" &&
    (query.startsWith(last.query) || covers(before, after) || covers(after, before))
  );
}

/**
 * Whether each of `some` is among `all`, but for a typo or an unfinished end.
 * @param {string[]} all
 * @param {string[]} some
 */
function covers(all, some) {
  return some.every((one) => all.some((other) => other.startsWith(one) || isTypoOf(one, other)));
}

/**
 * Whether two words are equal, or differ only in one short run of letters.
 * @param {string} one
 * @param {string} other
 */
function isTypoOf(one, other) {
  if (one === other) return true;
  const [shorter, longer] = [one.length, other.length].sort((a, b) => a - b);
  if (shorter < SHORTEST_MENDED_WORD || /\d/.test(one + other)) return false;
  let start = 0;
  while (start < shorter && one[start] === other[start]) start += 1;
  let end = 0;
  while (start + end < shorter && one.at(-1 - end) === other.at(-1 - end)) end += 1;
  return longer - start - end <= LETTERS_OF_A_TYPO;
}

/**
 * Whether a query is an earlier one with a word cut short, as on the way to another.
 * @param {string} earlier
 * @param {string} query
 */
function isHalfDeleted(earlier, query) {
  return earlier.startsWith(query) && /^\S/.test(earlier.slice(query.length));
}
