// What the compiled template calls: Jinja's meaning for JavaScript's values, and the filters of rendering.py.

import { escaped, Markup } from "./markup.js";

export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/g;

/**
 * A list's items or a mapping's keys.
 * @param {any} value
 * @returns {any[]}
 */
export function itemsOf(value) {
  return Array.isArray(value) ? value : Object.keys(value ?? {});
}

/** @type {(value: any) => boolean} */
export const isTrue = (value) => (typeof value === "object" ? itemsOf(value).length > 0 : Boolean(value));

/** @type {(owner: any, key: string | number) => any} */
export const itemOf = (owner, key) => (owner && Object.hasOwn(owner, key) ? owner[key] : undefined);

/** @type {(left: any, right: any) => any} */
export const added = (left, right) => (Array.isArray(left) ? [...left, ...right] : left + right);

/**
 * Each item that passes the test, with Jinja's `loop`.
 * @param {any} value
 * @param {(item: any) => boolean} test
 */
export function loopOver(value, test = () => true) {
  return itemsOf(value)
    .filter(test)
    .map((item, at, { length }) => [item, { index: at + 1, first: !at, last: at === length - 1, length }]);
}

/** @satisfies {Record<string, (...values: any[]) => unknown>} */
export const FILTERS = {
  list: itemsOf,
  length: (items) => itemsOf(items).length,
  last: (items) => items.at(-1),
  join: (items, separator) => items.join(separator),
  min: (numbers) => Math.min(...numbers),
  max: (numbers) => Math.max(...numbers),
  trim: (text) => text.trim(),
  urlencode: encodeURIComponent,
  upper: (text) => text.toUpperCase(),

  /** @type {(items: any[], isCaseSensitive: true, attribute?: string) => any[]} */
  unique(items, _isCaseSensitive, attribute) {
    const keys = items.map((item) => (attribute ? item[attribute] : item));
    return items.filter((_, at) => keys.indexOf(keys[at]) === at);
  },

  /**
   * @param {string} text
   * @param {number[][]} marks Starts and ends, in code points.
   */
  marked(text, marks) {
    const characters = [...text].map(escaped);
    for (const [start, end] of marks) {
      characters[start] = `<mark>${characters[start]}`;
      characters[end - 1] += "</mark>";
    }
    return new Markup(characters.join(""));
  },

  /** @param {string} url */
  readableAddress(url) {
    const decoded = url.replace(/^https?:\/\//, "").replace(/(%[\da-f]{2})+/gi, (escapes) => {
      return String(new URLSearchParams(`=${escapes}`).get("")); // Unlike decodeURI, it never throws.
    });
    return decoded.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, " ");
  },

  /** @param {string} text */
  direction(text) {
    const count = (/** @type {RegExp} */ pattern) => text.match(pattern)?.length ?? 0;
    return 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
  },

  commonestFirst: (counts) => itemsOf(counts).sort((a, b) => counts[b] - counts[a] || (a < b ? -1 : 1)),
};
