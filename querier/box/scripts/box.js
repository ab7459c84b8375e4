// <tse-search>: a button and a dialog with the search. With the attribute `page`, a full page of results.

/** @import { Source } from "./source.js" */

import { Search } from "./address.js";
import { FullPage } from "./full-page.js";
import { BOX_MARKUP, STYLES } from "./generated.js";
import { highlightWords, leaveWords } from "./highlight.js";
import { isSearchKey, onResultsKey } from "./keys.js";
import { isPlainClick, isTouchScreen, LiveSearch } from "./live-search.js";
import { nodesOf, part, parts } from "./markup.js";
import { loadMessages, Messages } from "./messages.js";
import { store, stored } from "./storage.js";
import { addPageStyles, fitColors, fitScreen } from "./theme.js";

const FILLS_SCREEN = "(max-width: 32em), (pointer: coarse)";

/** Where the search that opened a hit from this address waits for the visitor to come back. */
const returnKey = () => `tse-search ${location.href}`;

/** Whether this is a bundle's own page of results, which has nothing but the box. */
const isOwnPage = () => location.pathname.replace(/index(\.html)?$/, "") === SearchBox.source.home.pathname;

export class SearchBox extends HTMLElement {
  /** @type {Source} */
  static source;

  #root = this.attachShadow({ mode: "open" });
  #dialog;
  #live;
  /** @type {FullPage | undefined} */
  #fullPage;
  /** The page whose language and version the search started in. */
  #startedOn = "";
  /** @type {string | undefined} */
  #language;
  /** Whether the open dialog has an entry of its own in the history, so that Back closes it. */
  #hasEntry = false;
  #isDroppingEntry = false;
  #unlockPage = () => {};

  constructor() {
    super();
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.append(nodesOf(BOX_MARKUP));
    this.#dialog = /** @type {HTMLDialogElement} */ (part(this.#root, "dialog"));
    this.#live = new LiveSearch(this.#root, SearchBox.source);
    part(this.#root, "#opener kbd").textContent = /Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K";
    this.#label(new Messages());
    for (const name of ["click", "auxclick"]) {
      this.#live.results.addEventListener(name, (event) => this.#onClick(/** @type {MouseEvent} */ (event)));
    }
  }

  connectedCallback() {
    const isFirstTime = this.#language === undefined;
    if (isFirstTime && this.hasAttribute("page")) this.#becomePage();
    else if (isFirstTime) this.#becomeDialog();
    this.followPage();
    this.#fullPage?.showEntry();
  }

  disconnectedCallback() {
    this.#leave();
  }

  get isOpen() {
    return this.#dialog.open;
  }

  /**
   * Opens the dialog, with this query or with the last one.
   * @param {string} [query]
   */
  open(query) {
    const live = this.#live;
    const page = location.origin + location.pathname + location.search;
    const isOnNewPage = page !== this.#startedOn && !this.#fullPage;
    if (!this.isOpen && !this.#fullPage) this.#show(false);
    if (isOnNewPage) live.restart(page);
    this.#startedOn = page;
    if (isOnNewPage || query !== undefined || !live.field.value || live.hasFailed) {
      live.type(query ?? live.field.value);
    }
    live.field.focus();
    if (query === undefined) live.field.select();
  }

  close() {
    if (this.#hasEntry) {
      this.#isDroppingEntry = true;
      history.back();
    }
    this.#leave();
  }

  /**
   * Follows a move through the history: closes the dialog, or brings back the search that was left from here.
   * @returns {boolean} Whether the move only left the dialog's own entry.
   */
  followHistory() {
    const hadEntry = this.#hasEntry || this.#isDroppingEntry;
    this.#isDroppingEntry = false;
    const left = stored("sessionStorage", returnKey());
    if (this.#fullPage) return false;
    this.#leave();
    if (left) {
      this.#show(left.hasEntry);
      this.#startedOn = location.origin + location.pathname + location.search;
      this.#live.restart();
      const search = Search.of(left.address);
      SearchBox.source.tally?.resume(left.searchId, search.parameters);
      this.#live.run(search);
      if (isTouchScreen()) this.#live.field.blur();
    }
    return hadEntry;
  }

  /** Takes on the page's language and colours, and the screen's size. */
  followPage() {
    for (const each of parts(this.#root, ".themed")) fitColors(each);
    this.followScreen();
    const language = this.closest("[lang]")?.getAttribute("lang") ?? "";
    if (language === this.#language) return;
    this.#language = language;
    const live = this.#live;
    const loading = loadMessages(language ? [language] : navigator.languages, live.source.home);
    live.language = language;
    live.messages = loading;
    loading.then((messages) => {
      if (live.messages !== loading) return;
      this.#label(messages);
      if (this.#fullPage && isOwnPage()) document.documentElement.lang ||= messages.language;
      part(this.#root, "#opener").classList.add("ready");
    });
  }

  followScreen() {
    for (const each of parts(this.#root, ".themed")) fitScreen(each);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (this.#fullPage) {
      this.#fullPage.onKey(event);
    } else if (event.key === "Escape" && !event.isComposing) {
      event.preventDefault(); // Or the browser would first empty the field.
      this.close();
    } else if (isSearchKey(event)) {
      event.preventDefault();
      this.#live.selectField();
    } else {
      onResultsKey(this.#live, event);
    }
  }

  #becomeDialog() {
    const [live, dialog] = [this.#live, this.#dialog];
    for (const name of ["show", "top"]) live.addEventListener(name, () => live.results.scrollTo(0, 0));
    live.field.form?.addEventListener("submit", (event) => this.#onSubmit(event));
    part(this.#root, "#opener").addEventListener("click", () => this.open());
    part(this.#root, "#close").addEventListener("click", () => this.close());
    dialog.addEventListener("mousedown", (event) => event.target === dialog && this.close());
    // A phone's own Back button may close a dialog, with no move through the history.
    dialog.addEventListener("close", () => this.isOpen || this.close());
  }

  #becomePage() {
    const page = Object.assign(document.createElement("div"), { className: "themed page" });
    page.append(...this.#dialog.children);
    this.#dialog.replaceWith(page);
    this.#live.linkRoot = location.origin + location.pathname;
    const siteTitle = document.title;
    if (isOwnPage()) page.prepend(nodesOf('<h1 class="spoken" data-text="search_site"></h1>'));
    this.#fullPage = new FullPage(this.#live, () => (isOwnPage() ? this.#live.field.placeholder : siteTitle));
    part(page, "[data-text=key_close]").dataset.text = "key_clear";
    if (!Search.of(location.href).query) this.#live.field.focus();
  }

  /** @param {Messages} messages */
  #label(messages) {
    const { language: lang, direction: dir } = messages;
    for (const each of parts(this.#root, ".themed")) Object.assign(each, { lang, dir });
    for (const each of parts(this.#root, "[data-text]"))
      each.textContent = messages.text(each.dataset.text ?? "");
    for (const each of parts(this.#root, "[data-label]"))
      each.ariaLabel = messages.text(each.dataset.label ?? "");
    this.#live.field.placeholder = messages.text("search_site");
    this.#live.results.dataset.waiting = messages.text("searching");
  }

  /** @param {boolean} hasEntry Whether the history is at an entry of the dialog's already. */
  #show(hasEntry) {
    store("sessionStorage", returnKey(), null);
    this.#hasEntry = hasEntry || matchMedia(FILLS_SCREEN).matches;
    if (this.#hasEntry && !hasEntry) history.pushState(history.state, "");
    const hasScrollbar = !isTouchScreen() && innerWidth > document.documentElement.clientWidth;
    this.#unlockPage = addPageStyles(
      `html{overflow:hidden!important;${hasScrollbar ? "scrollbar-gutter:stable" : ""}}`,
    );
    this.followPage();
    this.#dialog.showModal();
  }

  /** Closes the dialog, and leaves the history as it is. */
  #leave() {
    this.#hasEntry = false;
    this.#unlockPage();
    this.#dialog.close();
    this.#live.settle(false);
  }

  /** @param {SubmitEvent} event */
  #onSubmit(event) {
    const live = this.#live;
    event.preventDefault();
    if (live.hasFailed) return live.run(live.search);
    // The key of a keyboard on the screen is pressed to put that keyboard away.
    if (isTouchScreen()) live.field.blur();
    live.whenCurrent(() => {
      const first = part(live.results, ".hit .stop");
      if (first && !isTouchScreen()) first.click();
      else live.settle(true);
    });
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const link = /** @type {Element} */ (event.target).closest("a[data-link]");
    if (!(link instanceof HTMLAnchorElement)) return;
    leaveWords(link);
    if (!isPlainClick(event)) return;
    event.preventDefault();
    if (link.href === location.href) {
      this.close();
    } else if (!this.#fullPage) {
      const searchId = SearchBox.source.tally?.search.id ?? "";
      store("sessionStorage", returnKey(), {
        address: this.#live.address,
        hasEntry: this.#hasEntry,
        searchId,
      });
      this.#leave();
    }
    this.#visit(link.href);
    highlightWords(false);
  }

  /**
   * Lets the site's router take a hit: by an event of ours, or as a click on a link of its own page.
   * @param {string} url
   */
  #visit(url) {
    if (
      !this.dispatchEvent(new CustomEvent("tse-open", { detail: { url }, bubbles: true, cancelable: true }))
    )
      return;
    const link = Object.assign(document.createElement("a"), { href: url, hidden: true });
    document.body.append(link);
    link.click();
    link.remove();
  }
}
