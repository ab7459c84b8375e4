// The query language, as querier/query/parser.py reads it: a line of text to clauses.

import { QueryError } from "./pieces.js";
import { rules } from "./rules.js";
import { bareTokens, isSymbol, lengthOf, tokens, words } from "./words.js";

/**
 * Two queries are equal if their keys are.
 * @typedef {{op: "text", key: string, tokens: string[], field: string, quoted: boolean, prefix: boolean}}
 *   Text
 * @typedef {{op: "filter", key: string, name: string, value: string}} Filter
 * @typedef {{op: "and" | "or" | "not", key: string, parts: Query[]}} Group
 * @typedef {Text | Filter | Group} Query
 * @typedef {{query: Query, typed: string, plain: boolean, negations: string[], operator?: string,
 *   optional?: boolean}} Clause
 * @typedef {(name: string, value: string) => boolean} IsFilter
 */

const ITEM = new RegExp(
  String.raw`(?<close>\))|(?<minus>(?<![^\s(])-(?=[^\s)-])(?![<=>*+/|&!?~^%]+(?:[\s)]|$)))?` +
    String.raw`(?:(?<field>title|artist|album|site|url):(?=[^\s:)]))?` +
    String.raw`(?:(?<open>\()|["“”„](?<quoted>[^"“”„]*)["“”„]?|(?<bare>[^\s()"“”„]+))`,
  "gi",
);

/** @param {string | string[]} said @returns {Text} */
export function textOf(said, { field = "", quoted = false, prefix = false } = {}) {
  const own = [said].flat();
  return {
    op: "text",
    key: JSON.stringify([own, field, quoted, prefix]),
    tokens: own,
    field,
    quoted,
    prefix,
  };
}

/** @param {Text} text @param {Partial<Text>} changes */
export const changed = (text, changes) => textOf(changes.tokens ?? text.tokens, { ...text, ...changes });

/** @param {string} name @param {string} value @returns {Filter} */
export const filterOf = (name, value) => ({ op: "filter", key: JSON.stringify([name, value]), name, value });

/** @param {Group["op"]} op @param {Query[]} parts @returns {Group} */
export const group = (op, parts) => ({ op, key: `${op}(${parts.map((part) => part.key)})`, parts });

/** @param {Group["op"]} op @param {Query[]} parts @returns {Query | undefined} */
const joined = (op, parts) => (parts.length > 1 ? group(op, parts) : parts[0]);

/**
 * The words and phrases that a query asks for. With `negated`, those it excludes too.
 * @param {Query} query @returns {Text[]}
 */
export function texts(query, negated = false) {
  if (query.op === "text") return [query];
  if (query.op === "filter" || (query.op === "not" && !negated)) return [];
  return query.parts.flatMap((part) => texts(part, negated));
}

/** Whether the query is words and nothing else. @param {Query} query @returns {boolean} */
export function isPlain(query) {
  if (query.op === "and") return query.parts.every(isPlain);
  return query.op === "text" && !(query.field || query.quoted || query.prefix);
}

/**
 * Applies the operators: `or` separates alternatives, and all else must hold together.
 * @param {Clause[]} clauses
 */
export function combine(clauses) {
  /** @type {Query[][]} */
  const alternatives = [[]];
  for (const clause of clauses) {
    if (!clause.operator) alternatives[alternatives.length - 1].push(clause.query);
    else if (clause.operator === "or") alternatives.push([]);
  }
  return joined(
    "or",
    alternatives.flatMap((parts) => joined("and", parts) ?? []),
  );
}

/** @param {string} line @param {IsFilter} isFilter */
export function parseClauses(line, isFilter) {
  const tooLong = (/** @type {number} */ limit, /** @type {string} */ unit) =>
    new QueryError(`The query is too long: the limit is ${limit.toLocaleString("en")} ${unit}. Shorten it.`);
  if (lengthOf(line) > rules.parser.MAX_CHARACTERS) throw tooLong(rules.parser.MAX_CHARACTERS, "characters");
  if (tokens(line).flatMap(words).length > rules.parser.MAX_WORDS)
    throw tooLong(rules.parser.MAX_WORDS, "words");
  const items = [...line.matchAll(ITEM)];
  let next = 0;

  /** Reads to the bracket that closes this group. @param {string} field @param {number} depth */
  function readGroup(field, depth) {
    if (depth > rules.parser.MAX_NESTING) {
      throw new QueryError(`The query has brackets more than ${rules.parser.MAX_NESTING} deep. Use fewer.`);
    }
    /** @type {Clause[]} */
    const found = [];
    let end = line.length;
    while (next < items.length) {
      const item = items[next++];
      if (!item.groups?.close) found.push(...readClause(item, field, depth));
      else if (depth) {
        end = item.index + 1;
        break;
      }
    }
    const worded = found.filter((each) => !(each.plain && /^(?:[/&?!:*+=<>|]|-+|\.+)$/.test(each.typed)));
    const clauses = worded.length ? worded : found;
    for (let number = 1; number < clauses.length - 1; number++) {
      const word = clauses[number].typed.toLowerCase();
      if (/^(and|or)$/.test(word) && !clauses[number - 1].operator) clauses[number].operator = word;
    }
    return { clauses, end };
  }

  /** @param {RegExpExecArray} item @param {string} outerField @param {number} depth @returns {Clause[]} */
  function readClause(item, outerField, depth) {
    const { minus, open, bare, quoted, field: ownField } = item.groups ?? {};
    const field = (ownField ?? outerField).toLowerCase();
    const following = items[next];
    const isNamed = !field && bare?.endsWith(":") && following?.index === item.index + item[0].length;
    const value = isNamed && following.groups?.quoted?.trim().toLowerCase();
    let typed = item[0];
    /** @type {string[]} */
    let negations = [];
    let query;
    if (open) {
      const { clauses, end } = readGroup(field, depth + 1);
      typed = line.slice(item.index, end);
      negations = clauses.flatMap((clause) => clause.negations);
      query = combine(clauses);
    } else if (value && isFilter(bare.slice(0, -1).toLowerCase(), value)) {
      typed += items[next++][0];
      query = filterOf(bare.slice(0, -1).toLowerCase(), value);
    } else query = operand(bare ?? quoted, !bare, field, isFilter);
    if (!query) return [];
    if (minus) return [{ query: group("not", [query]), typed, plain: false, negations: [typed.slice(1)] }];
    return [{ query, typed, plain: !!bare && !field && query.op !== "filter", negations }];
  }

  const { clauses } = readGroup("", 0);
  const prefixes = clauses.flatMap((clause) => texts(clause.query, true)).filter((text) => text.prefix);
  if (prefixes.length > rules.parser.MAX_PREFIXES) {
    throw new QueryError(`A query may have ${rules.parser.MAX_PREFIXES} words that end in *. Use fewer.`);
  }
  return clauses;
}

/** @param {string} said @param {boolean} quoted @param {string} field @param {IsFilter} isFilter */
function operand(said, quoted, field, isFilter) {
  if (field === "site" || field === "url") return said ? filterOf(field, said.toLowerCase()) : undefined;
  if (quoted && tokens(said).length) return textOf(tokens(said), { field, quoted });
  const [name, value] = said.toLowerCase().split(/:(.*)/s);
  if (value && !field && isFilter(name, value)) return filterOf(name, value);
  const found = bareTokens(said).map((token, number, all) => {
    const prefix = said.endsWith("*") && number === all.length - 1 && !isSymbol(token);
    return textOf(token, { field, prefix });
  });
  return joined("and", found);
}
