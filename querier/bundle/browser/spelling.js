// Finds the misspelt words of a query and what was meant, as querier/query/spelling.py does.

import { changed, group, textOf } from "./parser.js";
import { remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { weighted } from "./span-scores.js";
import { isReal } from "./stems.js";
import { fold, isAlpha, isUnspaced, isUpper, split, words } from "./words.js";

/**
 * @typedef {import("./query-words.js").Word} Word
 * @typedef {import("./parser.js").Text} Text
 * @typedef {import("./matching.js").Matcher} Matcher
 * @typedef {import("./site.js").Site} Site
 * @typedef {{spelling: string, documents: number, isListed?: boolean}} SiteWord
 */

/** @param {string} word */
const hasDigit = (word) => /\p{Nd}/u.test(word);
/** @param {string} token */
const isCorrectable = (token) =>
  token.length >= rules.spelling.SHORTEST_CORRECTED && /\p{L}/u.test(token) && !isUnspaced(token);
/** @param {string} word */
const undoubled = (word) => word.replace(/(.)\1+/g, "$1");
/** A rough spelling by sound. @param {string} word */
const sound = (word) =>
  undoubled(
    word
      .replace(/e$/, "")
      .replaceAll("ph", "f")
      .replace(/[ckqzyeiou]/g, (letter) => "kkksaaaaa"["ckqzyeiou".indexOf(letter)]),
  );
/**
 * What a word may have been while it was typed as far as another.
 * @param {string} word @param {string} typed
 */
const startsOf = (word, typed) => [-1, 0, 1].map((more) => word.slice(0, typed.length + more));

/** @param {string} line @param {Map<string, string>} corrected */
export const respell = (line, corrected) =>
  split(line)
    .map((piece) => corrected.get(piece) ?? piece)
    .join("");

/**
 * Replaces likely typos, and reads a last word that only begins a word as a prefix.
 * @param {Word[]} asked @param {boolean} typing @param {boolean} endsInWord @param {Matcher} matcher
 */
export function correctSpelling(asked, typing, endsInWord, matcher) {
  const last = endsInWord && asked.at(-1);
  const checked = asked
    .filter(
      (word) => !(word.stopword || word.text.quoted || word.alternatives.length || hasDigit(word.label)),
    )
    .filter(
      (word) => (!word.text.prefix || (typing && word === last)) && !matcher.site.synonyms.has(word.label),
    );
  const said = checked.map((word) => changed(word.text, { field: "" }));
  const context = asked.filter((word) => !word.stopword).map((word) => word.text);
  const suspects = together(said, (text) => (mayBeMisspelt(text, context, matcher) ? text : [])).flat();
  const found = corrections(suspects, context, rules.spelling.REPLACED_ABOVE, matcher);
  for (const [number, word] of checked.entries()) {
    const { text: typed, label } = word;
    const meant = found.get(label) ?? "";
    if (word === last && !typing && onlyBeginsWord(said[number], meant, matcher)) {
      Object.assign(word, { text: changed(typed, { prefix: true }), typed });
    } else if (meant) {
      Object.assign(word, { text: changed(typed, { tokens: [meant] }), typed });
      if (matcher.has(label)) word.allow(said[number], rules.spelling.AS_TYPED);
    }
  }
}

/**
 * A close word of the site for each token that no page has.
 * @param {Word[]} asked @param {Matcher} matcher
 */
export function suggestions(asked, matcher) {
  const finished = asked.filter((word) => !word.text.prefix && !word.alternatives.length);
  const context = finished.flatMap((word) => word.text.tokens.map((token) => textOf(token)));
  const unknown = together(context, (text) =>
    isCorrectable(text.tokens[0]) && !matcher.count(text) ? text : [],
  );
  return corrections(unknown.flat(), context, rules.spelling.SUGGESTED_ABOVE, matcher);
}

/** @param {Text} text @param {Text[]} context @param {Matcher} matcher */
function mayBeMisspelt(text, context, matcher) {
  const [token] = text.tokens;
  if (!isCorrectable(token)) return false;
  const documents = matcher.count(text);
  if (documents) {
    if (text.prefix || token.length < rules.spelling.SHORTEST_SITE_TYPO || !isAlpha(token)) return false;
    if (matcher.has(token)) {
      if (documents > 1 || matcher.prominence(text) > 1) return false;
      if (context.length > rules.spelling.FEW_WORDS && matcher.count(group("and", context))) return false;
    } else if (`${matcher.site.languages}` !== "en" || matcher.has(token.replace(/s$/, ""))) return false;
  }
  return !isReal(token, matcher.site);
}

/** @param {Text} text @param {string} correction @param {Matcher} matcher */
function onlyBeginsWord(text, correction, matcher) {
  const [token] = text.tokens;
  if (!isCorrectable(token) || matcher.count(text) || fold(correction).slice(0, -1) === fold(token))
    return false;
  if (token.length < rules.spelling.SHORTEST_LISTED_PREFIX && isReal(token, matcher.site)) return false;
  const begun =
    matcher.count(changed(text, { prefix: true })) ||
    matcher.site.synonyms.where((own) => own.startsWith(fold(token)), matcher).length;
  return rules.spelling.RARE_PREFIX * begun > (correction ? matcher.count(textOf(correction)) : 0);
}

/**
 * By token: the candidate that goes best with the context, of those whose odds are above `least`.
 * @param {Text[]} suspects @param {Text[]} context @param {number} least @param {Matcher} matcher
 */
function corrections(suspects, context, least, matcher) {
  const distinct = [...new Map(suspects.map((text) => [text.key, text])).values()];
  const all = together(distinct.slice(0, rules.spelling.MAX_CORRECTED), (text) => ({
    text,
    own: candidates(text, matcher),
  }));
  const unsure = all.filter(({ own }) => own.length);
  const trusted = context.filter(({ key }) => !unsure.some(({ text }) => text.key === key));
  /** @type {Map<string, string>} */
  const found = new Map();
  together(all, ({ text, own }) => {
    const [token] = text.tokens;
    const likeliest = unsure.filter((each) => each.text !== text).map((each) => textOf(each.own[0].word));
    const others = trusted.length ? trusted : likeliest;
    const scored = together(own, ({ word, odds }) => {
      const most = rules.spelling.SUPPORT_IN_ODDS * Math.sign(others.length);
      if (odds + most * rules.spelling.TITLE_SUPPORT <= least) return []; // It is not worth fetching.
      const backing = support(word, others, matcher);
      return (backing || !matcher.has(token)) && odds + most * backing > least
        ? { word, score: odds + backing }
        : [];
    });
    const [best] = scored.flat().sort((a, b) => b.score - a.score);
    const meant = best ? inCaseOf(token, best.word) : mendedIdentifier(token, least, matcher);
    if (meant) found.set(token, meant);
  });
  return found;
}

/** The likeliest corrections by spelling and frequency alone. @param {Text} text @param {Matcher} matcher */
function candidates(text, matcher) {
  return remembered(matcher.candidates, text.key, () => {
    const { site } = matcher;
    const typed = fold(text.tokens[0]);
    const onSite = matcher.count(text) > 0;
    const isSiteWord = matcher.has(typed);
    /** @type {number[]} */
    const lengths = !onSite && site.root.hasList ? rules.spelling.LENGTHS_FOR_MORE_EDITS : [];
    const edits = 1 + lengths.filter((length) => typed.length >= length).length;
    let close = similar(typed, edits, text.prefix, site);
    if (text.prefix && !close.length) close = similar(typed, edits, false, site);
    close.push(...site.synonyms.where((own) => isWithin(edits, typed, own, text.prefix), matcher));
    const possible = together(close, (word) => {
      if (hasDigit(word.spelling) && !hasDigit(typed)) return [];
      if (
        isSiteWord &&
        word.documents < rules.spelling.COMMON &&
        matcher.prominence(textOf(word.spelling)) < rules.spelling.COMMON
      )
        return [];
      return { word: word.spelling, odds: oddsOf(typed, word, text.prefix, site) };
    });
    return possible
      .flat()
      .sort((a, b) => b.odds - a.odds)
      .slice(0, rules.spelling.MAX_CANDIDATES);
  });
}

/**
 * The site's words within so many edits, the commonest first. They share its first letter or its last two.
 * @param {string} typed @param {number} edits @param {boolean} unfinished @param {Site} site
 * @returns {SiteWord[]}
 */
function similar(typed, edits, unfinished, { pieces, root }) {
  const letters = [...typed];
  const [shortest, longest] = [letters.length - edits, unfinished ? 100 : letters.length + edits];
  const shelves = [`<${letters[0]}`, ...(unfinished ? [] : [`>${letters.slice(-2).join("")}`])];
  const rows = together(shelves, (shelf) => {
    const [from, to] = [shortest, longest].map((length) => shelf + String.fromCharCode(32 + length));
    return pieces.rows(pieces.get(root.unknown).head.spellings, from, to);
  });
  /** @type {Map<string, SiteWord>} */
  const found = new Map();
  for (const [, row] of rows.flat()) {
    const items = row.split(" ");
    for (let at = 0; at < items.length; at += 2) {
      if (!isWithin(edits, typed, fold(items[at]), unfinished)) continue;
      found.set(items[at], {
        spelling: items[at],
        documents: +items[at + 1] >> 1,
        isListed: +items[at + 1] % 2 > 0,
      });
    }
  }
  const order = (/** @type {SiteWord} */ a, /** @type {SiteWord} */ b) =>
    b.documents - a.documents || (a.spelling < b.spelling ? -1 : 1);
  return [...found.values()].sort(order).slice(0, rules.site_words.MAX_SIMILAR);
}

/** @param {number} edits @param {string} typed @param {string} other @param {boolean} unfinished */
const isWithin = (edits, typed, other, unfinished) =>
  typed !== other &&
  (unfinished ? startsOf(other, typed) : [other]).some((each) => distance(typed, each, edits) <= edits);

/**
 * Optimal string alignment: edits, where a swap is one. It stops early once that is over `most`.
 * @param {string} a @param {string} b
 */
export function distance(a, b, most = Infinity) {
  let [older, old, row] = [0, 1, 2].map(() => new Uint8Array(b.length + 1));
  for (let j = 0; j <= b.length; j++) row[j] = j;
  for (let i = 1; i <= a.length; i++) {
    [older, old, row] = [old, row, older];
    let least = i;
    row[0] = i;
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        row[j] = Math.min(row[j], older[j - 2] + 1);
      least = Math.min(least, row[j]);
    }
    if (least > most) return least;
  }
  return row[b.length];
}

/**
 * The log odds that the site's word, or its start, was meant.
 * @param {string} typed @param {SiteWord} word @param {boolean} unfinished @param {Site} site
 */
function oddsOf(typed, { spelling, documents, isListed }, unfinished, site) {
  const prior = {
    base: 1,
    "log documents": Math.log(documents),
    listed: isListed ?? isReal(spelling, site),
    "no list": !site.root.hasList,
  };
  const whole = fold(spelling);
  const odds = [whole, ...(unfinished ? startsOf(whole, typed) : [])].map((meant) =>
    weighted({ ...prior, ...differences(typed, meant) }, rules.spelling.TYPO_WEIGHTS),
  );
  return Math.max(...odds);
}

/** @param {string} typed @param {string} meant */
function differences(typed, meant) {
  const edits = distance(typed, meant);
  const wrong = [...typed].flatMap((letter, at) => (letter === meant[at] ? [] : [[letter, meant[at]]]));
  const isLong = typed.length >= rules.spelling.SHORTEST_SLIP;
  const isSlip = isLong && typed.length === meant.length && wrong.length === 1;
  const soundEdits = Math.min(distance(sound(typed), sound(meant)), 2);
  return {
    letters: Math.min(typed.length, rules.spelling.MAX_LETTERS),
    edits: isLong && !soundEdits ? Math.min(edits, rules.spelling.PHONETIC_EDITS) : edits,
    "sound edits": soundEdits,
    "foreign letters": [...new Set(typed)].filter((letter) => !meant.includes(letter)).length,
    "extra letters": Math.max(
      Math.min(typed.length - meant.length, undoubled(typed).length - undoubled(meant).length),
      0,
    ),
    "first letter": typed[0] !== meant[0] && typed.slice(0, 2) !== meant[1] + meant[0],
    anagram: `${[...typed].sort()}` === `${[...meant].sort()}`,
    "next key":
      isSlip &&
      [wrong[0], wrong[0].toReversed()].some((keys) => rules.spelling.KEY_ROWS.includes(keys.join(""))),
  };
}

/**
 * How well a candidate goes with the query's other words.
 * @param {string} word @param {Text[]} others @param {Matcher} matcher
 */
function support(word, others, matcher) {
  const all = [textOf(word, { quoted: true }), ...others];
  if (!matcher.count(group("and", all))) return 0;
  const inTitle = all.map((text) => changed(text, { field: "title" }));
  return matcher.count(group("and", inTitle)) ? rules.spelling.TITLE_SUPPORT : rules.spelling.PAGE_SUPPORT;
}

/**
 * Corrects an identifier word by word.
 * @param {string} token @param {number} least @param {Matcher} matcher
 */
function mendedIdentifier(token, least, matcher) {
  let mended = token;
  for (const word of words(token).slice(0, rules.spelling.MAX_CORRECTED)) {
    if (word === token || !isAlpha(word) || !isCorrectable(word) || matcher.has(word)) continue;
    const [best] = candidates(textOf(word), matcher);
    if (
      best?.odds + rules.spelling.SUPPORT_IN_ODDS * rules.spelling.TITLE_SUPPORT > least &&
      !isReal(word, matcher.site)
    ) {
      mended = mended.replaceAll(word, () => best.word);
    }
  }
  return mended !== token && matcher.count(textOf(mended)) ? mended : "";
}

/** @param {string} typed @param {string} word */
function inCaseOf(typed, word) {
  if (isUpper(typed)) return word.toUpperCase();
  return isUpper(typed[0]) ? word[0].toUpperCase() + word.slice(1) : word;
}
