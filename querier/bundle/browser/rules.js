// The Python engine's weights, limits and word lists. When a bundle is written, querier/bundle/rules.py puts
// the value of a module's constant in place of each use.

/** @type {Record<string, Record<string, any>>} */
export const rules = {};
