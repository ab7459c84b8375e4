// Which addresses are a query's hits, and how many each facet would give, as in querier/retrieval.

import { filterOf } from "./parser.js";
import { remembered, together } from "./pieces.js";
import { rules } from "./rules.js";

/**
 * @typedef {import("./parser.js").Filter} Filter
 * @typedef {{filters: Filter[], languages: string[], queryLanguage?: string}} Wishes
 */

export class Chooser {
  #optional;

  /**
   * @param {import("./matching.js").Matcher} matcher @param {import("./rewrite.js").Rewrite} searched
   * @param {Wishes} wishes @param {Float64Array} strengths By document. @param {number[]} pins Addresses.
   */
  constructor(matcher, { content, required, unfinished }, wishes, strengths, pins) {
    const { addresses, size } = matcher.site;
    this.addresses = addresses;
    this.wishes = wishes;
    this.strengths = strengths;
    const allowed = required && matcher.matches(required);
    this.pins = pins.filter((address) => !allowed || allowed[address]);
    this.#optional = new Map(content.filter((word) => word.optional).map(({ query }) => [query.key, query]));
    /** How many of the optional content words each document lacks. */
    this.lacking = new Uint16Array(size);
    for (const mask of together(this.#optional.values(), (query) => matcher.documentsMatching(query))) {
      for (let document = 0; document < size; document++) this.lacking[document] += 1 - mask[document];
    }
    // The first few letters of a last word are too common to make a page a hit.
    const last = content[content.length - 1];
    const isBarelyBegun =
      unfinished && last?.text.prefix && last.label.length < rules.rewrite.SHORTEST_DECISIVE_PREFIX;
    const decisive = isBarelyBegun && content.length > 1 ? content.slice(0, -1) : content;
    const masks = decisive.map((word) => matcher.documentsMatching(word.query));
    /** The addresses that match the query, before filters and pins. */
    this.matching = addresses.all.filter((at) => {
      if (allowed && !allowed[at]) return false;
      if (!this.#optional.size) return allowed || wishes.filters.length;
      return masks.some((mask) => mask[addresses.documents[at]]);
    });
  }

  /** The hits' addresses. `passed` is `matching`, already filtered. @param {Filter[]} filters */
  choose(filters, passed = this.addresses.passingAll(filters, this.matching)) {
    const { addresses, lacking, strengths } = this;
    const { documents, families } = addresses;
    const { languages, queryLanguage } = this.wishes;
    const pins = this.pins.length ? addresses.passingAll(filters, this.pins) : [];
    // A pin replaces its page's other versions.
    const unpinned = (/** @type {number} */ at) => pins.every((pin) => families[pin] !== families[at]);
    const found = pins.length ? [...passed.filter(unpinned), ...pins].sort((a, b) => a - b) : passed;
    const spoken = queryLanguage ? addresses.codes("lang", queryLanguage) : [];
    const shown = addresses.onePerFamily(found, languages, [
      (at) => !spoken.includes(addresses.code("lang", at)),
      (at) => lacking[documents[at]],
    ]);
    if (!shown.some((at) => lacking[documents[at]])) return shown;
    const top = Float64Array.from(shown, (at) => strengths[documents[at]])
      .sort()
      .slice(-rules.choosing.MAX_PARTIAL_MATCHES);
    const best = top[top.length - 1];
    const amongFirstFew = Math.max(
      top.slice(-rules.choosing.FIRST_FEW)[0],
      rules.choosing.TAIL_OF_FIRST_FEW * best,
    );
    const cutoff = Math.max(top[0], Math.min(rules.choosing.TAIL * best, amongFirstFew));
    return shown.filter(
      (at) => !lacking[documents[at]] || strengths[documents[at]] >= cutoff || pins.includes(at),
    );
  }
}

/**
 * For each facet and value, the number of hits with that filter in place of the facet's present one.
 * @param {import("./addresses.js").Addresses} addresses @param {number[]} matching @param {Filter[]} filters
 * @param {(filters: Filter[], passed: number[]) => number[]} choose
 */
export function countFacets(addresses, matching, filters, choose) {
  /** @type {Record<string, Record<string, number>>} */
  const facets = Object.fromEntries(
    rules.conditions.STANDARD_FACETS.map((/** @type {string} */ name) => [name, {}]),
  );
  /** @type {Map<string, {passed: number[], offering: Set<number>}>} */
  const chosen = new Map();
  for (const [name, { values, starts, codes }] of addresses.fields) {
    if (values.length < 2 || name === "artist" || name === "album") continue;
    const others = filters.filter((each) => each.name !== name);
    const { passed, offering } = remembered(chosen, others.length < filters.length ? name : "", () => {
      const own = addresses.passingAll(others, matching);
      // A hit's other versions and translations offer their values too.
      const families = new Set(choose(others, own).map((at) => addresses.families[at]));
      return { passed: own, offering: families };
    });
    /** @type {number[][]} */
    const having = values.map(() => []);
    const frequencies = values.map(() => 0);
    for (const at of passed) {
      const offers = +offering.has(addresses.families[at]);
      for (let entry = starts[at]; entry < starts[at + 1]; entry++) {
        having[codes[entry]].push(at);
        frequencies[codes[entry]] += offers;
      }
    }
    for (const each of filters.filter((own) => own.name === name)) {
      for (const code of addresses.codes(name, each.value)) frequencies[code] += addresses.size + 1;
    }
    const counts = [...values.keys()]
      .filter((code) => frequencies[code])
      .sort((a, b) => frequencies[b] - frequencies[a])
      .slice(0, rules.facets.MAX_FACET_VALUES)
      .sort((a, b) => a - b)
      .map((code) => {
        const [first = [], ...rest] = addresses.codes(name, values[code]).map((each) => having[each]);
        const subset = rest.length ? [...new Set(first.concat(...rest))].sort((a, b) => a - b) : first;
        return /** @type {const} */ ([
          values[code],
          choose([...others, filterOf(name, values[code])], subset).length,
        ]);
      })
      .filter(([, count]) => count);
    if (name !== "version") counts.sort((a, b) => b[1] - a[1]);
    if (counts.length) facets[name] = Object.fromEntries(counts);
  }
  return facets;
}
