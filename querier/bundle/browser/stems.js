// The forms of a word that the site does not have as it is, from the tables of querier/bundle/words.py.

import { keyOf } from "./blake2b.js";
import { hashOf } from "./lexicon.js";
import { alongside, bucketOf, remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { fold, isSymbol, isUnspaced } from "./words.js";

const MAX_ENDINGS = 3; // In a row.
const MAX_STEMS = 8; // For one word in one language.

/**
 * @typedef {import("./site.js").Site} Site
 * @typedef {[prefixes: string[], endings: [string, string, string, number][]]} Affixes
 */

/**
 * What a stemmer may make of a folded word, the word itself first.
 * @param {string} word @param {Affixes} affixes
 * @param {boolean} isSound Whether it is taken for a real word. A typo can look like any row of endings.
 */
export function likelyStems(word, [prefixes, endings], isSound = true) {
  const whole = word.replace(
    /(?<=\p{L})[-_.'](?=[\p{L}\p{N}])|(?<=\d)[-_.'](?=\p{L})|(?<=\d{3})-(?=\d{3})/gu,
    "",
  );
  const found = new Set(word.includes("'") ? [whole, word] : [whole]);
  if (/^[\u0621-\u064a]+$/.test(word)) {
    found.add(
      word
        .replace(new RegExp(rules.stems.ARABIC_ARTICLE), "")
        .replace(new RegExp(rules.stems.ARABIC_ENDING), ""),
    );
  }
  for (const prefix of prefixes) {
    if (word.startsWith(prefix) && word.length > prefix.length + 2) found.add(word.slice(prefix.length));
  }
  const singular = whole.replace(/s$/, "");
  for (let round = 0, done = 0; round < MAX_ENDINGS; round++) {
    const waiting = [...found].slice(done);
    done = found.size;
    for (const each of waiting.filter((own) => isSound || !round || own.length >= singular.length)) {
      for (const [ending, replacement, after, least] of endings) {
        const kept = each.length - ending.length;
        const applies = kept >= least && each.endsWith(ending) && (!after || after.includes(each[kept - 1]));
        if (applies) found.add(each.slice(0, kept) + replacement);
      }
    }
  }
  return [...found].slice(0, MAX_STEMS);
}

/**
 * The keys of a word's likely stems, each with the number of its language.
 * @param {string} word @param {Site} site
 */
export function stemKeys(word, site, isSound = true) {
  const { head, made } = site.pieces.get(site.root.unknown);
  if (made.size > 1000) made.clear();
  /** @type {() => {language: number, key: number}[]} */
  const make = () =>
    site.languages.flatMap((name, language) =>
      likelyStems(fold(word), head.affixes[language], isSound).map((stem) => ({
        language,
        key: keyOf(`${name} ${stem}`),
      })),
    );
  return /** @type {ReturnType<typeof make>} */ (remembered(made, `${+isSound}${word}`, make));
}

/**
 * The site's words that share a stem with this one.
 * @param {string} word @param {Site} site @returns {import("./lexicon.js").Group[]}
 */
export function groupsByStem(word, site) {
  if (isUnspaced(word) || isSymbol(word)) return [];
  const { stems } = site.pieces.get(site.root.unknown).head;
  const likeliest = () =>
    together(stemKeys(word, site, false), ({ key }) => site.pieces.get(bucketOf(stems, key)));
  const isSound = alongside(likeliest, () => !site.root.hasList || isReal(word, site));
  return together(stemKeys(word, site, isSound), ({ language, key }) => {
    const { head, numbers } = site.pieces.get(bucketOf(stems, key));
    const row = head[placeOf(key, numbers)];
    return row ? [/** @type {import("./lexicon.js").Group} */ ([language, ...row.split("\t")])] : [];
  }).flat();
}

/**
 * Whether a word list of the site's languages, or of English, has the word.
 * @param {string} word @param {Site} site
 */
export function isReal(word, { pieces, root }) {
  const hash = hashOf(word.toLowerCase());
  const { numbers } = pieces.get(bucketOf(pieces.get(root.unknown).head.listed, hash));
  return placeOf(hash >>> rules.words.UNLISTED_BITS, numbers) >= 0;
}

/**
 * Where a key is among sorted ones that are kept as steps, or -1.
 * @param {number} key @param {Uint32Array} steps
 */
function placeOf(key, steps) {
  let own = 0;
  return steps.findIndex((step) => {
    own += step;
    return own === key;
  });
}
