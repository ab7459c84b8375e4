// From a line of text to what is searched, by the steps of querier/query/rewrite.py.

import { addJoinedForms, addSpacings } from "./alternatives.js";
import { endsInWord, lastAsPrefix, makeOptional, operandsOf, readFlags, readProse } from "./intent.js";
import { changed, combine, group, isPlain, parseClauses } from "./parser.js";
import { alongside } from "./pieces.js";
import { makeWords } from "./query-words.js";
import { rules } from "./rules.js";
import { prefetch } from "./scores.js";
import { correctSpelling, respell } from "./spelling.js";

/**
 * @typedef {import("./parser.js").Query} Query
 * @typedef {import("./query-words.js").Word} Word
 * @typedef {import("./matching.js").Matcher} Matcher
 * @typedef {object} Rewrite
 * @property {string} line As it is searched.
 * @property {Query} [required] What every hit matches.
 * @property {Word[]} words
 * @property {Word[]} content The words that are no stop words.
 * @property {import("./query-words.js").Alternative[]} extras They add to a hit's score, and do nothing else.
 * @property {boolean} unfinished The last word is searched as a prefix.
 * @property {string[]} [excluded]
 * @property {boolean} [isCorrected]
 * @property {boolean} [onlyWordsRequired]
 */

/**
 * @param {string} line @param {{typing?: boolean, correct?: boolean}} options @param {Matcher} matcher
 * @returns {Rewrite}
 */
export function rewrite(line, { typing = false, correct = true }, matcher) {
  const { site } = matcher;
  const clauses = parseClauses(line, (name, value) => site.addresses.isFilter(name, value));
  const endsOpen = endsInWord(typing ? line : line.trimEnd(), clauses);
  let unfinished = typing && endsOpen;
  readProse(clauses, matcher);
  readFlags(clauses, matcher, unfinished);
  const onlyWords = clauses.every((clause) => isPlain(clause.query) && clause.operator !== "or");
  for (const last of unfinished ? clauses.slice(-1) : []) last.query = lastAsPrefix(last.query);

  // What the words will need is fetched at once, and not step by step.
  const typedWords = () => prefetch(line, makeWords(operandsOf(clauses), site), unfinished, matcher);
  const asked = alongside(typedWords, () => {
    makeOptional(clauses, matcher);
    const found = makeWords(operandsOf(clauses), site);
    addSpacings(found, matcher);
    addJoinedForms(found, matcher);
    if (correct) correctSpelling(found, unfinished, endsOpen, matcher);
    site.synonyms.expand(found);
    return found;
  });
  unfinished ||= asked.some((word) => word.typed && word.text.prefix);

  const required = combine(clauses.filter((clause) => !clause.optional));
  const bound = asked.filter((word) => !word.optional);
  const replacements = new Map(bound.map((word) => [(word.typed ?? word.text).key, word.query]));
  const corrected = new Map(asked.map((word) => [word.typed?.tokens[0] ?? word.label, word.label]));
  const isCorrected = [...corrected].some(([typed, meant]) => typed !== meant);
  return {
    line: isCorrected ? respell(line, corrected) : line,
    required: required && substitute(required, replacements),
    words: asked,
    content: asked.filter((word) => !word.stopword),
    extras: extrasOf(asked, unfinished, matcher),
    unfinished,
    excluded: clauses.flatMap((clause) => (clause.plain ? [] : clause.negations)),
    isCorrected,
    onlyWordsRequired: onlyWords && !!required,
  };
}

/**
 * For the closest pages: each word is optional, and the query's own hits are left out.
 * @param {Rewrite} searched @param {Matcher} matcher @returns {Rewrite}
 */
export function loosened({ line, required, words: typed, unfinished }, { site }) {
  const asked = makeWords(
    typed.map((word) => [word.text, true]),
    site,
  );
  for (const word of asked) {
    word.alternatives = typed.find(({ text }) => text.key === word.text.key)?.alternatives ?? [];
  }
  const content = asked.filter((word) => !word.stopword);
  return {
    line,
    required: required && group("not", [required]),
    words: asked,
    content,
    extras: [],
    unfinished,
  };
}

/**
 * The unfinished word as a whole word, and each alternative for several words.
 * @param {Word[]} asked @param {boolean} unfinished @param {Matcher} matcher
 */
function extrasOf(asked, unfinished, matcher) {
  const whole = asked
    .slice(-1)
    .filter((word) => unfinished && word.text.prefix)
    .map((word) => ({ text: changed(word.text, { prefix: false }), weight: rules.rewrite.WHOLE_WORD }))
    .filter(({ text }) => matcher.count(text) <= rules.rewrite.MAX_WITH_WHOLE_WORD);
  const shared = asked.flatMap((word) => word.alternatives.filter((each) => each.shared));
  const distinct = new Map(
    shared.map(({ text }) => [text.key, { text, weight: rules.rewrite.SHARED_ALTERNATIVE }]),
  );
  return [...whole, ...distinct.values()];
}

/**
 * Puts each word's correction and alternatives in its place.
 * @param {Query} query @param {Map<string, Query>} replacements @returns {Query}
 */
function substitute(query, replacements) {
  if (query.op !== "and" && query.op !== "or") return replacements.get(query.key) ?? query;
  return group(
    query.op,
    query.parts.map((part) => substitute(part, replacements)),
  );
}
