// The steps that read a line's clauses as a person means them, as in querier/query/intent.py.

import { splitCompound } from "./alternatives.js";
import { changed, group, isPlain, textOf, texts } from "./parser.js";
import { together } from "./pieces.js";
import { makeWords, stopwordWeights } from "./query-words.js";
import { rules } from "./rules.js";
import { fold, isUnspaced, tokens, words } from "./words.js";

/**
 * @typedef {import("./parser.js").Clause} Clause
 * @typedef {import("./parser.js").Query} Query
 * @typedef {import("./matching.js").Matcher} Matcher
 */

/** @param {Clause} clause */
const isWords = (clause) => clause.plain && !clause.operator;

/**
 * Whether a clause is plain words that stand beside no operator.
 * @param {Clause} clause @param {number} number @param {Clause[]} clauses
 */
const isFree = (clause, number, clauses) =>
  isWords(clause) && !clauses[number - 1]?.operator && !clauses[number + 1]?.operator;

/** The words and phrases of some clauses, each with whether it is optional. @param {Clause[]} clauses */
export const operandsOf = (clauses) =>
  clauses
    .filter((clause) => !clause.operator)
    .flatMap(({ query, optional }) =>
      texts(query).map((text) => /** @type {[typeof text, boolean]} */ ([text, !!optional])),
    );

/** Whether the line stops at the end of a word. @param {string} line @param {Clause[]} clauses */
export function endsInWord(line, clauses) {
  const last = clauses.at(-1);
  const token = last && line.endsWith(last.typed) && texts(last.query, true).at(-1)?.tokens.at(-1);
  return !!token && tokens(token).length > 0 && line.endsWith(token);
}

/**
 * In prose, "and" and "or" are words, and brackets hold an aside.
 * @param {Clause[]} clauses @param {Matcher} matcher
 */
export function readProse(clauses, { site }) {
  if (clauses.every(isWords)) return;
  const plain = clauses.filter(isWords).map((clause) => fold(clause.typed));
  const stopwords = stopwordWeights(plain, site);
  const isSentence =
    plain.filter((word) => stopwords.has(word)).length >= rules.stopwords.STOPWORDS_OF_A_SENTENCE;
  const isMessage = clauses.filter(isFree).length >= rules.intent.FREE_WORDS_OF_PROSE;
  for (const clause of clauses) {
    const { typed, query } = clause;
    if (typed === "and" ? isSentence || isMessage : typed === "or" && isSentence) clause.operator = "";
    clause.plain ||=
      isSentence && typed[0] === "(" && isPlain(query) && !tokens(typed.toLowerCase()).includes("and");
  }
}

/**
 * Reads `-x` as a flag, not a negation, if a page writes it so and has an earlier word of the query too.
 * @param {Clause[]} clauses @param {Matcher} matcher @param {boolean} unfinished
 */
export function readFlags(clauses, matcher, unfinished) {
  const read = together(clauses, (clause, number) => {
    const { query, typed } = clause;
    const [name = "", ...values] = tokens(typed);
    if (query.op !== "not" || !isPlain(query.parts[0]) || typed.includes("(") || name[0] !== "-")
      return clause;
    const prefix = unfinished && number === clauses.length - 1 && !values.length;
    const flag = textOf(name, { quoted: true, prefix });
    const earlier = makeWords(operandsOf(clauses.slice(0, number)), matcher.site);
    const commands = earlier.filter((word) => !word.stopword).map((word) => word.text);
    if (!matcher.count(clauses.length > 1 ? group("and", [flag, group("or", commands)]) : flag))
      return clause;
    const meant = values.length ? group("and", [flag, ...values.map((value) => textOf(value))]) : flag;
    return { query: meant, typed, plain: true, negations: [] };
  });
  Object.assign(clauses, read);
}

/** A negated word stays whole. @param {Query} query @returns {Query} */
export function lastAsPrefix(query) {
  if (query.op === "text") return changed(query, { prefix: true });
  if (query.op !== "and" && query.op !== "or") return query;
  return group(query.op, [...query.parts.slice(0, -1), ...query.parts.slice(-1).map(lastAsPrefix)]);
}

/**
 * Makes plain words optional, but for those beside `and`, and all of a line that has `or`.
 * @param {Clause[]} clauses @param {Matcher} matcher
 */
export function makeOptional(clauses, matcher) {
  if (clauses.some((clause) => clause.operator === "or")) return;
  together(clauses.filter(isFree), (clause) => {
    clause.query = group("and", together(texts(clause.query), (text) => knownParts(text, matcher)).flat());
    clause.optional = true;
  });
}

/**
 * Takes apart a word that no page has, if the site has its parts.
 * @param {import("./parser.js").Text} text @param {Matcher} matcher
 */
function knownParts(text, matcher) {
  const [token] = text.tokens;
  let parts = words(token);
  const mayBeCompound = parts.length > 1 || rules.morphology.COMPOUNDING.includes(matcher.site.languages[0]);
  if (!mayBeCompound || text.quoted || isUnspaced(token) || matcher.count(text)) return [text];
  if (parts.length === 1) parts = splitCompound(token, matcher);
  else if (text.prefix || matcher.count(textOf(parts.join(""))) || !parts.every((part) => matcher.has(part)))
    parts = [];
  return parts.length ? parts.map((part) => textOf(part)) : [text];
}
