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
  filler = false;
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
 * The site's languages and English, each with how many of the words are its fillers.
 * @param {string[]} said @param {Site} site
 */
function fillerCounts(said, site) {
  const folded = said.map(fold);
  return site.fillerLists().map(([language, fillers]) => {
    return { language, fillers, count: folded.filter((word) => fillers.has(word)).length };
  });
}

/**
 * The fillers of the language that has the most among these words, or else of the main one.
 * @param {string[]} said @param {Site} site
 */
export function fillerWeights(said, site) {
  const counts = fillerCounts(said, site);
  const likeliest = counts.reduce((best, each) => (each.count > best.count ? each : best));
  return (likeliest.count >= rules.fillers.FILLERS_OF_A_SENTENCE ? likeliest : counts[0]).fillers;
}

/** @param {string[]} said @param {Site} site */
export function languageOfSentence(said, site) {
  const [first, second] = fillerCounts(said, site).sort((a, b) => b.count - a.count);
  return first.count >= rules.fillers.FILLERS_OF_A_SENTENCE && first.count !== second?.count
    ? first.language
    : "";
}

/**
 * Takes each text with whether it is optional, and marks the fillers, unless the query has nothing else.
 * @param {[Text, boolean][]} operands @param {Site} site
 */
export function makeWords(operands, site, mayAllBeFillers = false) {
  let position = 0;
  const found = operands.flatMap(([text, optional]) => {
    const word = new Word(text, position, optional);
    position += word.width;
    return optional && isUnspaced(text.tokens[0]) ? ngrams(word, site) : word;
  });
  const labels = found.map((word) => word.label);
  const fillers = fillerWeights(labels, site);
  const least = found.length <= rules.query_words.SHORT_QUERY ? rules.fillers.WEAK_FILLER : 0;
  for (const word of found) {
    const { text, label } = word;
    const folded = fold(label);
    const isContraction = folded.includes("'") && words(folded).every((part) => fillers.has(part));
    if (!(fillers.has(folded) || isContraction) || text.prefix || text.field || text.quoted) continue;
    word.filler = true;
    word.weight = label.length > 1 && isUpper(label) ? 1 : Math.max(fillers.get(folded) ?? 0, least);
  }
  if (!mayAllBeFillers && found.every((word) => word.filler)) {
    for (const word of found) Object.assign(word, { filler: false, weight: 1 });
  }
  return found;
}

/**
 * The words that a document lacks. In a script without spaces, the runs that no held n-gram covers.
 * @param {Word[]} asked @param {(word: Word) => boolean} isHeld @param {Site} site
 */
export function lacking(asked, isHeld, site) {
  const missing = asked.filter((word) => !word.filler && !isHeld(word));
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
    (run) => !isUnspaced(run) || fillerCharacters(run, site).includes(false),
  );
}

/** Cuts a run of a script without spaces into overlapping n-grams. @param {Word} run @param {Site} site */
function ngrams(run, site) {
  const characters = [...run.text.tokens[0]];
  const size = Math.min(characters[0] < "\u3000" ? 4 : 2, characters.length);
  const isFiller = fillerCharacters(run.text.tokens[0], site);
  return characters.slice(size - 1).map((_, start) => {
    const word = new Word(textOf(characters.slice(start, start + size).join("")), run.position + start, true);
    const filler = isFiller.slice(start, start + size).every(Boolean);
    return filler ? Object.assign(word, { filler, weight: rules.fillers.WEAK_FILLER }) : word;
  });
}

/** For each character, whether it is part of a listed filler. @param {string} run @param {Site} site */
function fillerCharacters(run, site) {
  const isJapanese = /[\u3041-\u30ff]/.test(run);
  const language = run < "\u3000" ? "th" : isJapanese ? "ja" : /^[\uac00-\ud7a3]/.test(run) ? "ko" : "zh";
  const fillers = site.fillersOf(language);
  const characters = [...run];
  /** @type {boolean[]} */
  const isFiller = Array(lengthOf(run)).fill(false);
  for (let start = 0; start < characters.length; start++) {
    for (let end = start + 1; end <= Math.min(start + 8, characters.length); end++) {
      if (fillers.has(fold(characters.slice(start, end).join("")))) isFiller.fill(true, start, end);
    }
  }
  return isFiller;
}
