// Text to terms, by the rules of tse_common/text. The tests replay Python's results here.

const MAX_TERM_LENGTH = 100;
const MAX_PARTS = 8;
const LONGEST_OPERATOR = 4;
export const ACCENTED = "\x01";

const UNSPACED =
  "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005\u3007\u3041-\u30fa\u30fc-\u30ff" +
  "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\u{20000}-\u{3ffff}";
const ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u064b-\u065f\u0670";
export const ALNUM = "\\p{L}\\p{N}";
const LETTER = `[${ALNUM}_${ACCENTS}\u0900-\u0963\u0966-\u0df3]`;
const SIGN = "[!#$%&*+\\-./:<=>?@\\\\^|~]";
const SYMBOL =
  `${SIGN}+|[\u{1f1e6}-\u{1f1ff}]{2}|[£¥§±×÷\u20a0-\u20c0\u2190-\u23ff\u25a0-\u2775\u2794-\u27ff` +
  "\u2900-\u2bff\u{1f000}-\u{1f0ff}\u{1f10d}-\u{1f3fa}\u{1f400}-\u{1faff}]";
const CAMEL_PART = "[A-Z]{2,}s?(?![a-z])|[A-Z]?(?:(?![A-Z])[\\p{L}\\p{Nl}\\p{No}])+";

/** @param {string} source */
export const pattern = (source, flags = "") => new RegExp(source, `u${flags}`);

const UNSPACED_RUN = pattern(`([${UNSPACED}]+)`);
const STARTS_UNSPACED = pattern(`^[${UNSPACED}]`);
const TOKEN = pattern(
  `((?:(?<![${ALNUM}_.)\\]-])(?:--?|[.$@\\\\]))?${LETTER}+(?:(?:::|[-.'’])${LETTER}+)*` +
    `(?:(?<=[A-Za-z])\\+\\+|(?<=(?<![${ALNUM}_])[A-Za-z])#(?![${ALNUM}_]))?)`,
);
const WORD = /[^-_.:'’$@\\]+/g;
const ACCENT = pattern(`[${ACCENTS}\u0640]`, "g");
const UNSEEN = /(?![\t-\r\u0085])[\p{Cc}\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/gu;
const EVERY_SYMBOL = pattern(SYMBOL, "g");
const ONE_SYMBOL = pattern(`^(?:${SYMBOL})$`);
const CAMEL_PARTS = pattern(CAMEL_PART, "g");
const PARTS = pattern(`${CAMEL_PART}|[A-Z]|\\p{Nd}+`, "g");

/** @type {Record<string, string>} */
const LIKE_LETTERS = Object.fromEntries(
  "æae œoe øo łl đd ðd ħh ıi ’' ʼ' ىي یي کك ةه ٱا".split(" ").map((pair) => [pair[0], pair.slice(1)]),
);

const PARTICLE = pattern(
  "^들?(?:(은|을|이|과|으로|으로는|으로서|으로써|으로부터|이나|이랑|이란|이라는|이다)|(는|를|가|와|랑|란|라는)" +
    "|의|에|도|만|로|로는|로서|로써|로부터|에는|에도|에서|에서는|에서도|에서의|에게|에게서|께서|한테" +
    "|부터|까지|보다|처럼|마다|입니다)$",
);

/** @param {string} text */
export const isAscii = (text) => /^\p{ASCII}*$/u.test(text);
/** @param {string} text */
export const isAlpha = (text) => /^\p{L}+$/u.test(text);
/** @param {string} text */
export const isAlnum = (text) => /^[\p{L}\p{N}]+$/u.test(text);
/** @param {string} text */
export const isUpper = (text) => text === text.toUpperCase() && text !== text.toLowerCase();
/** @param {string} text */
export const isLower = (text) => text === text.toLowerCase() && text !== text.toUpperCase();
/** @param {string} token */
export const isSymbol = (token) => ONE_SYMBOL.test(token);
/** @param {string} token */
export const isUnspaced = (token) => STARTS_UNSPACED.test(token);
/** In code points, as Python counts. @param {string} text */
export const lengthOf = (text) => (/[\ud800-\udbff]/.test(text) ? [...text].length : text.length);
/** @param {string} text @param {number} length */
export const cutTo = (text, length) => (text.length > length ? [...text].slice(0, length).join("") : text);

/** Python's `str.casefold`. @param {string} text */
export const casefold = (text) =>
  text
    .toLowerCase()
    .replace(/[^ı]+/g, (run) => run.toUpperCase().toLowerCase())
    .replaceAll("ς", "σ");

/** A term as the index holds it: without case, accents or compatibility forms. @param {string} term */
export function fold(term) {
  if (isAscii(term)) return term.slice(0, MAX_TERM_LENGTH).toLowerCase();
  if (term[0] === ACCENTED || isSymbol(term)) return cutTo(term, MAX_TERM_LENGTH);
  const bare = casefold(term.normalize("NFKD")).replace(ACCENT, "").normalize("NFC");
  const plain = bare.replace(/\P{ASCII}/gu, (each) => LIKE_LETTERS[each] ?? asciiDigit(each));
  return cutTo(plain, MAX_TERM_LENGTH) || term[0];
}

/** Unicode lists each script's digits in a row, from zero. @param {string} character */
function asciiDigit(character) {
  let count = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(Number(character.codePointAt(0)) - count))) count++;
  return count ? String((count - 1) % 10) : character;
}

/** The second term of a word with accents, which keeps them, or "". @param {string} word */
export function accentedTerm(word) {
  if (isAscii(word) || !/^[\p{ASCII}\u0080-\u052f\u1e00-\u1fff]+$/u.test(word)) return "";
  const spelling = casefold(word).normalize("NFC");
  return spelling === fold(word) ? "" : ACCENTED + spelling;
}

/** The text cut into gaps and tokens by turns. It starts and ends with a gap. @param {string} text */
export function split(text) {
  return text
    .replace(UNSEEN, "")
    .replace(/[＃＋．０-９Ａ-Ｚ＿ａ-ｚ\uff66-\uff9f]+/g, (run) => run.normalize("NFKC"))
    .normalize("NFC")
    .split(UNSPACED_RUN)
    .flatMap((run, number) => (number % 2 ? run : run.split(TOKEN)));
}

/** The tokens that hold a word. @param {string} text */
export const tokens = (text) => split(text).filter((piece, number) => number % 2 && piece.match(WORD));

/** The words of a token. A symbol is its own word. @param {string} token @returns {string[]} */
export function words(token) {
  if (isSymbol(token)) return [token];
  return isUnspaced(token) ? [...token] : (token.match(WORD) ?? []);
}

/** A text's folded words: equal for two texts that a user would call the same. @param {string} text */
export const textKey = (text) => tokens(text).flatMap(words).map(fold).join(" ");

/**
 * A token's words and compounds, unfolded, each with its distance from the first word.
 * @param {string} token
 */
export function terms(token) {
  const own = words(token);
  const found = [...own.entries()];
  if (!own.length || own[0] === token) return found;
  if (isUnspaced(token)) {
    for (let at = 1; at < own.length; at++) found.push([at - 1, own[at - 1] + own[at]]);
    return found;
  }
  let start = 0;
  for (const name of token.split(/[-.:'’$@\\]+/)) {
    const count = name.match(WORD)?.length ?? 0;
    if (count && name.includes("_") && name !== token) found.push([start, name]);
    start += count;
  }
  found.push([0, token]);
  return found;
}

/** The word, then its parts: `doSomething` has two. @param {string} word @returns {string[]} */
export function withParts(word) {
  if (word.endsWith("++") && word.length > 3) return [word, ...withParts(word.slice(0, -2))];
  const isCamelCase = /[a-z\p{Nd}][A-Z]|[A-Z]{2}[a-z]{2}/u.test(word);
  if (!isCamelCase && !/\p{Nd}[\p{L}\p{Nl}\p{No}]|[\p{L}\p{Nl}\p{No}]\p{Nd}/u.test(word)) return [word];
  /** @type {string[]} */
  let parts = word.match(PARTS) ?? [];
  if (parts.length > MAX_PARTS) parts = (isCamelCase && word.match(CAMEL_PARTS)) || [];
  return [word, ...parts.filter((part) => part.length > 1 || /[\p{Nd}¹²³⁰⁴-⁹₀-₉]/u.test(part))];
}

/** The operators and emoji of a text. @param {string} text */
const symbols = (text) =>
  (text.match(EVERY_SYMBOL) ?? []).filter(
    (each) => each.length <= LONGEST_OPERATOR && ![".", "-", ":", "://"].includes(each),
  );

/** The tokens to search for, of an item of a query that is not a phrase. @param {string} text */
export function bareTokens(text) {
  const found = tokens(text).filter((token, number) => !number || !PARTICLE.test(token));
  const signs = symbols(text).filter((symbol) => !found.length || !isAscii(symbol));
  return [...found.map(withoutParticle), ...signs];
}

/** The noun that a Korean word begins with, or the token itself. @param {string} token */
function withoutParticle(token) {
  for (let length = 1; /^[\uac00-\ud7a3]+$/.test(token) && length < token.length; length++) {
    const particle = PARTICLE.exec(token.slice(length));
    if (!particle || (length === 1 && /^[의가이도만로과와란랑]$/.test(particle[0]))) continue;
    const endsInConsonant = (token.charCodeAt(length - 1) - 0xac00) % 28 > 0;
    if (particle[0][0] === "들" || !particle[endsInConsonant ? 2 : 1]) return token.slice(0, length);
  }
  return token;
}
