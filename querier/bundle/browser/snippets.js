// Cuts a snippet from a section's text and marks the query's words, as querier/results does.

import { patterns } from "./matching.js";
import { remembered } from "./pieces.js";
import { rules } from "./rules.js";
import { verbatimOf } from "./sections.js";
import { cutTo, fold, isSymbol, isUnspaced, lengthOf, split, terms, withParts, words } from "./words.js";

/**
 * @typedef {object} Analysis
 * @property {string[]} words Each with what follows it. An opening quote goes with the word after it.
 * @property {[number, number][]} extents Where the word itself is in each of those.
 * @property {Map<string, number[]>} places Where each term stands.
 * @typedef {{start: number, stop: number, word: number, symbol?: string}} Found
 * @typedef {[number, number][]} Marks In code points.
 */

/** @param {string} raw @returns {Analysis} */
export function analyse(raw) {
  const pieces = split(raw.replace(/\s+/g, " "));
  const text = pieces.join("");
  /** @type {number[]} */
  const starts = [];
  /** @type {Analysis} */
  const { extents, places } = { words: [], extents: [], places: new Map() };
  /** @type {Map<string, {own: string[], all: [number, string][]}>} */
  const known = new Map();
  let [offset, end] = [0, 0];
  for (const [number, token] of pieces.entries()) {
    if (number % 2) {
      const { own, all } = remembered(known, token, () => ({
        own: words(token),
        all: terms(token).flatMap(([step, term], at) =>
          (at < words(token).length ? withParts(term) : [term]).map(
            (each) => /** @type {[number, string]} */ ([step, fold(each)]),
          ),
        ),
      }));
      for (const [step, term] of all) remembered(places, term, () => []).push(starts.length + step);
      for (const word of isSymbol(token) ? [] : own) {
        const at = text.indexOf(word, Math.max(offset, end));
        let start = at;
        while (start > end && text[start - 1] !== " ") start--;
        if (!starts.length) start = 0;
        else if (start === end) start = at;
        starts.push(start);
        end = at + word.length;
        extents.push([at - start, end - start]);
      }
    }
    offset += token.length;
  }
  return { words: starts.map((start, at) => text.slice(start, starts[at + 1])), extents, places };
}

export class Snippets {
  /** @param {import("./query-words.js").Word[]} asked @param {import("./matching.js").Matcher} matcher */
  constructor(asked, matcher) {
    this.matcher = matcher;
    this.distinct = [
      ...new Map(asked.filter((word) => !word.stopword).map((word) => [word.query.key, word])).values(),
    ];
    this.verbatim = verbatimOf(asked);
  }

  /** @param {string} title */
  marks(title) {
    const analysis = analyse(title);
    return marked(analysis, analysis.words, 0, this.#matches(analysis), "")[1];
  }

  /**
   * @param {Analysis} analysis Of a section and, if it is very short, of those after it.
   * @param {number} heading @param {number} length The words of the section's heading, and of all of it.
   * @param {boolean} goesOn Whether more follows the analysed text than the snippet needs.
   * @returns {[string, Marks]}
   */
  snippet(analysis, heading, length, goesOn) {
    const matches = this.#matches(analysis);
    let focus = this.#focus(
      analysis,
      matches.filter(({ start }) => start < length),
      heading,
      length,
    );
    // The heading is shown beside the snippet, so it is repeated only if the match needs it.
    const first = focus >= heading && focus < length ? heading : 0;
    if (focus >= length) focus = 0;
    const from = Math.max(focus - 2 * rules.excerpts.WORDS_BEFORE_MATCH, first);
    const nearby = analysis.words.slice(from, focus + 2 * rules.excerpts.SNIPPET_WORDS);
    if (heading > from && heading - from < nearby.length) {
      nearby[heading - from - 1] = nearby[heading - from - 1].replace(/(?<=[\p{L}\p{N}_)]) $/u, ": ");
    }
    const skipped = focus - from - wordsBefore(nearby.slice(0, focus - from), from === first);
    const unspaced = nearby.slice(skipped, skipped + rules.excerpts.WORDS_BEFORE_MATCH).some(isUnspaced);
    const shown = nearby.slice(skipped, skipped + rules.excerpts.SNIPPET_WORDS * (unspaced ? 2 : 1));
    const [text, marks] = marked(
      analysis,
      shown,
      from + skipped,
      matches,
      from + skipped > first ? "… " : "",
    );
    const kept = cutTo(text, rules.excerpts.SNIPPET_CHARACTERS);
    const continues = goesOn || from + skipped + shown.length < analysis.words.length || kept !== text;
    const size = lengthOf(kept.trimEnd());
    return [
      kept.trimEnd() + (continues ? " …" : ""),
      marks.filter(([left]) => left < size).map(([left, right]) => [left, Math.min(right, size)]),
    ];
  }

  /** In order of place. @param {Analysis} analysis @returns {Found[]} */
  #matches(analysis) {
    const found = this.distinct.flatMap(({ label, texts }, word) => {
      if (isSymbol(label)) {
        return analysis.words.flatMap((each, start) =>
          each.includes(label) ? { start, stop: start + 1, word, symbol: label } : [],
        );
      }
      return texts
        .flatMap(patterns)
        .flatMap((each) =>
          this.#starts(each, analysis).map((start) => ({ start, stop: start + each.width, word })),
        );
    });
    return found.sort((a, b) => a.start - b.start);
  }

  /** @param {import("./matching.js").Pattern} wanted @param {Analysis} analysis */
  #starts(wanted, { places }) {
    const { row, expansion } = wanted;
    const [first, ...rest] = row.map((word, step) => {
      let forms = [word];
      if (expansion === "forms") forms = this.matcher.sources(wanted).map(({ term }) => term ?? "");
      else if (expansion === "prefix" && step === row.length - 1) {
        forms = [...places.keys()].filter(
          (term) => term.startsWith(word) && (words(term)[0] === term || words(word)[0] !== word),
        );
      }
      return new Set(forms.flatMap((term) => places.get(term) ?? []));
    });
    return [...first].filter((start) => rest.every((own, step) => own.has(start + step + 1)));
  }

  /**
   * Where a snippet shows the most words of the query: the first such place from `preferred` on.
   * @param {Analysis} analysis @param {Found[]} matches @param {number} preferred @param {number} length
   */
  #focus(analysis, matches, preferred, length) {
    const quoted = this.verbatim
      .flatMap((each) => this.#starts(each, analysis))
      .filter((start) => start < length);
    if (quoted.length) return Math.min(...quoted);
    const reach = rules.excerpts.SNIPPET_WORDS - 2 * rules.excerpts.WORDS_BEFORE_MATCH;
    let [focus, most] = [preferred, 0];
    for (const [number, { start }] of matches.entries()) {
      const shown = new Set();
      for (let at = number; matches[at]?.start < start + reach; at++) shown.add(matches[at].word);
      const worth = 2 * shown.size + +(start >= preferred);
      if (worth > most) [focus, most] = [start, worth];
    }
    return focus;
  }
}

/**
 * How many of the words before the match to show: back to its sentence's start, if that is near.
 * @param {string[]} all @param {boolean} fromStart
 */
function wordsBefore(all, fromStart) {
  const before = all.toReversed();
  while (before.join("").length > rules.excerpts.SNIPPET_CHARACTERS / 2) before.pop();
  if (fromStart && before.length === all.length) return all.length;
  const sentence = before.findIndex((word) => /(?:[.!?] |。)$/.test(word));
  const clean = before.findIndex(
    (word, count) => count >= rules.excerpts.WORDS_BEFORE_MATCH && word.endsWith(" "),
  );
  return [sentence, clean, Math.min(rules.excerpts.WORDS_BEFORE_MATCH, before.length)].filter(
    (count) => count >= 0,
  )[0];
}

/**
 * Joins the `shown` words, of which the first has the number `first`, and marks the matches.
 * @param {Analysis} analysis @param {string[]} shown @param {number} first @param {Found[]} matches
 * @param {string} opening
 * @returns {[string, Marks]}
 */
function marked({ extents }, shown, first, matches, opening) {
  const cut = shown.map((word) => cutTo(word, rules.excerpts.LONGEST_WORD));
  /** @param {number} place @param {number} inside */
  const offset = (place, inside) =>
    lengthOf(opening + cut.slice(0, place - first).join("") + cut[place - first].slice(0, inside));
  /** @type {Marks} */
  const marks = [];
  for (const { start, stop, symbol } of matches.filter(
    (each) => each.start >= first && each.start < first + cut.length,
  )) {
    const last = Math.min(stop, first + cut.length) - 1;
    const at = symbol ? shown[start - first].indexOf(symbol) : extents[start][0];
    const [left, right] = [offset(start, at), offset(last, symbol ? at + symbol.length : extents[last][1])];
    const before = marks[marks.length - 1];
    if (before && left <= before[1])
      before.splice(0, 2, Math.min(left, before[0]), Math.max(right, before[1]));
    else if (left < right) marks.push([left, right]);
  }
  return [opening + cut.join(""), marks];
}
