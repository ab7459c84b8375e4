// A search, as the query string of an address holds it. querier/web/search.py implements it on the server.

const MOST_FILTERS = 16;
const LAST_PAGE = 100000;

export class Search {
  query = "";
  /** @type {string[]} Each is NAME=VALUE. */
  filters = [];
  sort = "relevance";
  correct = true;
  typing = false;
  page = 1;

  /**
   * Reads an address. People edit and share these, so a value that makes no sense takes its default.
   * @param {string} address
   */
  static of(address) {
    const given = new URL(address, location.href).searchParams;
    const filters = new Set(given.getAll("filter").filter((each) => each.includes("=")));
    return new Search().changed({
      query: given.get("q") ?? "",
      filters: [...filters].slice(0, MOST_FILTERS),
      sort: given.get("sort")?.startsWith("date") ? "date" : "relevance",
      correct: !given.get("correct")?.startsWith("false"),
      typing: Boolean(given.get("typing")?.startsWith("true")),
      page: Math.min(Math.max(Number.parseInt(given.get("page") ?? "", 10) || 1, 1), LAST_PAGE),
    });
  }

  /** Whether there is nothing to list. An artist or an album alone lists its tracks. */
  get isEmpty() {
    return !this.query.trim() && !this.filters.some(listsTracks);
  }

  /** The query string, without the values that have their default. */
  get parameters() {
    const values = [
      ["q", this.query],
      ...this.filters.map((each) => ["filter", each]),
      ["sort", this.sort === "date" ? "date" : ""],
      ["correct", this.correct ? "" : "false"],
      ["typing", this.typing ? "true" : ""],
      ["page", this.page > 1 ? String(this.page) : ""],
    ];
    return new URLSearchParams(values.filter(([, value]) => value));
  }

  /**
   * The first page of this search, with some fields changed.
   * @param {Partial<Search>} changes
   * @returns {Search}
   */
  changed(changes) {
    return Object.assign(new Search(), this, { page: 1 }, changes);
  }

  /**
   * The search for what has been typed since. A new query leaves the tracks of an artist or album.
   * @param {string} query
   * @param {boolean} typing
   */
  retyped(query, typing) {
    const filters = this.filters.filter((each) => !listsTracks(each));
    return this.changed({ query, filters, typing: typing && query !== "", correct: true });
  }

  /** @param {Partial<Search>} changes */
  link(changes) {
    return `?${this.changed(changes).parameters}`;
  }

  /** @param {{artist?: string, album?: string}} credits */
  linkToTracks(credits) {
    const given = Object.entries(credits).filter(([, value]) => value);
    return new Search().link({ filters: given.map(([name, value]) => `${name}=${value}`) });
  }

  /**
   * The address without that filter if it is set, or else with it in place of others of its name.
   * @param {string} name
   * @param {string} value
   */
  linkToggling(name, value) {
    const chosen = `${name}=${value}`;
    const isSet = this.filters.includes(chosen);
    const kept = this.filters.filter((each) => (isSet ? each !== chosen : !each.startsWith(`${name}=`)));
    return this.link({ filters: isSet ? kept : [...kept, chosen] });
  }

  filterNames() {
    return [...new Set(this.filters.map((each) => each.split("=")[0]))];
  }

  /** @param {string} name */
  filterValues(name) {
    return this.filters
      .filter((each) => each.startsWith(`${name}=`))
      .map((each) => each.slice(name.length + 1));
  }
}

/** @param {string} filter */
function listsTracks(filter) {
  return /^(artist|album)=/.test(filter);
}
