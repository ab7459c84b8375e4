// The order of the hits: the weighted signals of querier/ranking, from counts in place of positions.

import { ORIGINAL, REPEAT } from "./addresses.js";
import { idf, keywordsOf, saturated } from "./keywords.js";
import { BODY, HEADINGS, LINKS, NAMES, POSTING, spanKey, TITLE } from "./lexicon.js";
import { alongside, LAST_CHARACTER, remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { isUnspaced, textKey } from "./words.js";

const FIELDS = LINKS + 1; // Those that score.
const LONGEST_PAIR = 3; // Words, with those that stand between the two.
const MOST_PAIRS = 24;

export class Scorer {
  /** @param {import("./matching.js").Matcher} matcher @param {import("./rewrite.js").Rewrite} searched */
  constructor(matcher, searched) {
    const { site } = matcher;
    const { keywords, pairs } = keywordsOf(searched, site);
    this.matcher = matcher;
    this.site = site;
    this.searched = searched;
    this.keywords = keywords;
    const { titles, near } = alongside(
      () => together(keywords, ({ forms }) => together(forms, ([form]) => matcher.sources(form))),
      () => this.#fetch(pairs),
    );
    this.titles = titles;
    this.pairs = near;
    this.queryValue = 0;
    // By document: the signals that count words, the value of the keywords in its labels and anywhere in it,
    // and how often they occur.
    this.counted = new Float64Array(site.size);
    this.inLabels = new Float64Array(site.size);
    this.coverage = new Float64Array(site.size);
    this.occurrences = new Float64Array(site.size);
    this.#count();
    const { content } = searched;
    const spaced = content.filter((word) => !isUnspaced(word.label)).length;
    const power = content.some((word) => word.optional) ? 1 / Math.max(spaced - 1, 1) ** 2 : 0;
    /** What is left of each document's score for the words that it lacks. */
    this.factors = this.coverage.map((held) => (held || !power ? (held / this.queryValue) ** power : 0));
    /** They decide which partial matches are hits. */
    this.strengths = this.factors.map((factor, at) => (this.counted[at] + this.inLabels[at] / 2) * factor);
  }

  /** @param {ReturnType<typeof keywordsOf>["pairs"]} pairs */
  #fetch(pairs) {
    const { site, searched } = this;
    const typed = textKey(searched.line);
    const findable = pairs
      .filter(({ row }) => row.length > 1 && row.length <= LONGEST_PAIR)
      .slice(0, MOST_PAIRS);
    const near = () =>
      together(findable, ({ both, row }) => ({ both, postings: site.lexicon.phrase(row, false) }));
    const last = searched.unfinished && searched.content.length ? typed + LAST_CHARACTER : typed;
    const rows = alongside(near, () => (typed ? site.pieces.rows(site.root.titles, typed, last) : []));
    /** How well the query names each document. @type {Map<number, number>} */
    const titles = new Map();
    for (const [key, ids] of rows) {
      const begun = key.includes(" ", typed.length)
        ? rules.page_signals.BEGUN_TITLE
        : rules.page_signals.COMPLETED_TITLE;
      for (const id of ids.split(" ").map(Number)) {
        const document = site.documentOf[Math.abs(id)];
        const gain =
          key !== typed ? begun : id > 0 ? rules.page_signals.WHOLE_TITLE : rules.page_signals.SHORT_TITLE;
        titles.set(document, Math.max(gain, titles.get(document) ?? 0));
      }
    }
    return { titles, near: near() };
  }

  #count() {
    const { site, counted } = this;
    const { size, bodyLengths, columns, means } = site;
    const weights = rules.scores.WEIGHTS;
    const counts = new Float32Array(FIELDS * size);
    for (const keyword of this.keywords) {
      /** @type {number[]} */
      const holders = [];
      const isHolder = new Uint8Array(size);
      this.#visit(keyword, (postings, at, weight) => {
        const document = postings[at];
        if (!isHolder[document]) holders.push(document);
        isHolder[document] |= postings[at + 1] <= TITLE ? 3 : 1;
        counts[document * FIELDS + postings[at + 1]] += weight * postings[at + 3];
      });
      const value = keyword.weight * idf(holders.filter((document) => isHolder[document] > 1).length, size);
      keyword.value = value;
      if (!keyword.isExtra) this.queryValue += value;
      for (const document of holders) {
        const at = document * FIELDS;
        const [body, title, links] = [counts[at + BODY], counts[at + TITLE], counts[at + LINKS]];
        const page = saturated(
          body + rules.page_signals.TITLE_IN_PAGE * title,
          bodyLengths[document] / means[0],
        );
        const titled = saturated(title, columns.titleLengths[document] / means[1]);
        counted[document] +=
          value * (weights.page * page + weights.title * titled + weights.links * saturated(links, 1));
        if (counts[at + HEADINGS] + counts[at + NAMES]) this.inLabels[document] += value;
        if (!keyword.isExtra) this.coverage[document] += value;
        this.occurrences[document] += body + links;
        counts.fill(0, at, at + FIELDS);
      }
    }
    this.queryValue ||= 1;
    for (let document = 0; document < size; document++) {
      const links = columns.linkLengths[document] / means[2];
      counted[document] += (weights.inlinks * this.queryValue * links) / (links + 1);
    }
  }

  /** @param {import("./keywords.js").Keyword} keyword @param {(postings: Float32Array, at: number, weight: number) => void} take */
  #visit({ forms }, take) {
    for (const [form, counted] of forms) {
      this.matcher.visit(
        form,
        (postings, at, weight) => postings[at + 1] < FIELDS && take(postings, at, counted * weight),
      );
    }
  }

  /** The score of each of these addresses. @param {number[]} shown @param {Uint16Array} lacking By document. */
  scores(shown, lacking) {
    const { site, titles, factors } = this;
    const documents = shown.map((address) => site.addresses.documents[address]);
    const perRank = (rules.scores.WEIGHTS.pagerank * this.queryValue) / rules.pages.PAGERANK_STEPS;
    const scores = Float64Array.from(
      documents,
      (at) => this.counted[at] + perRank * site.columns.pageranks[at],
    );
    const firstPass = scores.map((score, hit) => {
      const document = documents[hit];
      return titles.has(document)
        ? Number.MAX_VALUE
        : (score + this.inLabels[document] / 2) * factors[document];
    });
    let cost = 0;
    const candidates = best(firstPass, rules.scores.MOST_CANDIDATES).filter((hit, rank) => {
      cost += this.occurrences[documents[hit]];
      return rank < rules.scores.LEAST_CANDIDATES || cost < rules.scores.CHEAP_OCCURRENCES;
    });
    const added = this.#spanScores(candidates.map((hit) => documents[hit]));
    for (const [number, hit] of candidates.entries()) scores[hit] += added[number];
    const highest = documents.reduce((most, document, hit) => {
      scores[hit] *= factors[document];
      return Math.max(most, scores[hit]);
    }, 0);
    const gains = documents.map((document) => titles.get(document) ?? 0);
    const isTag = this.searched.words.length <= rules.hit_list.LONGEST_TAG;
    return demoted(
      scores.map((score, hit) => score + gains[hit] * highest),
      shown,
      documents.map((document) => lacking[document]),
      gains.map((gain) => !isTag && gain >= rules.page_signals.COMPLETED_TITLE),
      site.columns,
    );
  }

  /** What each candidate's sections, labels and lead add. @param {number[]} candidates Documents. */
  #spanScores(candidates) {
    const { site, queryValue } = this;
    const { sectionLengths, headingLengths } = site.columns;
    const weights = rules.scores.WEIGHTS;
    const owners = new Int32Array(site.size).fill(-1);
    for (const [number, document] of candidates.entries()) owners[document] = number;
    const [added, inTitles] = [0, 0].map(() => new Float64Array(candidates.length));
    /** @type {Map<number, {owner: number, field: number, length: number, count: number, gain: number, held: number, extra: number, asked: number}>} */
    const spans = new Map();
    /** @param {ArrayLike<number>} postings @param {number} at */
    const spanAt = (postings, at) =>
      remembered(spans, spanKey(postings, at), () => {
        const [field, section] = [postings[at + 1], site.firstSections[postings[at]] + postings[at + 2]];
        const length =
          field === BODY
            ? sectionLengths[section]
            : field === HEADINGS
              ? headingLengths[section]
              : postings[at + 4];
        return {
          owner: owners[postings[at]],
          field,
          length: length || 1,
          count: 0,
          gain: 0,
          held: 0,
          extra: 0,
          asked: 0,
        };
      });
    // The first section is always there, for a page that has the words in its title alone.
    for (const document of candidates)
      if (site.columns.sectionCounts[document]) spanAt([document, BODY, 0], 0);

    const least = 0.05 * Math.max(...this.keywords.map(({ value }) => value));
    for (const keyword of this.keywords) {
      const { value, isExtra, times } = keyword;
      const [inTitle, leads] = [0, 0].map(() => new Float64Array(candidates.length));
      /** @type {ReturnType<typeof spanAt>[]} */
      const holding = [];
      this.#visit(keyword, (postings, at, weight) => {
        const [owner, field] = [owners[postings[at]], postings[at + 1]];
        if (owner < 0 || (field === BODY && value < least)) return;
        leads[owner] += weight * postings[at + 5];
        if (field === TITLE) inTitle[owner] = 1;
        else {
          const span = spanAt(postings, at);
          if (!span.count) holding.push(span);
          span.count += weight * postings[at + 3];
        }
      });
      for (const span of holding) {
        const [relative, titled] = [span.length / site.meanSectionLength, inTitle[span.owner]];
        span.gain += value * (saturated(span.count + titled, relative) - saturated(titled, relative));
        span[isExtra ? "extra" : "held"] += value * Math.min(span.count, 1);
        span.asked += Math.min(span.count, times);
        span.count = 0;
      }
      for (const owner of candidates.keys()) {
        inTitles[owner] += value * inTitle[owner];
        added[owner] += weights.lead * value * saturated(leads[owner] + inTitle[owner], 1);
      }
    }

    const tops = candidates.map(() => ({ fields: new Float64Array(FIELDS), passage: 0, near: 0 }));
    for (const span of spans.values()) {
      const { owner, field, length, held, extra, asked } = span;
      const top = tops[owner];
      if (field === BODY) {
        span.gain += inTitles[owner] * saturated(1, length / site.meanSectionLength);
        top.passage = Math.max(top.passage, held + extra);
      } else span.gain = (queryValue + extra) * (held / queryValue) ** 4 * Math.min(asked / length, 1);
      top.fields[field] = Math.max(top.fields[field], span.gain);
    }
    for (const { owner, field, gain } of spans.values()) {
      if (field === BODY && gain) tops[owner].near += (gain / tops[owner].fields[BODY]) ** 3;
    }
    for (const { both, postings } of this.pairs) {
      const counts = new Float64Array(candidates.length);
      for (let at = 0; at < postings.length; at += POSTING) {
        if (postings[at + 1] === BODY && owners[postings[at]] >= 0)
          counts[owners[postings[at]]] += postings[at + 3];
      }
      const value = weights.nearness * Math.min(both[0].value, both[1].value);
      for (const [owner, document] of candidates.entries()) {
        added[owner] += value * saturated(counts[owner], site.bodyLengths[document] / site.means[0]);
      }
    }
    return tops.map(
      ({ fields, passage, near }, owner) =>
        added[owner] +
        fields[BODY] * (weights.section + weights["further sections"] * Math.log1p(near)) +
        weights.passage * passage +
        weights.heading * fields[HEADINGS] +
        weights.name * fields[NAMES] +
        weights["link label"] * fields[LINKS],
    );
  }
}

/** The indexes of the highest scores, highest first. Of equal ones, the earlier goes first. @param {Float64Array} scores @param {number} count */
export function best(scores, count) {
  const least = scores.length > count ? scores.toSorted()[scores.length - count] : -Infinity;
  const indexes = [];
  for (let at = 0; at < scores.length; at++) if (scores[at] >= least) indexes.push(at);
  return indexes.sort((a, b) => scores[b] - scores[a]).slice(0, count);
}

/**
 * Lowers the scores of old versions and of repeats, as querier/ranking/adjusting.py does.
 * @param {Float64Array} scores @param {number[]} shown @param {number[]} lacking
 * @param {boolean[]} named Whether the query is the hit's title. @param {Record<string, Uint32Array>} columns
 */
function demoted(scores, shown, lacking, named, columns) {
  const hasOriginal = shown.some((at, hit) => named[hit] && columns.roles[at] === ORIGINAL);
  const roles = shown.map((at, hit) => (named[hit] && !hasOriginal ? ORIGINAL : columns.roles[at]));
  const lowered = scores.map((score, hit) => {
    const rank = columns.versionRanks[shown[hit]];
    return (
      score *
      rules.adjusting.ROLE_FACTORS[roles[hit]] *
      (rank ? rules.adjusting.OLD_VERSION - 0.001 * Math.log1p(rank) : 1)
    );
  });
  for (const level of new Set(lacking.filter((_, hit) => roles[hit] === REPEAT))) {
    const isLowered = (/** @type {number} */ hit) => roles[hit] === REPEAT && lacking[hit] === level;
    let [ceiling, highest] = [Infinity, 0];
    lowered.forEach((score, hit) => {
      if (isLowered(hit)) highest = Math.max(highest, score);
      else if (roles[hit] !== REPEAT && lacking[hit] <= level)
        ceiling = Math.min(ceiling, rules.adjusting.JUST_BELOW * score);
    });
    if (highest > ceiling && ceiling > 0) {
      for (const hit of lowered.keys()) if (isLowered(hit)) lowered[hit] *= ceiling / highest;
    }
  }
  return lowered;
}
