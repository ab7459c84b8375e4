// Where terms and phrases occur, from the tables of querier/bundle/terms.py.

import { bucketOf, LAST_CHARACTER, remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { fold, isAlnum, lengthOf } from "./words.js";

export const [BODY, TITLE, HEADINGS, NAMES, LINKS, ARTIST, ALBUM] = [0, 1, 2, 3, 4, 5, 6];

/**
 * A posting is a term in a span. A list of them is one array with POSTING numbers for each: the document, the
 * field, the span's number within that, the count, the length of a name or link, and the page's lead in
 * thousandths.
 * @typedef {Int32Array} Postings
 */
export const POSTING = 6;

/**
 * The words that share a stem: its language, its forms, and the compounds that have it.
 * @typedef {[number, string, string?]} Group
 */
/** @typedef {{term: string, spelling: string, groups: Group[], postings: () => Postings}} Entry */

/** @param {string} text */
export function hashOf(text) {
  let hash = 0;
  for (const character of text)
    hash = Math.imul(hash, rules.pieces.HASH_BASE) + Number(character.codePointAt(0));
  return Math.imul(hash, rules.pieces.HASH_MIXER) >>> 0;
}

/** The same number for the postings of one span. @param {ArrayLike<number>} postings @param {number} at */
export const spanKey = (postings, at) => (postings[at] * 8 + postings[at + 1]) * 2 ** 24 + postings[at + 2];

export class Lexicon {
  /** @param {import("./site.js").Site} site */
  constructor(site) {
    this.site = site;
  }

  /** @param {string} word @returns {Entry | undefined} */
  entry(word) {
    const term = fold(word);
    const [piece] = this.site.pieces.between(this.site.root.terms, term);
    return piece && this.#entries(piece).get(term);
  }

  /**
   * The terms that begin so. Of a wide prefix, only the commonest.
   * @param {string} start @returns {Entry[]}
   */
  startingWith(start) {
    const prefix = fold(start);
    const wide = this.#wide(prefix);
    if (wide) return together(wide.head, (term) => /** @type {Entry} */ (this.entry(term)));
    return this.site.pieces
      .between(this.site.root.terms, prefix, prefix + LAST_CHARACTER)
      .flatMap((piece) => [...this.#entries(piece).values()].filter(({ term }) => term.startsWith(prefix)));
  }

  /** Whether a term begins so. @param {string} start */
  hasStart(start) {
    const prefix = fold(start);
    const { pieces, root } = this.site;
    if (root.terms.firsts.some((/** @type {string} */ first) => first.startsWith(prefix))) return true;
    return pieces
      .between(root.terms, prefix)
      .some(({ head }) => head.some((/** @type {[string]} */ [term]) => term.startsWith(prefix)));
  }

  /** A wide prefix has a summary, which the postings of the whole word fill in. @param {string} start */
  prefixPostings(start) {
    const wide = this.#wide(fold(start));
    if (wide) {
      const whole = this.entry(start)?.postings() ?? new Int32Array();
      return [whole, remembered(wide.made, "postings", () => without(this.#decode(wide.numbers), whole))];
    }
    const entries = this.startingWith(start).filter(({ term }) => !isAlnum(start) || !/[-_.:']/.test(term));
    return entries.map((entry) => entry.postings());
  }

  /**
   * The lengths of the first words of the pairs that may be spelt with these letters.
   * @param {string} letters
   */
  pairCuts(letters) {
    const first = this.#pairKey(fold(letters), "");
    const bucket = this.#bucket(first);
    const lengths = Array(2 ** rules.terms.LENGTH_BITS).keys();
    return [...lengths].filter((length) => bucket.has(first + length));
  }

  /**
   * Where two or more folded words occur in a row: the spans that have each pair, followed by the next word.
   * @param {string[]} row @returns {Postings}
   */
  phrase(row, mustBeSure = true) {
    const { root, documentOf, places, firstSections } = this.site;
    const [first, ...rest] = together(row.slice(1), (second, number) => {
      const key = this.#pairKey(row[number] + second, row[number]);
      const numbers = this.#bucket(key).get(key) ?? [];
      const third = number + 2 < row.length ? hashOf(row[number + 2]) >>> (32 - root.pairs.thirdBits) : -1;
      /** @type {Map<number, number[]>} */
      const spans = new Map();
      for (let at = 0, id = 0; at < numbers.length; at += 3) {
        id += numbers[at];
        if (third >= 0 && third !== numbers[at + 2]) continue;
        const posting = [documentOf[id], numbers[at + 1] & 7, numbers[at + 1] >> 3, 0, 0, 0];
        remembered(spans, spanKey(posting, 0), () => posting)[3]++;
      }
      return spans;
    });
    const found = [...first].filter(([key]) => rest.every((spans) => spans.has(key)));
    for (const [, posting] of found.filter(([, own]) => own[1] === BODY)) {
      // For its lead, it is taken to be in the middle of its section.
      const [first, section] = [firstSections[posting[0]], firstSections[posting[0]] + posting[2]];
      const middle = (places[section] + places[section + 1]) / 2 - places[first];
      posting[5] = 1000 / (1 + (middle / rules.span_signals.LEAD_WORDS) ** 2);
    }
    const postings = Int32Array.from(found.flatMap(([, posting]) => posting));
    // Two pairs may have one hash. A span that also has the longest word is all but sure to be right.
    const longest = row.reduce((best, word) => (word.length > best.length ? word : best));
    return mustBeSure && found.length
      ? without(postings, this.entry(longest)?.postings() ?? [], true)
      : postings;
  }

  /** @param {string} letters @param {string} firstWord */
  #pairKey(letters, firstWord) {
    const lengths = 2 ** rules.terms.LENGTH_BITS;
    const hash = hashOf(letters);
    return hash - (hash % lengths) + Math.min(lengthOf(firstWord), lengths - 1);
  }

  /** @param {number} key @returns {Map<number, Uint32Array>} */
  #bucket(key) {
    const { pieces, root } = this.site;
    const directory = pieces.get(bucketOf(root.pairs.names, key)).head;
    const { numbers, made } = pieces.get(bucketOf(directory, (key * rules.terms.PAIR_DIRECTORIES) >>> 0));
    const end = made.size ? 0 : numbers.length;
    for (let at = 0, own = 0; at < end; at += 2 + 3 * numbers[at + 1]) {
      own += numbers[at];
      made.set(own, numbers.subarray(at + 2, at + 2 + 3 * numbers[at + 1]));
    }
    return /** @type {Map<number, Uint32Array>} */ (made);
  }

  /** @param {string} prefix */
  #wide(prefix) {
    const { prefixes } = this.site.root.terms;
    return Object.hasOwn(prefixes, prefix) ? this.site.pieces.get(prefixes[prefix]) : undefined;
  }

  /** @param {import("./pieces.js").Piece} piece @returns {Map<string, Entry>} */
  #entries({ head, numbers, made }) {
    let start = 0;
    for (const [term, size, groups = [], spelling = term] of made.size ? [] : head) {
      const own = numbers.subarray(start, start + size);
      /** @type {Postings} */
      let decoded;
      made.set(term, { term, spelling, groups, postings: () => (decoded ??= this.#decode(own)) });
      start += size;
    }
    return /** @type {Map<string, Entry>} */ (made);
  }

  /** @param {Uint32Array} numbers */
  #decode(numbers) {
    const postings = new Int32Array(2 * numbers.length);
    let [size, id, field, span] = [0, 0, 0, 0];
    for (let at = 0; at < numbers.length; size += POSTING) {
      const step = numbers[at++];
      id += step;
      if (step) postings[size + 5] = 1000 * (numbers[at++] / rules.terms.LEAD_STEPS) ** 2;
      span = numbers[at] + (step || field !== (numbers[at + 1] & 7) ? 0 : span);
      field = numbers[at + 1] & 7;
      postings[size] = this.site.documentOf[id];
      postings[size + 1] = field;
      postings[size + 2] = span;
      postings[size + 3] = numbers[at + 1] >> 3;
      at += 2;
      if (field === NAMES || field === LINKS) postings[size + 4] = numbers[at++];
    }
    return postings.slice(0, size);
  }
}

/**
 * The postings whose spans `others` lacks or, if `inverted`, has.
 * @param {Postings} postings @param {ArrayLike<number>} others
 */
function without(postings, others, inverted = false) {
  /** @type {boolean[]} */
  const hasDocument = [];
  for (let at = 0; at < postings.length; at += POSTING) hasDocument[postings[at]] = true;
  const spans = new Set();
  for (let at = 0; at < others.length; at += POSTING)
    if (hasDocument[others[at]]) spans.add(spanKey(others, at));
  return postings.filter((_, at) => spans.has(spanKey(postings, at - (at % POSTING))) === inverted);
}
