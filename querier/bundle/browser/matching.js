// Which documents satisfy a query, as in querier/retrieval/matching.py. A set is a mask of ones and zeros.

import { ALBUM, ARTIST, BODY, POSTING, TITLE } from "./lexicon.js";
import { QueryError, remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { groupsByStem } from "./stems.js";
import { fold, isUnspaced, textKey, words } from "./words.js";

const MAX_COMPLETED = 12; // Words that may finish a phrase.
const MAX_PATTERNS = 2000; // In one query.

/**
 * @typedef {import("./parser.js").Query} Query
 * @typedef {import("./parser.js").Text} Text
 * @typedef {"exact" | "forms" | "prefix" | "near"} Expansion
 *   Which terms match a word. A row that is "near" only scores, so a rare false match does no harm.
 * @typedef {{key: string, row: string[], expansion: Expansion, width: number}} Pattern Terms in a row.
 * @typedef {{term?: string, postings: import("./lexicon.js").Postings, weights: number[]}} Source
 *   A term's postings, and what they count for in each language.
 */

/**
 * The expansion is that of the last term.
 * @param {string[]} said @param {Expansion} expansion @returns {Pattern}
 */
export function patternOf(said, expansion, width = said.length) {
  const row = said.map(fold);
  return { key: `${expansion} ${row.join(" ")}`, row, expansion, width };
}

/**
 * The ways in which a text can occur. An identifier is found whole, or as its words in a row.
 * @param {Text} text
 */
export function patterns({ tokens: said, quoted, prefix }) {
  const row = said.flatMap(words);
  const [token] = said;
  const last = prefix ? "prefix" : "exact";
  if (said.length === 1 && isUnspaced(token))
    return [patternOf(row.length > 2 ? row : said, "exact", row.length)];
  if (quoted) return [patternOf(row.length > 1 ? row : [token], last)];
  const whole = patternOf([token], prefix ? "prefix" : "forms", row.length);
  return row[0] === token ? [whole] : [whole, patternOf(row, last)];
}

/** @param {Uint8Array} mask */
export function sizeOf(mask) {
  let size = 0;
  for (let at = 0; at < mask.length; at++) size += mask[at];
  return size;
}

/** Matches the parts of one query, each once. */
export class Matcher {
  /** @type {Map<string, Source[]>} */
  #sources = new Map();
  /** @type {Map<string, Uint8Array>} */
  #matching = new Map();
  /** The corrections to try for each text. @type {Map<string, {word: string, odds: number}[]>} */
  candidates = new Map();

  /** @param {import("./site.js").Site} site */
  constructor(site) {
    this.site = site;
  }

  /** Whether a title or a text has this very word. @param {string} word */
  has(word) {
    const postings = this.site.lexicon.entry(word)?.postings() ?? [];
    for (let at = 0; at < postings.length; at += POSTING) if (postings[at + 1] <= TITLE) return true;
    return false;
  }

  /** @param {Query} query */
  count(query) {
    return sizeOf(this.documentsMatching(query));
  }

  /** How often a word occurs, where the short fields count twice. @param {Text} text */
  prominence(text) {
    let total = 0;
    this.visit(patterns(text)[0], (postings, at) => {
      total += postings[at + 3] * (postings[at + 1] === BODY ? 1 : 2);
    });
    return total;
  }

  /** The site's words that share a stem with this one. @param {string} word */
  groups(word) {
    return this.site.lexicon.entry(word)?.groups ?? groupsByStem(word, this.site);
  }

  /**
   * The documents that satisfy the query under any of their addresses.
   * @param {Query} query @returns {Uint8Array}
   */
  documentsMatching(query) {
    return remembered(this.#matching, query.key, () => {
      if (query.op !== "text") return this.site.addresses.toDocuments(this.matches(query));
      const field = { title: TITLE, artist: ARTIST, album: ALBUM }[query.field];
      const mask = new Uint8Array(this.site.size);
      together(patterns(query), (each) =>
        this.visit(each, (postings, at) => {
          if (field ? postings[at + 1] === field : postings[at + 1] <= TITLE) mask[postings[at]] = 1;
        }),
      );
      // An initial, as in a list of artists from A to Z, is that of the whole name.
      const initial = field === ARTIST && query.prefix && fold(query.tokens[0]);
      if (!initial || initial.length > 1) return mask;
      return mask.map(
        (has, at) => has && +(textKey(this.site.addresses.value("artist", at) ?? "")[0] === initial),
      );
    });
  }

  /** The addresses that satisfy the query. @param {Query} query @returns {Uint8Array} */
  matches(query) {
    const { addresses } = this.site;
    if (query.op === "text") return addresses.ofDocuments(this.documentsMatching(query));
    if (query.op === "filter") return addresses.passing(query);
    const parts = together(query.parts, (part) => this.matches(part));
    if (query.op === "not") return parts[0].map((passes) => 1 - passes);
    const deciding = query.op === "or" ? 1 : 0;
    const mask = new Uint8Array(addresses.size).fill(1 - deciding);
    for (const part of parts) {
      for (let at = 0; at < mask.length; at++) if (part[at] === deciding) mask[at] = deciding;
    }
    return mask;
  }

  /**
   * Calls back with each posting of a pattern, and what it counts for.
   * @param {Pattern} wanted @param {(postings: Int32Array, at: number, weight: number) => void} take
   * @param {unknown[]} [only] By document: whether it is wanted.
   */
  visit(wanted, take, only) {
    const { stemmers } = this.site.columns;
    for (const { postings, weights } of this.sources(wanted)) {
      for (let at = 0; at < postings.length; at += POSTING) {
        const weight = (!only || only[postings[at]]) && weights[stemmers[postings[at]]];
        if (weight) take(postings, at, +weight);
      }
    }
  }

  /** @param {Pattern} wanted @returns {Source[]} */
  sources(wanted) {
    if (this.#sources.size > MAX_PATTERNS) {
      throw new QueryError("The query needs too much work. Use fewer words, phrases or filters.");
    }
    return remembered(this.#sources, wanted.key, () => {
      const { lexicon, languages } = this.site;
      const { row, expansion } = wanted;
      const full = languages.map(() => 1);
      if (row.length > 1 || expansion === "prefix") {
        const found =
          row.length > 1
            ? together(expansion === "prefix" ? this.#completed(row) : [row], (each) =>
                lexicon.phrase(each, expansion !== "near"),
              )
            : lexicon.prefixPostings(row[0]);
        return found.map((postings) => ({ postings, weights: full }));
      }
      const weights = new Map([[row[0], full]]);
      for (const [language, forms] of expansion === "forms" ? this.groups(row[0]) : []) {
        for (const form of forms ? forms.split(" ") : []) {
          remembered(weights, form, () => languages.map(() => 0))[language] ||= rules.postings.OTHER_FORM;
        }
      }
      return together(weights, ([term, own]) => {
        const entry = lexicon.entry(term);
        return entry ? [{ term, postings: entry.postings(), weights: own }] : [];
      }).flat();
    });
  }

  /**
   * The row with its last word finished, by the words that most often share a page with the rest.
   * @param {string[]} row
   */
  #completed(row) {
    const [before, start] = [row.slice(0, -1), row[row.length - 1]];
    const isNear = new Uint8Array(this.site.size);
    this.visit(patternOf(before, "exact"), (postings, at) => {
      isNear[postings[at]] = 1;
    });
    const counted = this.site.lexicon.startingWith(start).map(({ term, postings }) => {
      const count = postings().reduce((sum, number, at) => (at % POSTING ? sum : sum + isNear[number]), 0);
      return { term, count: words(term)[0] === term ? count : 0 };
    });
    const likeliest = counted.filter(({ count }) => count).sort((a, b) => b.count - a.count);
    const endings = new Set([start, ...likeliest.slice(0, MAX_COMPLETED).map(({ term }) => term)]);
    return [...endings].map((term) => [...before, term]);
  }
}
