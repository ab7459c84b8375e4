// Results as one types: what the search page and the box have in common.

/** @import { Source, Start } from "./source.js" */

import { Search } from "./address.js";
import { drawResults } from "./generated.js";
import { nodesOf, part } from "./markup.js";
import { broaderTags, Messages } from "./messages.js";
import { forgetQueries, recentQueries, rememberQuery } from "./storage.js";
import { RIGHT_TO_LEFT } from "./template.js";

/** @typedef {{start?: Start, found?: object, error?: string, failure?: string}} Outcome */

const PAUSE_MS = 1500; // After this long, what was typed counts as a search.
const ANNOUNCE_MS = 300;

/**
 * Events: "beforeshow" and "show" around each change of the results, and "follow" when a link to other results
 * is followed. The results' `aria-busy` says whether they still answer an earlier key.
 */
export class LiveSearch extends EventTarget {
  /** The latest that was asked for. */
  search = new Search();
  /** The language of the page that the search is on. */
  language = "";
  messages = Promise.resolve(new Messages());
  /** What the links to other results begin with. Empty on the server's own page. */
  linkRoot;
  hasPlayer = false;

  // Searches are numbered. An outcome is shown unless that of a later search came first.
  #wanted = 0;
  #sent = 0;
  #shown = 0;
  #inFlight = 0;
  /** @type {Search | null} Null while a failure is shown. */
  #shownSearch = null;
  /** @type {Promise<Start> | undefined} */
  #start;
  /** The page whose language and version the next search takes as its filters. */
  #startingPage = "";
  /** @type {(() => void)[]} */
  #heldActions = [];
  #pauseTimer = 0;
  #announceTimer = 0;

  /**
   * @param {Document | ShadowRoot} root Has the field and the results.
   * @param {Source} source
   */
  constructor(root, source) {
    super();
    this.root = root;
    this.source = source;
    this.linkRoot = source.home.href;
    this.field = /** @type {HTMLInputElement} */ (part(root, "#q"));
    this.results = part(root, "#results");

    this.field.addEventListener("input", () => this.type(this.field.value));
    this.field.addEventListener("keyup", () => this.#showCompletion());
    this.field.addEventListener("click", () => this.#showCompletion());
    this.results.addEventListener("click", (event) => this.#onClick(event));
    this.results.addEventListener("auxclick", (event) => this.#onClick(event));
    addEventListener("pagehide", () => this.settle(false));
  }

  /** The address of the results that are shown. */
  get address() {
    return part(this.results, ".answer")?.dataset.address ?? "?";
  }

  get hasFailed() {
    return Boolean(part(this.results, ".failed"));
  }

  get hasHeldActions() {
    return this.#heldActions.length > 0;
  }

  /** What the likeliest completion adds. It cannot be drawn behind right-to-left text, whose letters join. */
  get completion() {
    const whole = part(this.results, ".answer")?.dataset.completion ?? "";
    const { value, selectionStart, scrollWidth, clientWidth } = this.field;
    const fits = selectionStart === value.length && scrollWidth <= clientWidth && !whole.match(RIGHT_TO_LEFT);
    return value && fits && whole.startsWith(value) ? whole.slice(value.length) : "";
  }

  /**
   * Forgets the filters and what the index said of itself.
   * @param {string} page If given, the next search starts in that page's language and version.
   */
  restart(page = "") {
    this.#start = undefined;
    this.#startingPage = page;
    this.search = new Search();
  }

  /** Takes over results that came with the page. */
  adopt() {
    this.search = Search.of(this.address);
    this.#shownSearch = this.search;
    this.results.ariaBusy = "false";
  }

  /** @param {string} query */
  type(query, isFinished = false) {
    if (!query) this.source.tally?.restart();
    this.run(this.search.retyped(query, !isFinished));
  }

  /** @param {Search} search */
  run(search) {
    if (this.field.value !== search.query) this.field.value = search.query;
    this.search = search;
    this.#wanted += 1;
    this.#heldActions = [];
    this.results.ariaBusy = "true";
    clearTimeout(this.#pauseTimer);
    this.#showCompletion();
    this.#send();
  }

  /**
   * Runs an action once the results are those of what was typed, so that a quick key never opens a stale hit.
   * @param {() => void} action
   */
  whenCurrent(action) {
    if (this.#shown === this.#wanted) action();
    else this.#heldActions.push(action);
  }

  /** @param {boolean} isFinal False after a mere pause in the typing. */
  settle(isFinal) {
    if (!this.#shownSearch || this.#shown !== this.#wanted) return;
    if (isFinal) rememberQuery(this.#shownSearch.query.trim());
    this.source.tally?.settle(this.#shownSearch.parameters, isFinal);
  }

  /** @param {HTMLElement} hit A link or a player. */
  reportOpened({ dataset: { link = "", rank } }) {
    const search = this.#shownSearch ?? this.search;
    rememberQuery(search.query.trim());
    this.source.tally?.open(search.parameters, link, Number(rank));
  }

  selectField() {
    this.field.focus();
    this.field.select();
  }

  // Earlier requests are left to finish: on a slow line, aborting each would show nothing until the typing stops.
  async #send() {
    if (this.#sent === this.#wanted || this.#inFlight >= this.source.mostInFlight) return;
    const number = this.#wanted;
    this.#sent = number;
    this.#inFlight += 1;
    const answered = this.#ask(this.search).then(([search, outcome]) => this.#show(number, search, outcome));
    const timeout = new Promise((resolve) => setTimeout(resolve, this.source.patienceMs, "late"));
    const isLate = (await Promise.race([answered, timeout])) === "late";
    if (isLate && number > this.#shown) this.#show(number, this.search, { failure: "unreachable" });
    this.#inFlight -= 1;
    this.#send();
  }

  /**
   * @param {Search} asked
   * @returns {Promise<[Search, Outcome]>} The search as it was run, and what came of it.
   */
  async #ask(asked) {
    let search = asked;
    try {
      const page = this.#startingPage;
      this.#start ??= this.source.start(this.language, page);
      const start = await this.#start;
      if (page) search = search.changed({ filters: startingFilters(start, this.language) });
      if (page && page === this.#startingPage) {
        this.#startingPage = "";
        this.search = this.search.changed({ filters: search.filters });
      }
      if (search.isEmpty || start.needs_sign_in) return [search, { start }];
      return [search, { start, found: await this.source.find(search, this.language) }];
    } catch (thrown) {
      const { name, message } = /** @type {Error} */ (thrown);
      if (name === "QueryError") return [search, { error: message }];
      this.#start = undefined;
      return [search, { failure: name === "SignInError" ? "sign_in" : "unreachable" }];
    }
  }

  /**
   * @param {number} number
   * @param {Search} search
   * @param {Outcome} outcome
   */
  async #show(number, search, outcome) {
    const messages = await this.messages;
    if (number < this.#shown) return;
    if (outcome.start?.needs_sign_in) this.#start = undefined; // The visitor may sign in in another tab.
    const markup = drawResults({
      ...outcome,
      search,
      messages,
      t: messages.markup,
      recent: recentQueries(),
      root: this.linkRoot,
      home: this.linkRoot && this.source.home.href,
      href: this.source.href,
      server_href: this.source.serverHref,
      has_player: this.hasPlayer,
    });
    const hadFocus = this.results.contains(this.root.activeElement);
    this.dispatchEvent(new Event("beforeshow"));
    this.#shown = number;
    this.#shownSearch = outcome.failure ? null : search;
    this.results.replaceChildren(nodesOf(markup));
    this.results.dataset.waiting = messages.text("searching");
    if (hadFocus) (part(this.results, ".hit .stop") ?? this.field).focus({ preventScroll: true });
    this.#showCompletion();
    this.#announce();
    this.dispatchEvent(new Event("show"));
    if (number < this.#wanted) return;
    this.results.ariaBusy = "false";
    this.#pauseTimer = setTimeout(() => this.settle(false), PAUSE_MS);
    const actions = this.#heldActions.splice(0);
    if (!outcome.failure) for (const action of actions) action();
  }

  #announce() {
    clearTimeout(this.#announceTimer);
    this.#announceTimer = setTimeout(() => {
      part(this.root, "#announcer").textContent = part(this.results, ".answer").dataset.announcement ?? "";
    }, ANNOUNCE_MS);
  }

  #showCompletion() {
    const [typed, rest] = part(this.root, "#ghost").children;
    typed.textContent = this.field.value;
    rest.textContent = this.completion;
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const control = /** @type {HTMLElement} */ (event.target).closest("a, button");
    if (!(control instanceof HTMLElement) || event.button === 2) return;
    if (control.dataset.link) this.reportOpened(control);
    if (control instanceof HTMLAnchorElement && control.matches(".download")) this.#tieToSearch(control);
    if (control.matches("[data-clear-recent]")) {
      forgetQueries();
      control.closest(".recent")?.remove();
      this.field.focus();
    } else if (control.matches("[data-search]") && isPlainClick(event)) {
      event.preventDefault();
      this.follow(Search.of(control.getAttribute("href") ?? ""));
    }
  }

  /** @param {HTMLAnchorElement} link One that the server counts when it is followed. */
  #tieToSearch(link) {
    this.settle(true);
    const parameters = new URLSearchParams(link.search);
    parameters.set("q", this.search.query);
    parameters.set("id", this.source.tally?.search.id ?? "");
    link.search = String(parameters);
  }

  /** @param {Search} search What a link leads to. */
  follow(search) {
    if (search.query !== this.field.value && !isTouchScreen()) this.field.focus();
    this.run(search);
    this.whenCurrent(() => this.settle(true));
    this.dispatchEvent(new Event("follow"));
  }
}

/**
 * The language and version of the page that the box is on, where the index has a choice of them.
 * @param {Start} start
 * @param {string} declared The page's `lang`.
 */
function startingFilters({ facets, page }, declared) {
  // The broadest tag comes first, so that a page in en-US also finds those in en.
  const lang = [page.lang ?? "", declared].flatMap((tag) => broaderTags(tag).reverse());
  const candidates = { lang, version: [page.version] };
  return Object.entries(candidates).flatMap(([name, values]) => {
    const known = Object.keys(facets[name] ?? {});
    const [value] = values.flatMap((each) =>
      known.filter((key) => key === each || key.toLowerCase() === each),
    );
    return value ? [`${name}=${value}`] : [];
  });
}

/** @param {MouseEvent} event */
export function isPlainClick(event) {
  return event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
}

export function isTouchScreen() {
  return matchMedia("(pointer: coarse)").matches;
}
