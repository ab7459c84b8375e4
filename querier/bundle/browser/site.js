// One bundle: what its root piece says of every page and section, and the way to its other tables.

import { Addresses } from "./addresses.js";
import { Synonyms } from "./alternatives.js";
import { Lexicon } from "./lexicon.js";
import { lastWhere, nameAt, remembered, together, totals } from "./pieces.js";
import { rules } from "./rules.js";

/**
 * @typedef {{title: string, display_title?: string, artist?: string, album?: string, urls: string[]}} Page
 *   `urls` are those of all the addresses in its families.
 * @typedef {{page: Page, first: number, above: Record<number, string>, sections: [string, string][],
 *   made: Map<unknown, any>}} Part
 *   Some sections of a page, each as its anchor and text, and the earlier headings that stand above them.
 * @typedef {Record<"lengths" | "headingLengths" | "levels" | "code", Uint32Array> &
 *   {parents: number[], quotable: number}} Outline
 */

export class Site {
  /** @type {Record<string, Uint32Array>} */
  columns = {};
  /** By the id that postings have. @type {number[]} */
  documentOf = [];
  /** @type {Map<string, Map<string, number>>} */
  #stopwords = new Map();
  /** @type {Map<number, Outline>} */
  #outlines = new Map();
  #partIds;

  /** @param {import("./pieces.js").Pieces} pieces @param {string} rootName @param {URL} folder The site's. */
  constructor(pieces, rootName, folder) {
    const { head: root, numbers } = pieces.get(rootName);
    this.pieces = pieces;
    this.root = root;
    let start = 0;
    for (const [name, size] of root.columns) {
      this.columns[name] = numbers.subarray(start, start + size);
      start += size;
    }
    const { ids, sectionCounts, textLengths, headingLengths, partIds } = this.columns;
    // A longer text has only the logarithm of its length.
    const sectionLengths = textLengths.map((kept, at) => {
      const isExact = kept < rules.pages.EXACT_LENGTHS;
      return headingLengths[at] + (isExact ? kept : Math.round(2 ** (kept / rules.pages.LENGTH_STEPS)));
    });
    this.columns.sectionLengths = sectionLengths;
    this.size = ids.length;
    ids.forEach((id, document) => {
      this.documentOf[id] = document;
    });
    /** The stemmers, the main one first. @type {string[]} */
    this.languages = root.languages;
    /** Each document's first section, in the columns of sections. */
    this.firstSections = totals(sectionCounts);
    const places = totals(sectionLengths);
    /** How many words come before each section. */
    this.places = places;
    this.bodyLengths = ids.map(
      (_, at) => places[this.firstSections[at + 1]] - places[this.firstSections[at]],
    );
    this.meanSectionLength = Math.max(places[sectionLengths.length], 1) / Math.max(sectionLengths.length, 1);
    const mean = (/** @type {Uint32Array} */ lengths) => Math.max(totals(lengths)[this.size], 1) / this.size;
    this.means = [this.bodyLengths, this.columns.titleLengths, this.columns.linkLengths].map(mean);
    this.#partIds = totals(partIds).subarray(1);
    this.lexicon = new Lexicon(this);
    this.addresses = new Addresses(this, folder);
    this.synonyms = new Synonyms(root.synonyms, this);
  }

  /** The weight of each stop word of a language. @param {string} language */
  stopwordsOf(language) {
    return remembered(this.#stopwords, language, () => {
      const name = this.root.stopwords[language];
      /** @type {string[][]} */
      const [sure = [], weak = []] =
        language === "en" ? this.root.english : name ? this.pieces.get(name).head : [];
      return new Map(
        [...sure, ...weak].map((word, at) => [word, at < sure.length ? 0 : +rules.stopwords.WEAK_STOPWORD]),
      );
    });
  }

  /** Those of the site's languages, and of English. */
  stopwordLists() {
    return together(
      new Set([...this.languages, "en"]),
      (language) => /** @type {const} */ ([language, this.stopwordsOf(language)]),
    );
  }

  /** A document's sections. Those that a snippet may not show come last. @param {number} document */
  outline(document) {
    return remembered(this.#outlines, document, () => {
      const { columns, firstSections } = this;
      const [lengths, headingLengths, levels, code] = [
        "sectionLengths",
        "headingLengths",
        "levels",
        "code",
      ].map((name) => columns[name].subarray(firstSections[document], firstSections[document + 1]));
      /** @type {number[]} */
      const open = [];
      /** The section that each is a part of, or -1. */
      const parents = Array.from(levels, (level, section) => {
        if (!level) return -1;
        while (levels[open[open.length - 1]] >= level) open.pop();
        return open[open.push(section) - 2] ?? -1;
      });
      return {
        lengths,
        headingLengths,
        levels,
        code,
        parents,
        quotable: levels.length - columns.unquotable[document],
      };
    });
  }

  /**
   * The part of a page that has a section.
   * @param {number} document @param {number} section @returns {Part}
   */
  part(document, section) {
    const [id, ids, firsts] = [this.columns.ids[document], this.#partIds, this.columns.partSections];
    const number = lastWhere(ids.length, (at) => ids[at] < id || (ids[at] === id && firsts[at] <= section));
    const { head, made } = this.pieces.get(nameAt(this.root.texts, number));
    return remembered(made, id, () => ({ ...head[id], made: new Map() }));
  }
}
