// Other ways in which a site may write a query's words, as in querier/query/alternatives.py and morphology.py.

import { patterns } from "./matching.js";
import { group, textOf } from "./parser.js";
import { together } from "./pieces.js";
import { rules } from "./rules.js";
import { stemKeys } from "./stems.js";
import { fold, isAlnum, isAlpha, isUnspaced, lengthOf, words } from "./words.js";

/**
 * @typedef {import("./query-words.js").Word} Word
 * @typedef {import("./parser.js").Text} Text
 * @typedef {import("./matching.js").Matcher} Matcher
 */

/** @param {Word} word */
const mayBeRespaced = (word) => !word.text.quoted && !isUnspaced(word.label);
/** @param {Word} word */
const isPlainContent = (word) => !word.stopword && !word.text.quoted;

/**
 * Lets a word match as two, and two neighbours as one, where the site writes them so.
 * @param {Word[]} asked @param {Matcher} matcher
 */
export function addSpacings(asked, matcher) {
  if (asked.length > rules.alternatives.MAX_WORDS_TO_RESPACE) return;
  const singles = asked.filter((word) => mayBeRespaced(word) && !word.stopword).map((word) => [word]);
  const pairs = asked.slice(1).map((right, number) => [asked[number], right]);
  const runs = [...singles, ...pairs.filter(([left, right]) => canJoin(left, right, matcher))];
  together(runs, (run) => {
    const [left, right] = run;
    const found = right ? asOneWord(left, right, matcher) : respaced(left.text, matcher);
    for (const text of found) for (const word of run) word.allow(text, rules.alternatives.RESPACED, !!right);
  });
}

/** @param {Word} left @param {Word} right @param {Matcher} matcher */
function canJoin(left, right, { site }) {
  const both = [left, right];
  if (!both.every(mayBeRespaced) || left.text.prefix || left.text.field !== right.text.field) return false;
  if (both.every((word) => word.stopword || site.stopwordsOf("en").has(fold(word.label)))) return false;
  const hasLetter = both.some((word) => word.stopword && word.label.length === 1);
  return !hasLetter && isAlpha(left.label) && isAlnum(right.label);
}

/** @param {Word} left @param {Word} right @param {Matcher} matcher */
function asOneWord(left, right, matcher) {
  const text = textOf(left.label + right.label, right.text);
  if (text.prefix) return matcher.count(text) ? [text] : [];
  // Most neighbours make no word. The terms beside the left one show that, and spare a search for forms.
  const start = fold(left.label + right.label.slice(0, right.label.length > 3 ? 3 : 2));
  if (!matcher.site.lexicon.hasStart(start) || !matcher.count(text)) return [];
  return matcher.sources(patterns(text)[0]).some(({ term }) => term?.includes(start)) ? [text] : [];
}

/** @param {Text} text @param {Matcher} matcher */
function respaced(text, matcher) {
  const [token] = text.tokens;
  if (text.prefix || text.field) return [];
  if (/[^-]-+[^-]/.test(token)) return [textOf(words(token).join(""))].filter((each) => matcher.count(each));
  const mayBeSplit = isAlnum(token) && rules.alternatives.SPLIT_LENGTHS.includes(lengthOf(token));
  if (!mayBeSplit || matcher.count(text) > rules.alternatives.MAX_DOCUMENTS_TO_SPLIT) return [];
  const folded = fold(token);
  const spellings = [folded, folded.endsWith("s") ? folded.slice(0, -1) : `${folded}s`];
  const phrases = together(spellings, (spelling, isOther) => {
    const least = rules.alternatives.SHORTEST_HALF + isOther;
    return matcher.site.lexicon
      .pairCuts(spelling)
      .filter(
        (cut) =>
          cut >= rules.alternatives.SHORTEST_HALF && Math.min(spelling.length, folded.length) - cut >= least,
      )
      .map((cut) => textOf([spelling.slice(0, cut), spelling.slice(cut)], { quoted: true }));
  });
  return together(phrases.flat(), (phrase) => (matcher.count(phrase) ? phrase : [])).flat();
}

/**
 * Lets each word match in compounds, and with or without what its language joins to it.
 * @param {Word[]} asked @param {Matcher} matcher
 */
export function addJoinedForms(asked, matcher) {
  const { languages } = matcher.site;
  const hasAny = (/** @type {string[]} */ listed) => languages.some((each) => listed.includes(each));
  const plain = asked.filter(isPlainContent);
  together(plain, (word) => {
    const { label } = word;
    if (
      hasAny(rules.morphology.COMPOUNDING) &&
      isAlpha(label) &&
      label.length >= rules.morphology.SHORTEST_PART
    ) {
      const compounds = new Set(matcher.groups(label).flatMap(([, , own]) => own?.split(" ") ?? []));
      for (const compound of [...compounds].slice(0, rules.morphology.MAX_COMPOUNDS / plain.length)) {
        word.allow(textOf(compound, { quoted: true }), rules.morphology.IN_COMPOUND);
      }
    }
    const [before, after] = label.split(/['’](.*)/);
    for (const bare of after
      ? [hasAny(rules.morphology.ELIDING) && after, hasAny(rules.morphology.AGGLUTINATING) && before]
      : []) {
      if (bare && bare.length > 1 && matcher.count(textOf(bare)))
        word.allow(textOf(bare), rules.morphology.WITHOUT_CLITIC);
    }
    // In an agglutinating language, a word's start is taken as its root.
    const letters = words(label)[0].slice(0, rules.morphology.ROOT_LETTERS);
    const root = textOf(letters, { prefix: true });
    const hasRoot = isAlpha(letters) && letters.length > rules.morphology.SHORTEST_PART;
    if (hasRoot && rules.morphology.AGGLUTINATING.includes(languages[0]) && matcher.count(root)) {
      word.allow(root, rules.morphology.SAME_ROOT);
    }
    together(withOtherPrefixes(fold(label)), (other) => {
      if (matcher.has(other)) word.allow(textOf(other, { quoted: true }), rules.morphology.WITH_PREFIX);
    });
  });
}

/** @param {string} folded */
function withOtherPrefixes(folded) {
  /** @type {[[string, string], string][]} */
  const scripts = rules.morphology.PREFIXES;
  const listed = scripts.find(([[first, last]]) => first <= folded[0] && folded[0] <= last)?.[1];
  const prefixes = listed ? ["", ...listed.split(" ")] : [];
  return prefixes
    .filter(
      (own) =>
        folded.startsWith(own) && (!own || folded.length - own.length >= rules.morphology.SHORTEST_PART),
    )
    .flatMap((own) => prefixes.map((prefix) => prefix + folded.slice(own.length)))
    .filter((other) => other !== folded);
}

/** Two words of the site that make up the token, or none. @param {string} token @param {Matcher} matcher */
export function splitCompound(token, matcher) {
  const stopwords = matcher.site.stopwordsOf(matcher.site.languages[0]);
  const least = rules.morphology.SHORTEST_SPLIT_PART;
  const length = isAlpha(token) ? Math.min(token.length, 40) - 2 * least + 1 : 0;
  const cuts = Array.from({ length }, (_, step) => least + step);
  const splits = together(cuts, (cut) => {
    const [start, rest] = [token.slice(0, cut), token.slice(cut)];
    if (!matcher.has(rest) || rules.morphology.SUFFIXES.includes(fold(rest))) return [];
    return /** @type {string[]} */ (rules.morphology.LINKS)
      .filter((link) => start.endsWith(link) && cut - link.length >= rules.morphology.SHORTEST_PART)
      .map((link) => [start.slice(0, cut - link.length), rest])
      .filter(([first]) => matcher.has(first) && !stopwords.has(fold(first)));
  });
  return splits.flat()[0] ?? [];
}

/** The owner's groups of words and phrases. A query's word may be any form of a listed one. */
export class Synonyms {
  /**
   * Each phrase, the keys of each of its words, and its group.
   * @type {{text: Text, keys: unknown[][], all: Text[]}[]}
   */
  #phrases = [];
  /** By each word of the phrases, in lower case. @type {Map<string, import("./parser.js").Query>} */
  #groups = new Map();

  /** @param {[string[], unknown[][]][][]} groups @param {import("./site.js").Site} site */
  constructor(groups, site) {
    this.site = site;
    for (const phrases of groups) {
      const all = phrases.map(([said]) => textOf(said, { quoted: said.length > 1 }));
      for (const [number, [said, keys]] of phrases.entries()) {
        this.#phrases.push({ text: all[number], keys, all });
        for (const token of said) this.#groups.set(token.toLowerCase(), group("or", all));
      }
    }
  }

  /** Whether the word, in some form, is in one of the phrases. @param {string} word */
  has(word) {
    const own = this.#keys(word);
    return this.#phrases.some(({ keys }) => keys.flat().some((key) => own.includes(key)));
  }

  /**
   * The words of the groups that pass a test, and that some page has in some way.
   * @param {(folded: string) => boolean} test @param {Matcher} matcher
   */
  where(test, matcher) {
    const listed = [...this.#groups].filter(([word]) => test(fold(word)));
    const counted = together(listed, ([spelling, query]) => ({ spelling, documents: matcher.count(query) }));
    return counted.filter((word) => word.documents);
  }

  /**
   * Gives the words that make a phrase of a group the other phrases as alternatives.
   * @param {Word[]} asked
   */
  expand(asked) {
    /** By position in the query. @type {unknown[][]} */
    const at = [];
    for (const { label, position } of this.#phrases.length ? asked.filter((each) => !each.text.quoted) : []) {
      for (const [step, each] of words(label).entries()) at[position + step] = this.#keys(each);
    }
    const last = asked[asked.length - 1];
    if (at.length && last.text.prefix && last.label.length >= rules.alternatives.SHORTEST_BEGUN_SYNONYM) {
      const begun = [...this.#groups.keys()].filter((own) => fold(own).startsWith(fold(last.label)));
      at[at.length - 1].push(...begun.flatMap((own) => this.#keys(own)));
    }
    for (const start of at.keys()) {
      for (const { text, keys, all } of this.#phrases) {
        if (!keys.every((own, step) => own.some((key) => at[start + step]?.includes(key)))) continue;
        const run = asked.filter(
          (word) => word.position >= start && word.position + word.width <= start + keys.length,
        );
        for (const other of all.filter(({ key }) => key !== text.key)) {
          for (const word of run) word.allow(other, rules.alternatives.SYNONYM, run.length > 1);
        }
      }
    }
  }

  /**
   * Two words that share a key are the same word, or forms of one.
   * @param {string} word @returns {unknown[]}
   */
  #keys(word) {
    return this.#phrases.length ? [fold(word), ...stemKeys(word, this.site).map(({ key }) => key)] : [];
  }
}
