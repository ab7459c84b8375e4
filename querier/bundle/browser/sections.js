// Which sections of a hit to show, as querier/ranking/sections.py chooses them.

import { idf, saturated } from "./keywords.js";
import { BODY, HEADINGS, TITLE } from "./lexicon.js";
import { patterns } from "./matching.js";
import { textOf } from "./parser.js";
import { together } from "./pieces.js";
import { rules } from "./rules.js";
import { closeness, isAbove, proseWeight, weighted } from "./span-scores.js";
import { isUnspaced } from "./words.js";

export const TOP = -1; // In place of a section: the top of the page.

/**
 * The whole query as a phrase, if it is long enough to have been copied from a page.
 * @param {import("./query-words.js").Word[]} asked
 */
export function verbatimOf(asked) {
  const said = asked.flatMap((word) => word.text.tokens);
  const applies = rules.sections.VERBATIM_WORDS.includes(said.length) && !said.some(isUnspaced);
  return applies ? patterns(textOf(said, { quoted: true })) : [];
}

/**
 * By document: the counts in each span of its body, title and headings. Two patterns may find the same
 * occurrences, so the higher count is taken.
 * @param {import("./matching.js").Pattern[]} wanted @param {number[]} documents
 * @param {import("./matching.js").Matcher} matcher
 */
function countsOf(wanted, documents, matcher) {
  const { size, columns } = matcher.site;
  const blank = () => {
    /** @type {(Float32Array[] | undefined)[]} */
    const counts = Array(size).fill(undefined);
    for (const at of documents) {
      counts[at] = [BODY, TITLE, HEADINGS].map(() => new Float32Array(columns.sectionCounts[at] + 1));
    }
    return counts;
  };
  const [first = blank(), ...others] = together(wanted, (each) => {
    const counts = blank();
    matcher.visit(
      each,
      (postings, at) => {
        const own = counts[postings[at]]?.[postings[at + 1]];
        if (own) own[postings[at + 2]] += postings[at + 3];
      },
      counts,
    );
    return counts;
  });
  return documents.map((at) =>
    (first[at] ?? []).map((own, field) =>
      others.reduce(
        (most, counts) => most.map((count, span) => Math.max(count, counts[at]?.[field][span] ?? 0)),
        own,
      ),
    ),
  );
}

/**
 * For each document, some of its sections, the best first. That is TOP if the title has every word.
 * @param {number[]} documents @param {import("./query-words.js").Word[]} asked
 * @param {import("./matching.js").Pattern[]} pairs Of its neighbouring words.
 * @param {import("./matching.js").Matcher} matcher
 */
export function bestSections(documents, asked, pairs, matcher) {
  const { site } = matcher;
  // A stop word that scores nothing is not worth fetching.
  const distinct = [
    ...new Map(asked.filter((word) => word.weight).map((word) => [word.query.key, word])).values(),
  ];
  const rarities = distinct.map((word) => (word.stopword ? 0 : idf(matcher.count(word.query), site.size)));
  const rarest = Math.max(0, ...rarities);
  if (!rarest) return documents.map(() => [TOP]);
  const counts = together(distinct, (word) => countsOf(word.texts.flatMap(patterns), documents, matcher));
  const byDocument = documents.map((_, rank) =>
    distinct.map((word, number) => {
      const [body, title, headings] = counts[number][rank];
      const times = asked.filter(({ query }) => query.key === word.query.key).length;
      const inTitle = title[0] >= times;
      const value =
        (word.stopword ? rules.sections.STOPWORD_VALUE * rarest : rarities[number]) *
        (inTitle ? rules.sections.IN_TITLE : 1);
      return { isContent: !word.stopword, times, body, headings, inTitle, value };
    }),
  );
  // The pairs of a sentence's stop words are large, so they are fetched only where all else is there.
  const parts = [...counts, ...pairs.map((row) => countsOf([row], documents, matcher))];
  const mayBeQuoted = documents.some((_, rank) =>
    counts[0][rank][BODY].some((__, section) => parts.every((own) => own[rank][BODY][section])),
  );
  const quoted = countsOf(mayBeQuoted ? verbatimOf(asked) : [], documents, matcher);

  return documents.map((document, rank) => {
    const [own, verbatim] = [byDocument[rank], quoted[rank]];
    const ranked = scoredSections(own, verbatim[BODY], document, site).sort((a, b) => b.score - a.score);
    const isNamed =
      own.every(({ isContent, inTitle }) => inTitle || !isContent) &&
      (verbatim[TITLE][0] || !verbatim[BODY].some(Boolean)) &&
      !ranked.some(({ isAskedFor }) => isAskedFor);
    const least = isNamed ? Infinity : rules.sections.FURTHER_COVERAGE * ranked[0]?.coverage;
    const chosen = ranked
      .filter(({ isHeaded, coverage }) => isHeaded || coverage >= least)
      .map(({ section }) => section);
    return (isNamed || !chosen.length ? [TOP, ...chosen] : chosen).slice(0, rules.sections.MAX_SECTIONS);
  });
}

/**
 * @param {{isContent: boolean, times: number, body: Float32Array, headings: Float32Array, inTitle: boolean,
 *   value: number}[]} own The query's words in one document.
 * @param {Float32Array} verbatim @param {number} document @param {import("./site.js").Site} site
 */
function scoredSections(own, verbatim, document, site) {
  const { lengths, headingLengths, levels, code, parents, quotable } = site.outline(document);
  const content = own.filter(({ isContent }) => isContent);
  const total = own.reduce((sum, { value }) => sum + value, 0);
  const holding = [...lengths.keys()].filter((at) => at < quotable && own.some(({ body }) => body[at]));
  return holding.flatMap((section) => {
    const [length, prose] = [lengths[section] || 1, proseWeight(code[section])];
    const signals = {
      text: 0,
      coverage: 0,
      pairs: 0,
      heading: 0,
      fit: 0,
      verbatim: verbatim[section] && total,
    };
    let [trailValue, headingWords, added, isInTrail] = [0, 0, 0, true];
    for (const { isContent, times, body, headings, inTitle, value } of own) {
      const inTrail = inTitle || headings[section] > 0 || isAbove(parents, section, (at) => headings[at]);
      const count = isContent ? body[section] : 0;
      signals.text += prose * value * saturated(count, length / site.meanSectionLength);
      if (count || inTrail) signals.coverage += value;
      if (headings[section]) signals.heading += value;
      // Two stop words add as much as a content word, as in "How to use it".
      if (headings[section] && !inTitle) added += isContent ? 2 : 1;
      if (inTrail) trailValue += value;
      isInTrail &&= inTrail;
      headingWords += Math.min(headings[section], times);
    }
    for (const [number, right] of content.slice(1).entries()) {
      const left = content[number];
      const near = closeness(left.body[section] * right.body[section], rules.sections.NEAR, length);
      signals.pairs += prose * Math.min(left.value, right.value) * near;
    }
    const kind = levels[section] > rules.sections.DEEPEST_HEADING ? rules.sections.DEFINED_TERM : 1;
    const precision = Math.min(headingWords / (headingLengths[section] || 1), 1) * kind;
    if (added > 1) signals.fit = total * (trailValue / total) ** 4 * precision;
    const isAskedFor = added > 1 && isInTrail;
    if (!isAskedFor && !content.some(({ body }) => body[section])) return [];
    return {
      section,
      score: weighted(
        { ...signals, coverage: signals.coverage ** 2 / total },
        rules.sections.SECTION_WEIGHTS,
      ),
      coverage: signals.coverage,
      isAskedFor,
      isHeaded: parents[section] >= 0 && content.every(({ headings }) => headings[section]),
    };
  });
}
