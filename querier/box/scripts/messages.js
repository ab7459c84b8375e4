// The catalogue in a browser: loads one language, and formats in it as querier/messages does in Python.

import { ENGLISH, LANGUAGES, MESSAGES_FOLDER } from "./generated.js";
import { escaped, Markup } from "./markup.js";

/** @typedef {{direction: string, texts: Record<string, string | Record<string, string>>}} MessageTable */

const MESSAGES_TIMEOUT_MS = 4000;
const NUMERALS = { numberingSystem: "latn" }; // As the server writes them.

export class Messages {
  #texts;
  #locales;

  /**
   * @param {string} language The visitor's whole tag.
   * @param {MessageTable} table
   */
  constructor(language = "en", table = ENGLISH) {
    this.language = language;
    this.direction = table.direction;
    this.#texts = table.texts;
    this.#locales = [...broaderTags(language).filter(isWellFormed), "en"];
  }

  /**
   * A message with its placeholders filled. `n` is a count, and picks the plural form.
   * @param {string} key
   * @param {Record<string, any>} values
   */
  markup = (key, values = {}) => {
    const text = escaped(this.text(key, values.n));
    return new Markup(
      text.replace(/\{(\w+)\}/g, (_, name) => (name === "n" ? this.number(values.n) : escaped(values[name]))),
    );
  };

  /** @param {string} key */
  text(key, count = 0) {
    const message = this.#texts[key];
    if (typeof message !== "object") return message;
    return message[new Intl.PluralRules(this.#locales).select(count)] ?? message.other;
  }

  /** @param {string} name */
  field(name) {
    return this.text(`field_${name}`) ?? name.charAt(0).toUpperCase() + name.slice(1).toLowerCase();
  }

  /** @param {number} number */
  number(number) {
    return number.toLocaleString(this.#locales, { ...NUMERALS, useGrouping: true });
  }

  /** @param {string} day */
  date(day) {
    const calendar = { calendar: "gregory", timeZone: "UTC", ...NUMERALS };
    return new Date(day).toLocaleDateString(this.#locales, { dateStyle: "medium", ...calendar });
  }

  /** @param {string} tag */
  languageName(tag) {
    try {
      return new Intl.DisplayNames(this.#locales, { type: "language", languageDisplay: "standard" }).of(tag);
    } catch {
      return tag; // A page may declare anything as its language.
    }
  }
}

/**
 * The tag, then ever shorter ones: "zh-hant-tw", "zh-hant", "zh".
 * @param {string} tag
 */
export function broaderTags(tag) {
  const subtags = tag.toLowerCase().split(/[-_]/);
  return subtags.map((_, dropped) => subtags.slice(0, subtags.length - dropped).join("-"));
}

/** @param {string} tag */
function isWellFormed(tag) {
  try {
    return Intl.getCanonicalLocales(tag).length > 0;
  } catch {
    return false;
  }
}

/**
 * The messages in the first of these languages that the catalogue has. English if none, or if they fail to load.
 * @param {readonly string[]} wanted
 * @param {URL} home Where the script lies.
 */
export async function loadMessages(wanted, home) {
  for (const language of wanted) {
    const tags = broaderTags(language);
    const known = tags.find((tag) => tag === "en" || LANGUAGES.includes(tag));
    if (known === "en") return new Messages(tags[0]);
    if (!known) continue;
    try {
      const signal = AbortSignal.timeout(MESSAGES_TIMEOUT_MS);
      const reply = await fetch(new URL(`${MESSAGES_FOLDER}/${known}.json`, home), { signal });
      if (reply.ok) return new Messages(tags[0], await reply.json());
    } catch {}
    break;
  }
  return new Messages();
}
