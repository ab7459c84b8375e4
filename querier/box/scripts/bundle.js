// A bundle's embed.js. Answers come from the search.js beside it, which is loaded when it is first needed.

/** @import { Search } from "./address.js" */
/** @import { Found } from "./source.js" */

import { embed, SCRIPT_HOME } from "./embedding.js";

const PAGE_SIZE = 10;
const COMPLETIONS = 5;

/** @type {Promise<any> | undefined} */
let opening;
let failures = 0;

function openedIndex() {
  // A browser remembers that a module failed to load, so each new attempt has another address.
  opening ??= import(new URL(failures ? `search.js?${failures}` : "search.js", SCRIPT_HOME).href)
    .then((engine) => engine.open())
    .catch((error) => {
      failures += 1;
      opening = undefined;
      throw error;
    });
  return opening;
}

/**
 * That page of the results, or the last one if they end sooner.
 * @param {Search} search
 * @param {string} language
 * @returns {Promise<Found>}
 */
async function findInBundle(search, language) {
  const index = await openedIndex();
  const { query, page, typing, correct, filters, sort } = search;
  const languages = [language, ...navigator.languages].filter(Boolean).map((tag) => tag.toLowerCase());
  const options = { typing, correct, sort, languages };
  const offset = (page - 1) * PAGE_SIZE;
  const answer = await index.search(query, { ...options, filters, facets: true, limit: PAGE_SIZE, offset });
  const last_page = Math.max(1, Math.ceil(answer.total / PAGE_SIZE));
  if (page > last_page) return findInBundle(search.changed({ page: last_page }), language);
  const unfiltered =
    filters.length && !answer.total ? await index.search(query, { ...options, limit: 1 }) : null;
  const completions = typing || !answer.total ? await index.complete(query, COMPLETIONS) : [];
  return { answer, page, last_page, offset, completions, unfiltered_total: unfiltered?.total ?? 0 };
}

embed({
  home: SCRIPT_HOME,
  // Each search fetches pieces of the index. On a slow line that takes long, and longer for several at once.
  mostInFlight: 1,
  patienceMs: 30000,
  find: findInBundle,
  href: (link) => (/^((https?|gemini):\/)?\//.test(link) ? link : ""), // Other schemes may run code.
  async start(language, url) {
    const index = await openedIndex();
    const overview = await index.overview(language.toLowerCase());
    const hasVariants = overview.facets.lang || overview.facets.version;
    return { ...overview, page: url && hasVariants ? await index.facetsOf(url) : {} };
  },
});
