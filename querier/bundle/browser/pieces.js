// Fetches and keeps the pieces that querier/bundle/pieces.py wrote.
//
// The engine is synchronous. Where it needs a piece that is not here yet, `Pieces.get` throws, and `Pieces.run`
// fetches the piece and starts the work again. So an answer is never made from a part of its data.

const NAME_DIGITS = 12;
const KEPT_BYTES = 16 * 2 ** 20;
const AT_ONCE = 24; // Requests.
const PATIENCE = 60_000; // Milliseconds for one of them.
export const LAST_CHARACTER = "\u{10ffff}";

/** @typedef {{firsts: string[], names: string}} Directory */
/** @typedef {{head: any, numbers: Uint32Array, bytes: number, made: Map<unknown, any>}} Piece */

/** It is no Error, since a stack trace would cost more than the work that it ends. */
class Missing {
  /** @param {string[]} names */
  constructor(names) {
    this.names = names;
  }
}

export class QueryError extends Error {
  name = "QueryError";
}

/**
 * As `items.map(work)`, but the pieces that the items lack are fetched together.
 * @template T, R
 * @param {Iterable<T>} items
 * @param {(item: T, number: number) => R} work
 */
export function together(items, work) {
  /** @type {string[][]} */
  const missing = [];
  const results = Array.from(items, (item, number) => {
    try {
      return work(item, number);
    } catch (error) {
      if (!(error instanceof Missing)) throw error;
      missing.push(error.names);
      return undefined;
    }
  });
  if (missing.length) throw new Missing(missing.flat());
  return /** @type {R[]} */ (results);
}

/**
 * Does some work, and fetches what `other` lacks together with what that lacks.
 * @template R
 * @param {() => unknown} other @param {() => R} work
 */
export const alongside = (other, work) => /** @type {R} */ (together([other, work], (each) => each())[1]);

/**
 * The value of a key, made when it is first asked for.
 * @template K, V
 * @param {Map<K, V>} map @param {K} key @param {() => V} make
 */
export function remembered(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return /** @type {V} */ (map.get(key));
}

/** Running totals, from 0. @param {ArrayLike<number>} sizes */
export function totals(sizes) {
  const sums = new Uint32Array(sizes.length + 1);
  for (let at = 0; at < sizes.length; at++) sums[at + 1] = sums[at] + sizes[at];
  return sums;
}

/** @param {string} names @param {number} number */
export const nameAt = (names, number) => names.slice(number * NAME_DIGITS, (number + 1) * NAME_DIGITS);

/** The name of the bucket that holds a 32-bit key. @param {string} names @param {number} key */
export const bucketOf = (names, key) =>
  nameAt(names, Math.floor((key / 2 ** 32) * (names.length / NAME_DIGITS)));

/**
 * The last of `count` places at which `holds` is true, or -1.
 * @param {number} count @param {(at: number) => boolean} holds
 */
export function lastWhere(count, holds) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * Compares by code points, as Python does, and not by UTF-16 units.
 * @param {string} left @param {string} right
 */
function isAtMost(left, right) {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  return (left.codePointAt(at) ?? -1) <= (right.codePointAt(at) ?? -1);
}

/** @param {ArrayBuffer} buffer @returns {Piece} */
function decodePiece(buffer) {
  const bytes = new Uint8Array(buffer);
  const end = bytes.indexOf(10);
  const numbers = new Uint32Array(bytes.length - end);
  let count = 0;
  for (let at = end + 1, shift = 0; at < bytes.length; at++) {
    numbers[count] |= (bytes[at] & 127) << shift;
    shift = bytes[at] > 127 ? shift + 7 : 0;
    if (!shift) count++;
  }
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { head, numbers: numbers.subarray(0, count), bytes: bytes.length, made: new Map() };
}

export class Pieces {
  /** The one used longest ago comes first. @type {Map<string, Piece>} */
  #kept = new Map();
  /** @type {Map<string, Promise<void>>} */
  #loading = new Map();
  #running = 0;

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** @param {string} name */
  get(name) {
    const piece = this.#kept.get(name);
    if (!piece) throw new Missing([name]);
    this.#kept.delete(name);
    this.#kept.set(name, piece);
    return piece;
  }

  /**
   * The pieces of a sorted table that hold the keys from one to another.
   * @param {Directory} table @param {string} from
   */
  between({ firsts, names }, from, to = from) {
    const [first, last] = [from, to].map((key) =>
      lastWhere(firsts.length, (at) => isAtMost(firsts[at], key)),
    );
    const numbers = Array.from({ length: firsts.length && last - first + 1 }, (_, step) => first + step);
    return together(numbers, (number) => this.get(nameAt(names, number)));
  }

  /**
   * The rows of a sorted table of strings, from one key to another.
   * @param {Directory} table @param {string} from @returns {[string, string][]}
   */
  rows(table, from, to = from) {
    const rows = this.between(table, from, to).flatMap((piece) => piece.head);
    return rows.filter(([key]) => isAtMost(from, key) && isAtMost(key, to));
  }

  /** @template T @param {() => T} work */
  async run(work) {
    this.#running++;
    try {
      for (;;) {
        try {
          return work();
        } catch (error) {
          if (!(error instanceof Missing)) throw error;
          await this.#loadAll(new Set(error.names));
        }
      }
    } finally {
      if (!--this.#running) this.#forget();
    }
  }

  /** @param {Set<string>} names */
  #loadAll(names) {
    const waiting = names.values();
    const loadEach = async () => {
      for (const name of waiting) {
        if (!this.#kept.has(name)) await remembered(this.#loading, name, () => this.#load(name));
      }
    };
    return Promise.all(Array.from({ length: AT_ONCE }, loadEach));
  }

  /**
   * A name is a hash of the content, so any cached copy will do. If that is bad, the host is asked.
   * @param {string} name
   */
  async #load(name) {
    try {
      this.#kept.set(name, await this.#fetch(name, "force-cache").catch(() => this.#fetch(name, "reload")));
    } finally {
      this.#loading.delete(name);
    }
  }

  /** @param {string} name @param {RequestCache} cache */
  async #fetch(name, cache) {
    const url = `${this.folder}${name}.bin`;
    try {
      const reply = await fetch(url, { cache, signal: AbortSignal.timeout(PATIENCE) });
      if (!reply.ok || !reply.body) throw new Error(`status ${reply.status}`);
      // zlib's checksum refuses a file that is cut short, and a host's page for a missing one.
      const content = new Response(reply.body.pipeThrough(new DecompressionStream("deflate")));
      return decodePiece(await content.arrayBuffer());
    } catch (cause) {
      throw Object.assign(new Error(`Cannot load ${url} (${cause}).`), { name: "LoadError" });
    }
  }

  #forget() {
    let bytes = 0;
    for (const piece of this.#kept.values()) bytes += piece.bytes;
    for (const [name, piece] of this.#kept) {
      if (bytes <= KEPT_BYTES) break;
      bytes -= piece.bytes;
      this.#kept.delete(name);
    }
  }
}
