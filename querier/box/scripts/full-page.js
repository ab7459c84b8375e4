// A full page of results: the server's, or <tse-search page>. Its address is always a link to what it shows.
// Each search that the visitor finishes has an entry in the history. Typing rewrites the entry until then.

/** @import { LiveSearch } from "./live-search.js" */

import { Search } from "./address.js";
import { isSearchKey, onResultsKey } from "./keys.js";
import { isTouchScreen } from "./live-search.js";

export class FullPage {
  #live;
  #path = location.pathname;
  #isEntryFinished = true;
  /** The results that are on their way are those of the current entry, as after Back. */
  #isReturning = false;

  /**
   * @param {LiveSearch} live
   * @param {() => string} title The page's title without a query.
   */
  constructor(live, title) {
    this.#live = live;
    live.addEventListener("show", () => {
      const query = Search.of(live.address).query.trim();
      document.title = query ? `${query} · ${title()}` : title();
      this.#recordAddress();
      if (!this.#isReturning) scrollTo(0, 0);
      this.#isReturning = false;
    });
    live.addEventListener("follow", () => {
      this.finishEntry();
      live.whenCurrent(() => this.finishEntry());
    });
    live.addEventListener("top", () => scrollTo(0, 0));
    live.results.addEventListener("click", ({ target }) => {
      if (/** @type {Element} */ (target).closest("[data-link]")) this.finishEntry();
    });
    live.field.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    addEventListener("popstate", () => {
      if (location.pathname === this.#path && live.field.isConnected) this.showEntry();
    });
  }

  /** Shows the search of the current address. */
  showEntry() {
    const search = Search.of(location.href);
    this.#isReturning = true;
    this.#isEntryFinished = true;
    this.#live.source.tally?.resume(history.state?.searchId ?? "", search.parameters);
    this.#live.run(search);
  }

  finishEntry() {
    this.#isEntryFinished = true;
    history.replaceState({ ...history.state, searchId: this.#live.source.tally?.search.id }, "");
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const live = this.#live;
    if (isSearchKey(event)) {
      event.preventDefault();
      live.selectField();
    } else if (event.key === "Escape" && !event.isComposing) {
      event.preventDefault();
      if (live.root.activeElement === live.field) live.type("");
      live.field.focus();
    } else {
      onResultsKey(live, event);
    }
  }

  #submit() {
    const live = this.#live;
    live.type(live.field.value, true);
    live.whenCurrent(() => {
      live.settle(true);
      this.finishEntry();
    });
    if (isTouchScreen()) live.field.blur(); // The keyboard on the screen hides the results.
  }

  #recordAddress() {
    const url = new URL(this.#path + this.#live.address.replace(/^\?$/, ""), location.href);
    if (this.#live.hasFailed || url.href === location.href) return;
    if (this.#isEntryFinished && !this.#isReturning) {
      history.pushState(null, "", url);
      this.#isEntryFinished = false;
    } else {
      history.replaceState(history.state, "", url);
    }
  }
}
