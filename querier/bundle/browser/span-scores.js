// What a page's sections, labels and lead add to its score, as in querier/ranking/span_signals.py.
// A bundle has no positions, so how near words stand to each other is estimated from their counts.

import { saturated } from "./keywords.js";
import { BODY, HEADINGS, LINKS, NAMES, TITLE } from "./lexicon.js";
import { remembered } from "./pieces.js";
import { rules } from "./rules.js";

/**
 * @typedef {import("./keywords.js").Keyword} Keyword
 * @typedef {{counts: number[], length: number}} Span `counts` has a number for each keyword.
 * @typedef {object} Candidate
 * @property {Map<number, Span>[]} spans By field and number, those that have a keyword.
 * @property {number[]} leads By keyword.
 * @property {number[]} pairs How often it has each two neighbouring keywords as the query has them.
 */

/** What a match in a section counts for: less the more of it is code. @param {number} code A percentage. */
export const proseWeight = (code) => 1 - (1 - rules.sections.IN_CODE) * (code / 100) ** 2;

/**
 * How likely a word is to stand within some distance of another. Words of one query go together, so that is
 * more than by chance.
 * @param {number} count @param {number} distance @param {number} length Of the section.
 */
export const closeness = (count, distance, length) => Math.min(Math.sqrt((2 * count * distance) / length), 1);

/**
 * Whether a heading above a section passes a test.
 * @param {number[]} parents @param {number} section @param {(at: number) => unknown} test
 */
export function isAbove(parents, section, test) {
  for (let at = parents[section]; at >= 0; at = parents[at]) if (test(at)) return true;
  return false;
}

/** @param {import("./scores.js").Scorer} scorer @param {number[]} documents */
export function spanScores(scorer, documents) {
  const { site, matcher, pairs } = scorer;
  const keywords = scorer.keywords
    .toSorted((a, b) => b.value - a.value)
    .slice(0, rules.span_signals.MAX_KEYWORDS);
  const zeros = () => keywords.map(() => 0);
  /** By document. @type {(Candidate | undefined)[]} */
  const byDocument = Array(site.size).fill(undefined);
  const candidates = documents.map((document) => {
    const spans = [BODY, TITLE, HEADINGS, NAMES, LINKS].map(() => new Map());
    // The first section is always there, for a page that has the words in its title alone.
    if (site.columns.sectionCounts[document]) spans[BODY].set(0, { counts: zeros(), length: 0 });
    byDocument[document] = { spans, leads: zeros(), pairs: pairs.map(() => 0) };
    return byDocument[document];
  });
  for (const [number, { forms, value }] of keywords.entries()) {
    const isNegligible = value < rules.span_signals.NEGLIGIBLE * keywords[0].value;
    for (const [form, counted] of forms) {
      matcher.visit(
        form,
        (postings, at, weight) => {
          const candidate = byDocument[postings[at]];
          const spans = candidate?.spans[postings[at + 1]];
          if (!spans || (isNegligible && postings[at + 1] === BODY)) return;
          const span = remembered(spans, postings[at + 2], () => ({
            counts: zeros(),
            length: postings[at + 4],
          }));
          span.counts[number] += counted * weight * postings[at + 3];
          candidate.leads[number] += (counted * weight * postings[at + 5]) / 1000;
        },
        byDocument,
      );
    }
  }
  for (const [number, { row }] of pairs.entries()) {
    matcher.visit(row, (postings, at) => {
      const candidate = postings[at + 1] === BODY && byDocument[postings[at]];
      if (!candidate) return;
      const code = site.columns.code[site.firstSections[postings[at]] + postings[at + 2]];
      candidate.pairs[number] += postings[at + 3] * proseWeight(code);
    });
  }
  return documents.map((document, number) => spanScore(scorer, keywords, document, candidates[number]));
}

/**
 * @param {import("./scores.js").Scorer} scorer @param {Keyword[]} keywords @param {number} document
 * @param {Candidate} candidate
 */
function spanScore(scorer, keywords, document, { spans, leads, pairs }) {
  const { site, queryValue } = scorer;
  const { lengths, headingLengths, code, parents } = site.outline(document);
  const title = spans[TITLE].get(0);
  /** @param {(keyword: Keyword, number: number) => number} part */
  const sum = (part) => keywords.reduce((total, keyword, number) => total + part(keyword, number), 0);
  const inTitle = (/** @type {number} */ number) => +!!title?.counts[number];
  /** @param {number} section @param {number} number */
  const inTrail = (section, number) =>
    inTitle(number) || +isAbove(parents, section, (at) => spans[HEADINGS].get(at)?.counts[number]);

  let passage = 0;
  const sections = Array.from(spans[BODY], ([section, { counts }]) => {
    const [length, prose] = [lengths[section] || 1, proseWeight(code[section])];
    const rarest = counts.findIndex(Boolean);
    const near = (/** @type {number} */ number) =>
      number === rarest ? 1 : closeness(counts[number], rules.span_signals.PASSAGE_WORDS, length);
    passage = Math.max(
      passage,
      prose * sum(({ value }, number) => value * Math.min(counts[number], 1) * near(number)),
    );
    const relative = length / site.meanSectionLength;
    return sum(
      ({ value }, number) => value * saturated(counts[number] * prose + inTrail(section, number), relative),
    );
  });
  const section = sections.reduce((most, score) => Math.max(most, score), 0);

  /** Label score = query value × coverage⁴ × precision. @param {Span} span */
  function label({ counts }, length = 1) {
    const raised = counts.map((count) => count && count ** rules.span_signals.FORM_POWER);
    const present = raised.map((count) => Math.min(count, 1));
    const precision = Math.min(sum(({ times }, number) => Math.min(raised[number], times)) / length, 1);
    const extra = sum(({ value, isExtra }, number) => (isExtra ? value * present[number] : 0));
    return {
      present,
      precision,
      fit: (queryValue + extra) * share((number) => present[number]) ** 4 * precision,
    };
  }
  /** @param {(number: number) => number} has */
  const share = (has) =>
    sum(({ value, isExtra }, number) => (isExtra ? 0 : value * has(number))) / queryValue;
  /** @param {number} field */
  const bestFit = (field) =>
    [...spans[field].values()].reduce((most, span) => Math.max(most, label(span, span.length || 1).fit), 0);

  let [heading, trail] = [0, 0];
  for (const [at, span] of spans[HEADINGS]) {
    const { present, precision, fit } = label(span, headingLengths[at] || 1);
    heading = Math.max(heading, fit);
    if (title && share((number) => present[number] * (1 - inTitle(number)))) {
      trail = Math.max(
        trail,
        share((number) => Math.max(present[number], inTrail(at, number))) ** 4 * precision,
      );
    }
  }
  const relativeLength = site.bodyLengths[document] / site.means[0];
  const signals = {
    section,
    "further sections":
      section && section * Math.log1p(sections.reduce((total, each) => total + (each / section) ** 3, 0)),
    passage,
    lead:
      scorer.leadFactor(document) *
      sum(({ value }, number) => value * saturated(leads[number] + inTitle(number), 1)),
    heading,
    name: bestFit(NAMES),
    "link label": bestFit(LINKS),
    trail: title
      ? queryValue * trail * Math.sqrt(label(title, site.columns.titleLengths[document] || 1).precision)
      : 0,
    nearness: scorer.pairs.reduce(
      (total, { both }, number) =>
        total + Math.min(both[0].value, both[1].value) * saturated(pairs[number], relativeLength),
      0,
    ),
  };
  return weighted(signals, rules.scores.WEIGHTS);
}

/** @param {Record<string, number | boolean>} signals @param {Record<string, number>} weights */
export const weighted = (signals, weights) =>
  Object.entries(signals).reduce((total, [name, value]) => total + weights[name] * +value, 0);
