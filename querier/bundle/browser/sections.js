// Which sections of a hit to show, as querier/ranking/sections.py chooses them.

import { idf, saturated, wordsBetween } from "./keywords.js";
import { BODY, HEADINGS, TITLE } from "./lexicon.js";
import { patternOf, patterns } from "./matching.js";
import { textOf } from "./parser.js";
import { remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { isUnspaced } from "./words.js";

export const TOP = -1; // In place of a section: the top of the page.

/**
 * @typedef {import("./matching.js").Pattern} Pattern
 * @typedef {Map<number, Float32Array[]>} Counts By document: for the body, the title and the headings, each span's.
 */

/** The whole query as a phrase, if it is long enough to have been copied from a page. @param {import("./query-words.js").Word[]} asked */
export function verbatimOf(asked) {
  const said = asked.flatMap((word) => word.text.tokens);
  const applies = rules.sections.VERBATIM_WORDS.includes(said.length) && !said.some(isUnspaced);
  return applies ? patterns(textOf(said, { quoted: true })) : [];
}

/**
 * For each document, some of its sections, the best first. The first is TOP if the title has it all.
 * @param {number[]} documents @param {import("./query-words.js").Word[]} asked @param {import("./matching.js").Matcher} matcher
 */
export function bestSections(documents, asked, matcher) {
  const { site } = matcher;

  /** Where two patterns find the same occurrences, they count once. @param {Pattern[]} wanted */
  function countsOf(wanted) {
    const blank = (/** @type {number} */ document) =>
      [BODY, TITLE, HEADINGS].map(() => new Float32Array(site.columns.sectionCounts[document] + 1));
    const all = together(wanted, (each) => {
      /** @type {Counts} */
      const counts = new Map(documents.map((document) => [document, blank(document)]));
      matcher.visit(each, (postings, at) => {
        const own = counts.get(postings[at])?.[postings[at + 1]];
        if (own) own[postings[at + 2]] += postings[at + 3];
      });
      return counts;
    });
    return (/** @type {number} */ document) =>
      blank(document).map((own, field) =>
        all.reduce(
          (most, counts) => most.map((count, at) => Math.max(count, counts.get(document)?.[field][at] ?? 0)),
          own,
        ),
      );
  }

  const distinct = [...new Map(asked.map((word) => [word.query.key, word])).values()];
  const rarities = distinct.map((word) => (word.filler ? 0 : idf(matcher.count(word.query), site.size)));
  const rarest = Math.max(0, ...rarities);
  if (!rarest) return documents.map(() => [TOP]);
  const found = together(distinct, (word, number) => ({
    word,
    value: word.filler ? rules.sections.FILLER_VALUE * rarest : rarities[number],
    times: asked.filter(({ query }) => query.key === word.query.key).length,
    // A filler that scores nothing is not worth fetching.
    counts: countsOf(word.weight ? word.texts.flatMap(patterns) : []),
  })).filter(({ word }) => word.weight);
  const content = found.filter(({ word }) => !word.filler);
  const pairs = together(content.slice(1), ({ word }, number) => {
    const row = wordsBetween(asked, content[number].word.position, word.position + word.width);
    return countsOf(row.length > 1 && row.length <= 3 ? [patternOf(row, "near")] : []);
  });
  /** @type {Map<number, ReturnType<typeof countsOf>>} */
  const lazily = new Map();

  return together(documents, (document) => {
    const [lengths, headingLengths, code] = ["sectionLengths", "headingLengths", "code"].map((name) =>
      site.ofSections(name, document),
    );
    const parents = site.parents(document);
    const own = found.map(({ word, value, times, counts }) => {
      const [body, title, headings] = counts(document);
      const inTitle = title[0] >= times;
      return {
        isContent: !word.filler,
        times,
        body,
        headings,
        inTitle,
        value: value * (inTitle ? rules.sections.IN_TITLE : 1),
      };
    });
    const meant = own.filter((each) => each.isContent);
    const total = own.reduce((sum, { value }) => sum + value, 0);
    const near = pairs.map((counts) => counts(document)[BODY]);
    const hasAll = lengths.some((_, section) => meant.every(({ body }) => body[section]));
    const quoted = (hasAll ? remembered(lazily, 0, () => countsOf(verbatimOf(asked))) : countsOf([]))(
      document,
    );

    const scored = parents.slice(0, site.quotable(document)).flatMap((_, section) => {
      if (!meant.some(({ body }) => body[section])) return [];
      const signals = {
        text: 0,
        coverage: 0,
        pairs: 0,
        heading: 0,
        fit: 0,
        verbatim: quoted[BODY][section] && total,
      };
      let [inTrail, headingWords] = [0, 0];
      for (const { isContent, times, body, headings, inTitle, value } of own) {
        let isAbove = inTitle;
        for (let at = parents[section]; at >= 0; at = parents[at]) isAbove ||= headings[at] > 0;
        const count = isContent ? body[section] : 0;
        signals.text += value * saturated(count, (lengths[section] || 1) / site.meanSectionLength);
        if (count || isAbove) signals.coverage += value;
        if (headings[section]) signals.heading += value;
        if (headings[section] || isAbove) inTrail += value;
        headingWords += Math.min(headings[section], times);
      }
      signals.text *= 1 - ((1 - rules.sections.IN_CODE) * code[section]) / 100;
      for (const [number, counts] of near.entries()) {
        if (counts[section]) signals.pairs += Math.min(meant[number].value, meant[number + 1].value);
      }
      if (meant.some(({ headings, inTitle }) => headings[section] && !inTitle)) {
        signals.fit =
          total * (inTrail / total) ** 4 * Math.min(headingWords / (headingLengths[section] || 1), 1);
      }
      const score = Object.entries(signals).reduce(
        (sum, [name, value]) => sum + rules.sections.SECTION_WEIGHTS[name] * value,
        0,
      );
      return { section, score, coverage: signals.coverage };
    });
    const ranked = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
    const isNamed =
      meant.every(({ inTitle }) => inTitle) && (quoted[TITLE][0] || !quoted[BODY].some(Boolean));
    const chosen = ranked
      .filter(({ section, coverage }) =>
        isNamed
          ? parents[section] >= 0 && meant.every(({ headings }) => headings[section])
          : coverage >= rules.sections.FURTHER_COVERAGE * ranked[0].coverage,
      )
      .map(({ section }) => section);
    return (isNamed || !chosen.length ? [TOP, ...chosen] : chosen).slice(0, rules.sections.MOST_SECTIONS);
  });
}
