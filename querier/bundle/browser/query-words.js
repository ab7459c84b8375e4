// The words of a query, each with its weight and alternatives, as in querier/query/query_words.py.

import { changed, group, textOf } from "./parser.js";
import { rules } from "./rules.js";
import { fold, isUnspaced, isUpper, lengthOf, words } from "./words.js";

/**
 * @typedef {import("./parser.js").Text} Text
 * @typedef {import("./site.js").Site} Site
 * @typedef {{text: Text, weight: number, shared?: boolean}} Alternative
 */

export class Word {
  weight = 1;
  stopword = false;
  /** @type {Alternative[]} */
  alternatives = [];
  /** What was typed, if spelling changed it or made it a prefix. @type {Text | undefined} */
  typed;

  /** @param {Text} text @param {number} position @param {boolean} optional */
  constructor(text, position, optional) {
    this.text = text;
    this.position = position;
    this.optional = optional;
  }

  get label() {
    return this.text.tokens.join(" ");
  }

  get width() {
    return this.text.tokens.flatMap(words).length;
  }

  get texts() {
    return [this.text, ...this.alternatives.map((each) => each.text)];
  }

  /** What a document must satisfy to have the word. */
  get query() {
    return this.alternatives.length ? group("or", this.texts) : this.text;
  }

  /**
   * Adds an alternative, which is searched in the word's own field.
   * @param {Text} other @param {number} weight
   */
  allow(other, weight, shared = false) {
    const text = changed(other, { field: this.text.field });
    if (!this.texts.some(({ key }) => key === text.key)) this.alternatives.push({ text, weight, shared });
  }
}

/**
 * The site's languages and English, each with how many of the words are its stop words.
 * @param {string[]} said @param {Site} site
 */
function stopwordCounts(said, site) {
  const folded = said.map(fold);
  return site.stopwordLists().map(([language, stopwords]) => {
    return { language, stopwords, count: folded.filter((word) => stopwords.has(word)).length };
  });
}

/**
 * The stop words of the language that has the most among these words, or else of the main one.
 * @param {string[]} said @param {Site} site
 */
export function stopwordWeights(said, site) {
  const counts = stopwordCounts(said, site);
  const likeliest = counts.reduce((best, each) => (each.count > best.count ? each : best));
  return (likeliest.count >= rules.stopwords.STOPWORDS_OF_A_SENTENCE ? likeliest : counts[0]).stopwords;
}

/** @param {string[]} said @param {Site} site */
export function languageOfSentence(said, site) {
  const [first, second] = stopwordCounts(said, site).sort((a, b) => b.count - a.count);
  return first.count >= rules.stopwords.STOPWORDS_OF_A_SENTENCE && first.count !== second?.count
    ? first.language
    : "";
}

/**
 * Takes each text with whether it is optional, and marks the stop words, unless the query has nothing else.
 * @param {[Text, boolean][]} operands @param {Site} site
 */
export function makeWords(operands, site, mayAllBeStopwords = false) {
  let position = 0;
  const found = operands.flatMap(([text, optional]) => {
    const word = new Word(text, position, optional);
    position += word.width;
    return optional && isUnspaced(text.tokens[0]) ? ngrams(word, site) : word;
  });
  const labels = found.map((word) => word.label);
  const stopwords = stopwordWeights(labels, site);
  const least = found.length <= rules.query_words.SHORT_QUERY ? rules.stopwords.WEAK_STOPWORD : 0;
  for (const word of found) {
    const { text, label } = word;
    const folded = fold(label);
    const isContraction = folded.includes("'") && words(folded).every((part) => stopwords.has(part));
    if (!(stopwords.has(folded) || isContraction) || text.prefix || text.field || text.quoted) continue;
    word.stopword = true;
    word.weight = label.length > 1 && isUpper(label) ? 1 : Math.max(stopwords.get(folded) ?? 0, least);
  }
  if (!mayAllBeStopwords && found.every((word) => word.stopword)) {
    for (const word of found) Object.assign(word, { stopword: false, weight: 1 });
  }
  return found;
}

/**
 * The words that a document lacks. In a script without spaces, the runs that no held n-gram covers.
 * @param {Word[]} asked @param {(word: Word) => boolean} isHeld @param {Site} site
 */
export function lacking(asked, isHeld, site) {
  const missing = asked.filter((word) => !word.stopword && !isHeld(word));
  const covered = new Set(
    asked
      .filter((word) => !missing.includes(word))
      .flatMap((word) => Array.from({ length: word.width }, (_, step) => word.position + step)),
  );
  /** @type {string[]} */
  const labels = [];
  let end = -1; // Of the run of characters that the last label holds.
  for (const { label, position } of missing) {
    if (!isUnspaced(label)) labels.push(label);
    for (const [step, character] of isUnspaced(label) ? [...label].entries() : []) {
      if (covered.has(position + step) || position + step < end) continue;
      labels.push(position + step === end ? labels.pop() + character : character);
      end = position + step + 1;
    }
  }
  return [...new Set(labels)].filter(
    (run) => !isUnspaced(run) || stopwordCharacters(run, site).includes(false),
  );
}

/** Cuts a run of a script without spaces into overlapping n-grams. @param {Word} run @param {Site} site */
function ngrams(run, site) {
  const characters = [...run.text.tokens[0]];
  const size = Math.min(characters[0] < "\u3000" ? 4 : 2, characters.length);
  const isStopword = stopwordCharacters(run.text.tokens[0], site);
  return characters.slice(size - 1).map((_, start) => {
    const word = new Word(textOf(characters.slice(start, start + size).join("")), run.position + start, true);
    const stopword = isStopword.slice(start, start + size).every(Boolean);
    return stopword ? Object.assign(word, { stopword, weight: rules.stopwords.WEAK_STOPWORD }) : word;
  });
}

/** For each character, whether it is part of a listed stop word. @param {string} run @param {Site} site */
function stopwordCharacters(run, site) {
  const isJapanese = /[\u3041-\u30ff]/.test(run);
  const language = run < "\u3000" ? "th" : isJapanese ? "ja" : /^[\uac00-\ud7a3]/.test(run) ? "ko" : "zh";
  const stopwords = site.stopwordsOf(language);
  const characters = [...run];
  /** @type {boolean[]} */
  const isStopword = Array(lengthOf(run)).fill(false);
  for (let start = 0; start < characters.length; start++) {
    for (let end = start + 1; end <= Math.min(start + 8, characters.length); end++) {
      if (stopwords.has(fold(characters.slice(start, end).join("")))) isStopword.fill(true, start, end);
    }
  }
  return isStopword;
}
