// What a bundle is asked: the answer to a query, as querier/engine.py gives it, and what the box needs besides.

import { byKeys } from "./addresses.js";
import { Chooser, countFacets } from "./choosing.js";
import { makeHit } from "./hits.js";
import { operandsOf } from "./intent.js";
import { BODY, HEADINGS, POSTING, TITLE } from "./lexicon.js";
import { group, parseClauses } from "./parser.js";
import { QueryError, together } from "./pieces.js";
import { lacking, languageOfSentence, makeWords } from "./query-words.js";
import { loosened, rewrite } from "./rewrite.js";
import { rules } from "./rules.js";
import { best, Scorer } from "./scores.js";
import { bestSections } from "./sections.js";
import { Snippets } from "./snippets.js";
import { respell, suggestions } from "./spelling.js";
import { isUnspaced, textKey } from "./words.js";

/**
 * @typedef {import("./matching.js").Matcher} Matcher
 * @typedef {import("./site.js").Site} Site
 * @typedef {import("./rewrite.js").Rewrite} Rewrite
 * @typedef {{limit?: number, offset?: number, typing?: boolean, correct?: boolean, filters?: string[],
 *   facets?: boolean, sort?: string, languages?: string[]}} Options
 */

/** @param {Matcher} matcher @param {string} line @param {Options} options */
export function search(matcher, line, options = {}) {
  const { site } = matcher;
  const { limit = 10, offset = 0, sort = "relevance", languages = [] } = options;
  if (!(Number.isInteger(limit) && limit > 0 && Number.isInteger(offset) && offset >= 0)) {
    throw new QueryError("The limit must be a whole number from 1, and the offset one from 0.");
  }
  if (sort !== "relevance" && sort !== "date") throw new QueryError("The sort must be relevance or date.");
  const filters = [options.filters ?? []].flat().map((text) => site.addresses.parseFilter(text));
  const searched = rewrite(line, options, matcher);
  const queryLanguage = languageOfSentence(
    searched.words.map((word) => word.label),
    site,
  );
  const wishes = {
    filters,
    queryLanguage,
    languages: queryLanguage ? [queryLanguage, ...languages] : languages,
  };
  const { hits, shown, chooser } = find(
    matcher,
    searched,
    wishes,
    { limit, offset, sort },
    pinsFor(line, searched, site),
  );
  const mayBeNear = !shown.length && !offset && searched.onlyWordsRequired;
  const closest = { limit: Math.min(limit, rules.engine.NEAR_PAGES), offset: 0, sort: "relevance" };
  const unknown = searched.content.filter(
    (word) => !word.text.field && !isUnspaced(word.label) && !matcher.count(word.query),
  );
  const wantsSuggestion = unknown.length || !(shown.length || searched.isCorrected);
  const suggested = wantsSuggestion ? suggestions(searched.content, matcher) : new Map();
  return {
    query: line,
    total: shown.length,
    suggestion: suggested.size ? respell(searched.line, suggested) : null,
    hits,
    near: mayBeNear ? find(matcher, loosened(searched, matcher), wishes, closest, []).hits : [],
    match: "best",
    corrected: searched.isCorrected ? searched.line : null,
    excluded: searched.excluded,
    ...(options.facets && {
      facets: countFacets(site.addresses, chooser.matching, filters, (own, passed) =>
        chooser.choose(own, passed),
      ),
    }),
    unknown: [...new Set(unknown.map((word) => word.label))],
    dated: shown.some((address) => site.columns.dates[address]),
  };
}

/**
 * A pin applies to the query as typed, as corrected, or without its stop words and filters.
 * @param {string} typed @param {Rewrite} searched @param {Site} site @returns {import("./hits.js").Pin[]}
 */
function pinsFor(typed, { line, words, content }, { root }) {
  const bare = [words, content].map((own) => own.map((word) => word.label).join(" "));
  const key = [typed, line, ...bare].map(textKey).find((each) => Object.hasOwn(root.pins, each));
  return key ? root.pins[key] : [];
}

/**
 * @param {Matcher} matcher @param {Rewrite} searched @param {import("./choosing.js").Wishes} wishes
 * @param {{limit: number, offset: number, sort: string}} page @param {import("./hits.js").Pin[]} pins
 */
function find(matcher, searched, wishes, { limit, offset, sort }, pins) {
  const { site } = matcher;
  const { addresses, columns } = site;
  const scorer = new Scorer(matcher, searched);
  const pinned = pins.map(([address]) => address);
  const chooser = new Chooser(matcher, searched, wishes, scorer.strengths, pinned);
  const shown = chooser.choose(wishes.filters);
  const rounded = (/** @type {number} */ score) =>
    Math.round(score * 10 ** rules.scores.DECIMALS) / 10 ** rules.scores.DECIMALS;
  const scores = scorer
    .scores(shown, chooser.lacking)
    .map((score, hit) => rounded(score * site.root.boosts[columns.boosts[shown[hit]]]));
  for (const address of pinned.toReversed().filter((each) => shown.includes(each))) {
    scores[shown.indexOf(address)] = rounded(scores[best(scores, 1)[0]] + 1);
  }

  const fields = searched.words.map((word) => word.text.field);
  const isAlbum =
    [...fields, ...wishes.filters.map(({ name }) => name)].includes("album") &&
    fields.every((field) => field === "album" || field === "artist");
  /** @type {((hit: number) => number)[]} */
  const keys =
    sort === "date"
      ? [(hit) => -columns.dates[shown[hit]], (hit) => -scores[hit]]
      : [
          (hit) => addresses.code("album", shown[hit]),
          (hit) => columns.tracks[shown[hit]],
          (hit) => addresses.code("artist", shown[hit]),
        ];
  const order =
    sort === "date" || isAlbum ? [...shown.keys()].sort(byKeys(keys)) : best(scores, offset + limit);
  const chosen = order.slice(offset, offset + limit);

  const documents = chosen.map((hit) => addresses.documents[shown[hit]]);
  const sections = bestSections(
    documents,
    searched.words,
    scorer.pairs.map(({ row }) => row),
    matcher,
  );
  const snippets = new Snippets(searched.words, matcher);
  const optional = searched.words.filter((word) => word.optional);
  const hits = together(chosen, (hit, rank) => ({
    ...makeHit(site, snippets, shown[hit], sections[rank], pins[pinned.indexOf(shown[hit])]),
    score: scores[hit],
    lacks: lacking(optional, (word) => matcher.documentsMatching(word.query)[documents[rank]] > 0, site),
  }));
  return { hits, shown, chooser };
}

/**
 * The line with its last word finished, in each way that the pages with its other words have.
 * @param {Matcher} matcher @param {string} line
 */
export function complete(matcher, line, limit = 10) {
  const { site } = matcher;
  const letter = "[\\p{L}\\p{N}_]";
  const lastWord = new RegExp(
    `(?<!${letter}|[.:-])${letter}(?:${letter}|\\.|::)*$|(?<!${letter})${letter}+$`,
    "u",
  );
  const [start] = lastWord.exec(line.slice(-200)) ?? [];
  if (!start) return [];
  const before = line.slice(0, -start.length);
  const wholeItems = before.slice(0, before.lastIndexOf(" ") + 1);
  let earlier;
  try {
    earlier = rewrite(wholeItems, {}, matcher);
  } catch (error) {
    if (error instanceof QueryError) return [];
    throw error;
  }
  const hasContent = makeWords(operandsOf(parseClauses(wholeItems, () => false)), site, true).some(
    (word) => !word.stopword,
  );
  const parts = [
    ...(hasContent ? earlier.content.map((word) => word.query) : []),
    earlier.required ?? [],
  ].flat();
  const isWanted = matcher.documentsMatching(group("and", parts));
  const weights = { [BODY]: 1, [TITLE]: 10, [HEADINGS]: 2 };
  const scored = site.lexicon.startingWith(start).map(({ spelling, postings }) => {
    const own = postings();
    let score = 0;
    for (let at = 0; at < own.length; at += POSTING) {
      const isFirst = own[at] !== own[at - POSTING] || own[at + 1] !== own[at + 1 - POSTING];
      if (isFirst && isWanted[own[at]]) score += weights[own[at + 1]] ?? 0;
    }
    return { spelling, score };
  });
  const likeliest = scored.filter(({ score }) => score).sort((a, b) => b.score - a.score);
  // What was typed keeps its own letter case.
  return likeliest
    .slice(0, limit)
    .map(({ spelling }) =>
      spelling.startsWith(start.toLowerCase()) ? line + spelling.slice(start.length) : before + spelling,
    );
}

/** What the box offers before anything is typed. @param {Matcher} matcher */
export function overview({ site }, language = "") {
  const { addresses, root } = site;
  const all = countFacets(addresses, addresses.all, [], (_, passed) => addresses.onePerFamily(passed, []));
  const ranks = addresses.languageRanks(language ? [language] : []);
  const [code] = [...ranks.keys()].filter((each) => ranks[each] < 0).sort((a, b) => ranks[a] - ranks[b]);
  return {
    size: site.size,
    facets: Object.fromEntries(Object.entries(all).filter(([, counts]) => Object.keys(counts).length > 1)),
    examples: site.pieces.get(root.examples).head[code ?? 0],
  };
}

/**
 * The language and version of a page, as far as they are known. It need not be indexed.
 * @param {Matcher} matcher @param {string} link
 */
export function facetsOf({ site: { addresses } }, link) {
  const bare = (/** @type {string} */ url) =>
    url.replace(/^\w+:\/\/[^/]*|[?#].*/g, "").replace(/(\/index)?\.html$|\/$/, "");
  const wanted = bare(link);
  const address = addresses.urls().findIndex((url) => bare(url) === wanted);
  const versions = addresses.fields.get("version")?.values ?? [];
  const known =
    address < 0
      ? { version: wanted.split("/").find((folder) => folder && versions.includes(folder)) }
      : { lang: addresses.value("lang", address), version: addresses.value("version", address) };
  return Object.fromEntries(Object.entries(known).filter(([, value]) => value));
}
