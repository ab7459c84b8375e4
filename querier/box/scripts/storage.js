// What the box keeps in the visitor's browser, which may allow no storage.

const RECENT_KEY = "tse-recent-searches";
const MOST_RECENT = 6;

/**
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} key
 * @returns {any} Null if there is nothing.
 */
export function stored(area, key) {
  try {
    return JSON.parse(window[area].getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} key
 * @param {unknown} value Null removes the key.
 */
export function store(area, key, value) {
  try {
    if (value === null) window[area].removeItem(key);
    else window[area].setItem(key, JSON.stringify(value));
  } catch {}
}

export function recentQueries() {
  const queries = stored("localStorage", RECENT_KEY);
  return Array.isArray(queries) ? queries.map(String) : [];
}

/** @param {string} query */
export function rememberQuery(query) {
  if (query)
    store("localStorage", RECENT_KEY, [...new Set([query, ...recentQueries()])].slice(0, MOST_RECENT));
}

export function forgetQueries() {
  store("localStorage", RECENT_KEY, null);
}
