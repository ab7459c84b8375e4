// The terms of a query that score, as in querier/ranking/keywords.py.

import { patternOf, patterns } from "./matching.js";
import { remembered } from "./pieces.js";
import { rules } from "./rules.js";
import { accentedTerm, fold, isUnspaced, lengthOf, terms, words } from "./words.js";

const MAX_PAIRS = 24;
const LONGEST_PAIR = 3; // Words, with those that stand between the two.

/**
 * @typedef {import("./matching.js").Pattern} Pattern
 * @typedef {object} Keyword A term, and whatever else counts as it. They share one count and one rarity.
 * @property {[Pattern, number][]} forms Each with what an occurrence counts for.
 * @property {number} weight
 * @property {boolean} isExtra It only repeats what others ask for.
 * @property {number} times How often it is one of the query's single words.
 * @property {number} value Its weight times its IDF, once that is known.
 */

/** Inverse document frequency. @param {number} frequency @param {number} documents */
export const idf = (frequency, documents) =>
  frequency ? Math.log(1 + (documents - frequency + 0.5) / (frequency + 0.5)) : 0;

/** The weight of so many occurrences, by BM25. @param {number} count @param {number} relativeLength */
export const saturated = (count, relativeLength) =>
  (count * (rules.bm25.K1 + 1)) /
  (count + rules.bm25.K1 * (1 - rules.bm25.B + rules.bm25.B * relativeLength));

/**
 * Also gives each two neighbouring keywords, with the query's words from the one to the other.
 * @param {Pick<import("./rewrite.js").Rewrite, "words" | "content" | "extras">} searched
 * @param {import("./site.js").Site} site
 */
export function keywordsOf({ words: asked, content, extras }, site) {
  /** @type {Map<string, Keyword>} */
  const found = new Map();
  /** @type {{position: number, width: number, keyword: Keyword}[]} */
  const row = [];
  const isStopword = (/** @type {string} */ word) => site.stopwordsOf("en").get(fold(word)) === 0;

  /**
   * @param {Pattern} own @param {number} weight
   * @param {import("./query-words.js").Alternative[]} alternatives
   */
  function add(own, weight, alternatives = [], isExtra = false) {
    /** @type {Keyword["forms"]} */
    const forms = [[own, 1]];
    for (const each of alternatives) forms.push([patterns(each.text)[0], each.weight]);
    const key = `${forms.map(([form, counted]) => form.key + counted)}`;
    const keyword = remembered(found, key, () => ({ forms, weight: 0, isExtra, times: 0, value: 0 }));
    keyword.weight += weight;
    return keyword;
  }

  for (const { text, weight, alternatives, optional, position: first } of asked.filter(
    (word) => word.weight,
  )) {
    const hasContent = !text.tokens.every(isStopword);
    let position = first;
    for (const token of text.tokens) {
      const own = words(token);
      // A pair of Thai letters is far less than a word, so a longer n-gram counts only as a whole.
      const isWhole = optional && own.length > 2 && isUnspaced(token);
      if (isWhole) add(patterns(text)[0], weight, alternatives);
      for (const [start, spelling] of isWhole ? [] : terms(token)) {
        const place = position + start;
        if (!isUnspaced(token)) {
          const unfinished = text.prefix && token === text.tokens.at(-1) && token.endsWith(spelling);
          if (hasContent && isStopword(spelling) && !unfinished) continue;
          const term = patternOf([spelling], unfinished ? "prefix" : text.quoted ? "exact" : "forms");
          const keyword =
            spelling === token
              ? add(term, weight, alternatives)
              : add(term, weight * rules.keywords.PART_WEIGHT);
          if (spelling === own[start]) row.push({ position: place, width: 1, keyword });
        } else if (lengthOf(spelling) < Math.min(own.length, 2)) {
          add(patternOf([spelling], "exact"), weight * rules.keywords.CHARACTER_WEIGHT);
        } else {
          const keyword = add(patternOf([spelling], "exact"), weight, alternatives);
          // The n-grams of a run overlap.
          if (!row.some((each) => each.position >= place))
            row.push({ position: place, width: lengthOf(spelling), keyword });
        }
      }
      position += own.length;
    }
  }
  for (const { text } of content) {
    for (const accented of text.tokens.map(accentedTerm).filter(Boolean)) {
      add(patternOf([accented], text.prefix ? "prefix" : "exact"), rules.keywords.ACCENTED_WEIGHT, [], true);
    }
  }
  for (const { text, weight } of extras) add(patterns(text)[0], weight, [], true);
  for (const { keyword } of row) keyword.times++;
  /** By position. @type {string[]} */
  const said = [];
  for (const { text, position } of asked) {
    for (const [step, word] of text.tokens.flatMap(words).entries()) said[position + step] = word;
  }
  const pairs = row.slice(1, MAX_PAIRS + 1).flatMap((right, at) => {
    const between = said.slice(row[at].position, right.position + right.width);
    const isFindable = between.length > 1 && between.length <= LONGEST_PAIR;
    return isFindable ? { both: [row[at].keyword, right.keyword], row: patternOf(between, "near") } : [];
  });
  return { keywords: [...found.values()], pairs };
}
