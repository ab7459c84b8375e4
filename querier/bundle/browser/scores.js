// The order of the hits: the weighted signals of querier/ranking/scores.py and page_signals.py.

import { ORIGINAL, REPEAT } from "./addresses.js";
import { idf, keywordsOf, saturated } from "./keywords.js";
import { BODY, HEADINGS, LINKS, NAMES, TITLE } from "./lexicon.js";
import { patterns } from "./matching.js";
import { LAST_CHARACTER, together } from "./pieces.js";
import { rules } from "./rules.js";
import { spanScores } from "./span-scores.js";
import { isUnspaced, textKey } from "./words.js";

const FIELDS = LINKS + 1; // Those that score.

/**
 * A word that the site lacks is in no pair, so that pair need not be fetched.
 * @param {import("./matching.js").Pattern} pair @param {import("./matching.js").Matcher} matcher
 */
const mayOccur = ({ row }, matcher) => matcher.has(row[0]) && matcher.has(row[row.length - 1]);

export class Scorer {
  queryValue = 0;

  /** @param {import("./matching.js").Matcher} matcher @param {import("./rewrite.js").Rewrite} searched */
  constructor(matcher, searched) {
    const { site } = matcher;
    const { keywords, pairs } = keywordsOf(searched, site);
    this.matcher = matcher;
    this.site = site;
    this.searched = searched;
    this.keywords = keywords;
    prefetch(searched.line, searched.words, searched.unfinished, matcher);
    this.pairs = pairs.filter(({ row }) => mayOccur(row, matcher));
    this.titles = titleGains(searched.line, searched.unfinished, site);
    // By document: the signals that need only counts, but for PageRank; an estimate of what the others will
    // add; the value of the keywords that it has; and how often it has them.
    this.counted = new Float64Array(site.size);
    this.foreseen = new Float64Array(site.size);
    this.coverage = new Float64Array(site.size);
    this.occurrences = new Float64Array(site.size);
    const counts = new Float32Array(FIELDS * site.size);
    for (const keyword of keywords) this.#count(keyword, counts);
    this.queryValue ||= 1;

    const { content } = searched;
    const spaced = content.filter((word) => !isUnspaced(word.label)).length;
    const power = content.some((word) => word.optional) ? 1 / Math.max(spaced - 1, 1) ** 2 : 0;
    /** What is left of each document's score for the words that it lacks. */
    this.factors = new Float64Array(site.size);
    /** They decide which partial matches are hits. */
    this.strengths = new Float64Array(site.size);
    const perInlinks = rules.scores.WEIGHTS.inlinks * this.queryValue;
    for (let at = 0; at < site.size; at++) {
      if (power && !this.coverage[at]) continue;
      this.counted[at] += perInlinks * this.#inlinks(at);
      this.factors[at] = (this.coverage[at] / this.queryValue) ** power;
      this.strengths[at] = (this.counted[at] + this.foreseen[at]) * this.factors[at];
    }
  }

  /** A question's answer is most often on a page that the site points to. @param {number} document */
  leadFactor(document) {
    if (this.searched.words.length < rules.scores.QUESTION_WORDS) return 1;
    return rules.scores.LEAD_IN_QUESTION * (this.#inlinks(document) + this.#pagerank(document));
  }

  /** @param {number} document */
  #inlinks(document) {
    const links = this.site.columns.linkLengths[document] / this.site.means[2];
    return links / (links + 1);
  }

  /** @param {number} document */
  #pagerank(document) {
    return this.site.columns.pageranks[document] / rules.pages.PAGERANK_STEPS;
  }

  /**
   * @param {import("./keywords.js").Keyword} keyword
   * @param {Float32Array} counts Zeros, for each field of each document.
   */
  #count(keyword, counts) {
    const { size, bodyLengths, columns, means } = this.site;
    const weights = rules.scores.WEIGHTS;
    /** 1 for a document that has the keyword, and 3 if its title or text has. */
    const holds = new Uint8Array(size);
    for (const [form, counted] of keyword.forms) {
      this.matcher.visit(form, (postings, at, weight) => {
        const document = postings[at];
        const field = postings[at + 1];
        if (field >= FIELDS) return;
        holds[document] |= field <= TITLE ? 3 : 1;
        counts[document * FIELDS + field] += counted * weight * postings[at + 3];
      });
    }
    const value =
      keyword.weight *
      idf(
        holds.reduce((sum, how) => sum + (how >> 1), 0),
        size,
      );
    keyword.value = value;
    if (!keyword.isExtra) this.queryValue += value;
    for (let document = 0, at = 0; document < size; document++, at += FIELDS) {
      if (!holds[document]) continue;
      const inPage = counts[at + BODY] + rules.page_signals.TITLE_IN_PAGE * counts[at + TITLE];
      const page = saturated(inPage, bodyLengths[document] / means[0]);
      const title = saturated(counts[at + TITLE], columns.titleLengths[document] / means[1]);
      const links = saturated(counts[at + LINKS], 1);
      const inLabels = counts[at + HEADINGS] + counts[at + NAMES] ? rules.scores.ESTIMATE_FROM_LABELS : 0;
      this.counted[document] += value * (weights.page * page + weights.title * title + weights.links * links);
      this.foreseen[document] += value * (rules.scores.ESTIMATE_FROM_PAGE * page + inLabels);
      this.occurrences[document] += counts[at + BODY] + counts[at + LINKS];
      if (!keyword.isExtra) this.coverage[document] += value;
    }
    counts.fill(0);
  }

  /**
   * The score of each of these addresses.
   * @param {number[]} shown @param {Uint16Array} lacking By document.
   */
  scores(shown, lacking) {
    const { site, titles, factors } = this;
    const documents = shown.map((address) => site.addresses.documents[address]);
    const perRank = rules.scores.WEIGHTS.pagerank * this.queryValue;
    const scores = new Float64Array(documents.map((at) => this.counted[at] + perRank * this.#pagerank(at)));
    const gains = documents.map((document) => titles.get(document) ?? 0);
    const firstPass = scores.map((score, hit) =>
      gains[hit] ? Number.MAX_VALUE : (score + this.foreseen[documents[hit]]) * factors[documents[hit]],
    );
    let cost = 0;
    const candidates = best(firstPass, rules.scores.MAX_CANDIDATES).filter((hit, rank) => {
      cost += this.occurrences[documents[hit]];
      return rank < rules.scores.MIN_CANDIDATES || cost < rules.scores.CHEAP_OCCURRENCES;
    });
    const added = spanScores(
      this,
      candidates.map((hit) => documents[hit]),
    );
    for (const [number, hit] of candidates.entries()) scores[hit] += added[number];
    const lowered = scores.map((score, hit) => score * factors[documents[hit]]);
    const highest = lowered.reduce((most, score) => Math.max(most, score), 0);
    const mayBeTag = this.searched.words.length <= rules.hit_list.LONGEST_TAG;
    return demoted(
      lowered.map((score, hit) => score + gains[hit] * highest),
      shown,
      documents.map((document) => lacking[document]),
      gains.map((gain) => !mayBeTag && gain >= rules.page_signals.COMPLETED_TITLE),
      site.columns,
    );
  }
}

/**
 * Asks at once for what matching and scoring these words will need.
 * @param {string} line @param {import("./query-words.js").Word[]} words @param {boolean} unfinished
 * @param {import("./matching.js").Matcher} matcher
 */
export function prefetch(line, words, unfinished, matcher) {
  const { keywords, pairs } = keywordsOf({ words, content: words, extras: [] }, matcher.site);
  const scored = keywords.flatMap(({ forms }) => forms.map(([form]) => form));
  const matched = words.flatMap((word) => (word.weight ? word.texts.flatMap(patterns) : []));
  together(
    [
      () => titleGains(line, unfinished, matcher.site),
      () => together([...scored, ...matched], (each) => matcher.sources(each)),
      () => together(pairs, ({ row }) => mayOccur(row, matcher) && matcher.sources(row)),
    ],
    (work) => work(),
  );
}

/**
 * How well the query names each document.
 * @param {string} line @param {boolean} unfinished @param {import("./site.js").Site} site
 */
function titleGains(line, unfinished, site) {
  const typed = textKey(line);
  /** @type {Map<number, number>} */
  const gains = new Map();
  const rows = typed
    ? site.pieces.rows(site.root.titles, typed, unfinished ? typed + LAST_CHARACTER : typed)
    : [];
  for (const [key, ids] of rows) {
    const begun = key.includes(" ", typed.length)
      ? rules.page_signals.BEGUN_TITLE
      : rules.page_signals.COMPLETED_TITLE;
    for (const id of ids.split(" ").map(Number)) {
      const document = site.documentOf[Math.abs(id)];
      const whole = id > 0 ? rules.page_signals.WHOLE_TITLE : rules.page_signals.SHORT_TITLE;
      gains.set(document, Math.max(key === typed ? whole : begun, gains.get(document) ?? 0));
    }
  }
  return gains;
}

/**
 * The indexes of the highest scores, highest first. Of equal ones, the earlier goes first.
 * @param {Float64Array} scores @param {number} count
 */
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
  const factors = rules.adjusting.ROLE_FACTORS;
  const lowered = scores.map((score, hit) => {
    const rank = columns.versionRanks[shown[hit]];
    return score * factors[roles[hit]] * (rank ? rules.adjusting.OLD_VERSION - 0.001 * Math.log1p(rank) : 1);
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
