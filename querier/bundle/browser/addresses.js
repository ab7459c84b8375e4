// Filters, and a page's versions and translations, as in querier/filters.
// The first addresses are the documents' own, in the same order.

import { filterOf } from "./parser.js";
import { QueryError, remembered, totals } from "./pieces.js";
import { rules } from "./rules.js";
import { fold } from "./words.js";

export const [ORIGINAL, REPEAT, UNTRANSLATED] = [0, 2, 3];
const DATE_FILTERS = ["after", "before"];

/**
 * @typedef {import("./parser.js").Filter} Filter
 * @typedef {{values: string[], starts: Uint32Array, codes: Uint32Array, accepted?: Map<string, number[]>}}
 *   FieldValues
 */

/**
 * A field's value without the differences that a person would not mean.
 * @param {string} name @param {string} value
 */
export function filterKey(name, value) {
  const lower = value.toLowerCase();
  if (name === "lang") return lower.replaceAll("_", "-");
  if (name === "version") return lower.replace(/^v(?=\d)/, "");
  if (name === "type") return lower.replace(/^\./, "");
  return name === "site" ? lower : value.trim().split(/\s+/).map(fold).join(" ");
}

/**
 * The keys of all the filters that accept a value: `pt` accepts pt-BR, and a domain its hosts.
 * @param {string} name @param {string} value
 */
function filterKeys(name, value) {
  const key = filterKey(name, value);
  if (name === "lang") return key.split("-").map((_, end, tags) => tags.slice(0, end + 1).join("-"));
  if (name !== "site") return [key];
  const hosts = [key, key.replace(/:[^:]*$/, "")].map((host) => host.split("."));
  return [...new Set(hosts.flatMap((labels) => labels.map((_, start) => labels.slice(start).join("."))))];
}

/**
 * A day, or the first day of a month or a year, as in 20240602.
 * @param {string} name @param {string} value
 */
function dayNumber(name, value) {
  const [, year, month = 1, day = 1] = /^(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(value) ?? [];
  if (+year && new Date(Date.UTC(+year, +month - 1, +day)).getUTCMonth() === +month - 1) {
    return +year * 10_000 + +month * 100 + +day;
  }
  throw new QueryError(`${name}=${value} is not a date. Write it as 2024-06-02, 2024-06 or 2024.`);
}

/** @param {string} url */
function decoded(url) {
  const decode = (/** @type {string} */ run) =>
    new TextDecoder().decode(
      Uint8Array.from(run.split("%").slice(1), (digits) => Number.parseInt(digits, 16)),
    );
  return url.replace(/(?:%[\da-f]{2})+/gi, decode);
}

/**
 * The difference in the first of the keys that differs.
 * @param {((item: number) => number | boolean)[]} keys
 */
export const byKeys = (keys) => (/** @type {number} */ a, /** @type {number} */ b) => {
  for (const key of keys) if (key(a) !== key(b)) return +key(a) - +key(b);
  return a - b;
};

export class Addresses {
  /** @type {Map<string, FieldValues>} */
  fields = new Map();
  /** The addresses of each family that has several. @type {Map<number, number[]>} */
  #members = new Map();
  /** Each document's other addresses. @type {Map<number, number[]>} */
  #copies = new Map();

  /** @param {import("./site.js").Site} site @param {URL} folder */
  constructor(site, folder) {
    const { columns, root } = site;
    this.site = site;
    this.columns = columns;
    this.size = columns.roles.length;
    /** What stands before each stored URL. */
    this.base = root.isRelative ? folder.href : "";
    this.all = Array.from(columns.roles, (_, address) => address);
    this.documents = this.all.map((address) => columns.originals[address - site.size] ?? address);
    this.families = this.all.map((address) => address - columns.familySteps[address]);
    this.pages = new Int32Array(this.size);
    columns.pageSteps.forEach((step, at) => {
      this.pages[at] = (this.pages[at - 1] ?? 0) + (step % 2 ? ~(step >> 1) : step >> 1);
    });
    for (const address of this.all) {
      const [family, document] = [this.families[address], this.documents[address]];
      if (family !== address) remembered(this.#members, family, () => [family]).push(address);
      if (document !== address) remembered(this.#copies, document, () => []).push(address);
    }
    for (const [name, values] of root.fields) {
      this.fields.set(name, {
        // The host of a folder is the one that serves it.
        values: values.map((/** @type {string | null} */ value) => value ?? folder.host),
        starts: totals(columns[`${name} counts`]),
        codes: columns[`${name} codes`],
      });
    }
  }

  /** @param {Uint8Array} documents */
  ofDocuments(documents) {
    return this.#copies.size ? Uint8Array.from(this.documents, (each) => documents[each]) : documents;
  }

  /** @param {Uint8Array} addresses */
  toDocuments(addresses) {
    const documents = addresses.slice(0, this.site.size);
    for (let copy = documents.length; copy < this.size; copy++)
      documents[this.documents[copy]] |= addresses[copy];
    return documents;
  }

  /** The codes of an address's values in a field. @param {string} name @param {number} address */
  codesAt(name, address) {
    const field = this.fields.get(name);
    return field ? field.codes.subarray(field.starts[address], field.starts[address + 1]) : new Uint32Array();
  }

  /** @param {string} name @param {number} address */
  code(name, address) {
    const field = this.fields.get(name);
    return field && field.starts[address] < field.starts[address + 1]
      ? field.codes[field.starts[address]]
      : 0;
  }

  /** @param {string} name @param {number} address */
  value(name, address) {
    return this.fields.get(name)?.values[this.code(name, address)] || null;
  }

  /**
   * The codes of a field's values that a filter for `value` accepts.
   * @param {string} name @param {string} value
   */
  codes(name, value) {
    const field = this.fields.get(name);
    if (field && !field.accepted) {
      field.accepted = new Map();
      for (const [code, own] of field.values.entries()) {
        for (const key of code ? filterKeys(name, own) : [])
          remembered(field.accepted, key, () => []).push(code);
      }
    }
    return field?.accepted?.get(filterKey(name, value)) ?? [];
  }

  /** Reads `NAME=VALUE`. @param {string} text */
  parseFilter(text) {
    const [typedName, value] = text.split(/=(.*)/s).map((each) => each.trim());
    const [name, names] = [typedName.toLowerCase(), [...this.fields.keys(), "url", ...DATE_FILTERS]];
    if (value === undefined) {
      throw new QueryError(`The filter '${text}' has no '='. Write NAME=VALUE, as in lang=de.`);
    }
    if (!names.includes(name)) {
      throw new QueryError(`There is no filter '${name}'. The filters are ${names.join(", ")}.`);
    }
    if (!value) throw new QueryError(`The filter ${name} has no value. Write it after the '='.`);
    if (DATE_FILTERS.includes(name)) dayNumber(name, value);
    return filterOf(name, value);
  }

  /**
   * Whether `name:value` in a query is a filter, and not plain text.
   * @param {string} name @param {string} value
   */
  isFilter(name, value) {
    if (!DATE_FILTERS.includes(name)) return this.codes(name, value).length > 0;
    try {
      return dayNumber(name, value) > 0 && this.columns.dates.some(Boolean);
    } catch {
      return false;
    }
  }

  /** For each address, whether it passes one filter. @param {Filter} filter @returns {Uint8Array} */
  passing({ name, value }) {
    const mask = (/** @type {(address: number) => boolean} */ test) =>
      Uint8Array.from(this.all, (at) => +test(at));
    if (DATE_FILTERS.includes(name)) {
      const [day, { dates }] = [dayNumber(name, value), this.columns];
      return mask((at) => (name === "after" ? dates[at] >= day : dates[at] > 0 && dates[at] < day));
    }
    const spellings = (/** @type {number} */ at) =>
      [this.urls()[at], decoded(this.urls()[at])].map((url) => url.toLowerCase());
    if (name === "url") return mask((at) => spellings(at).some((url) => url.includes(value.toLowerCase())));
    const [own, path] = name === "site" ? value.replace(/^.*:\/\//, "").split(/\/(.*)/s) : [value];
    const codes = new Set(this.codes(name, own));
    const isUnder = (/** @type {string} */ url) =>
      url.split("/").slice(3).join("/").startsWith(path.toLowerCase());
    return mask(
      (at) =>
        this.codesAt(name, at).some((code) => codes.has(code)) && (!path || spellings(at).some(isUnder)),
    );
  }

  /**
   * Those that pass the filters. Values of one name are alternatives.
   * @param {Filter[]} filters @param {number[]} tested
   */
  passingAll(filters, tested) {
    /** @type {Map<string, Uint8Array[]>} */
    const groups = new Map();
    for (const each of filters) {
      remembered(groups, DATE_FILTERS.includes(each.name) ? each.key : each.name, () => []).push(
        this.passing(each),
      );
    }
    const masks = [...groups.values()];
    return masks.length ? tested.filter((at) => masks.every((own) => own.some((mask) => mask[at]))) : tested;
  }

  /** Every address's URL. @returns {string[]} */
  urls() {
    const { head, made } = this.site.pieces.get(this.site.root.urls);
    return remembered(made, 0, () => head.map((/** @type {string} */ url) => this.base + url));
  }

  /**
   * The URL of an address in one of a page's families.
   * @param {import("./site.js").Page} page @param {number} shown
   */
  urlOf(page, shown, address = shown) {
    const document = this.documents[shown];
    const own = [document, ...(this.#copies.get(document) ?? [])];
    const related = [...new Set(own.flatMap((each) => this.familyOf(each)))].sort((a, b) => a - b);
    return this.base + page.urls[related.indexOf(address)];
  }

  /** @param {number} address */
  familyOf(address) {
    return this.#members.get(this.families[address]) ?? [address];
  }

  /** How late each code of `lang` comes. The wanted ones are below 0. @param {string[]} wanted */
  languageRanks(wanted) {
    const ranks = [...(this.fields.get("lang")?.values ?? [""]).keys()];
    const tags = wanted.flatMap((tag) => [tag, tag.split(/[-_]/)[0]]).reverse();
    for (const [rank, tag] of tags.entries()) {
      for (const code of this.codes("lang", tag)) ranks[code] = code - (rank + 1) * ranks.length;
    }
    return ranks;
  }

  /**
   * The best address of each page, in order of document.
   * @param {number[]} found @param {string[]} languages
   * @param {((address: number) => number | boolean)[]} preferences They count before version and language.
   */
  onePerFamily(found, languages, preferences = []) {
    if (!this.#members.size && !this.#copies.size) return found;
    const ranks = this.languageRanks(languages);
    /** @type {typeof preferences} */
    const usual = [
      (at) => this.columns.versionRanks[at],
      (at) => ranks[this.code("lang", at)],
      (at) => this.columns.roles[at] === UNTRANSLATED,
    ];
    /** @param {number[]} addresses @param {number[]} groups @param {typeof preferences} keys */
    const bestOfEach = (addresses, groups, keys) => {
      const [best, order] = [new Map(), byKeys(keys)];
      for (const at of addresses) if (order(at, best.get(groups[at]) ?? at) <= 0) best.set(groups[at], at);
      return [...best.values()];
    };
    const shown = bestOfEach(
      bestOfEach(found, this.families, [...preferences, ...usual]),
      this.documents,
      usual,
    );
    return shown.sort((a, b) => this.documents[a] - this.documents[b]);
  }

  /** A page's other versions in the shown language, and then its translations. @param {number} shown */
  others(shown) {
    const { versionRanks, roles } = this.columns;
    const differs = (/** @type {string} */ name) => (/** @type {number} */ at) =>
      this.code(name, at) !== this.code(name, shown);
    /** @type {((address: number) => number | boolean)[]} */
    const byVersion = [(at) => versionRanks[at], (at) => roles[at] === UNTRANSLATED];
    /** @param {string} name @param {number[]} members */
    const firstWithEach = (name, members) =>
      members.filter(
        (at, place) =>
          differs(name)(at) &&
          members.findIndex((each) => this.code(name, each) === this.code(name, at)) === place,
      );
    const members = this.familyOf(shown);
    return [
      ...firstWithEach("version", members.filter((at) => !differs("lang")(at)).sort(byKeys(byVersion))),
      ...firstWithEach(
        "lang",
        members.toSorted(byKeys([(at) => this.code("lang", at), differs("version"), ...byVersion])),
      ),
    ];
  }

  /** The values of the fields that may have several. @param {number} address */
  extraFields(address) {
    const listed = [...this.fields].filter(
      ([name]) => !rules.fields.SINGLE_FIELDS.includes(name) && this.code(name, address),
    );
    return Object.fromEntries(
      listed.map(([name, { values }]) => [
        name,
        Array.from(this.codesAt(name, address), (code) => values[code]),
      ]),
    );
  }
}
