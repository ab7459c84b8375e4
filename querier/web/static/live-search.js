// Results as one types, completion and keys: all that the search page and the box have in common.
// The server renders the results. A search is the query string of its address.

const MOST_IN_FLIGHT = 3;
const TIMEOUT_MS = 15000;
const PAUSE_MS = 1500; // After this long, what was typed counts as a search.
const ANNOUNCE_MS = 300;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

// Events: "beforeshow" and "show" around each change of the results, "follow" when a link to other results
// is followed, and "top" when the arrows lead back to the field.
class LiveSearch extends EventTarget {
  parameters = new URLSearchParams(); // Of the latest search.
  context = {}; // More parameters for each request.

  // Searches are numbered. A reply is shown unless that of a later search came first.
  #wanted = 0;
  #sent = 0;
  #shown = 0;
  #inFlight = 0;
  #shownParameters = null; // Null while a failure is shown.
  #heldActions = [];
  #pauseTimer;
  #announceTimer;

  // `root` is the document or shadow root with the field and the results.
  constructor(root, server) {
    super();
    this.root = root;
    this.server = server;
    this.tally = new Tally(server);
    this.field = root.getElementById("q");
    this.results = root.getElementById("results");

    this.field.addEventListener("input", () => this.type(this.field.value));
    for (const name of ["keyup", "click"]) this.field.addEventListener(name, () => this.#showCompletion());
    for (const name of ["click", "auxclick"]) this.results.addEventListener(name, (event) => this.#onClick(event));
    addEventListener("pagehide", () => this.settle(false));
  }

  get answer() {
    return this.results.querySelector(".answer");
  }

  // Takes over results that came with the page.
  adopt(parameters) {
    this.parameters = parameters;
    this.#shownParameters = parameters;
    this.results.ariaBusy = "false";
    this.#enhance();
  }

  type(query, isFinished = false) {
    const parameters = new URLSearchParams(this.parameters);
    for (const name of ["page", "correct", "typing"]) parameters.delete(name);
    parameters.set("q", query);
    if (!isFinished) parameters.set("typing", "true");
    // The tracks of one artist or album are a list of their own, which a new query leaves.
    for (const filter of parameters.getAll("filter")) if (/^(artist|album)=/.test(filter)) parameters.delete("filter", filter);
    if (!query) this.tally.restart();
    this.search(parameters);
  }

  search(parameters) {
    const query = parameters.get("q") ?? "";
    if (this.field.value !== query) this.field.value = query;
    this.parameters = parameters;
    this.#wanted += 1;
    this.results.ariaBusy = "true";
    this.#heldActions = [];
    clearTimeout(this.#pauseTimer);
    this.#showCompletion();
    this.#send();
  }

  // Runs an action once the results are those of what was typed, so that a quick key never opens a stale hit.
  whenCurrent(action) {
    if (this.#shown === this.#wanted) action();
    else this.#heldActions.push(action);
  }

  settle(isFinal) {
    if (this.#shownParameters && this.#shown === this.#wanted) this.tally.settle(this.#shownParameters, isFinal);
  }

  reportOpened(url) {
    this.tally.open(this.#shownParameters ?? this.parameters, url);
  }

  selectField() {
    this.field.focus();
    this.field.select();
  }

  // Requests

  // Earlier requests are left to finish: on a slow line, aborting each would show nothing until the typing stops.
  async #send() {
    if (this.#sent === this.#wanted || this.#inFlight >= MOST_IN_FLIGHT) return;
    const number = this.#wanted;
    const parameters = this.parameters;
    this.#sent = number;
    this.#inFlight += 1;
    const reply = await this.#request(new URLSearchParams([...parameters, ...Object.entries(this.context)]));
    this.#inFlight -= 1;
    this.#send();
    const answer = reply.response?.querySelector(".answer");
    if (answer && number > this.#shown) this.#show(number, answer, parameters);
    else if (!answer && number === this.#wanted) this.#show(number, this.#failure(reply), null);
  }

  // XMLHttpRequest parses the markup itself. With innerHTML, a site's Trusted Types policy would forbid it.
  #request(parameters) {
    const request = new XMLHttpRequest();
    request.open("GET", new URL(`results?${parameters}`, this.server));
    request.setRequestHeader("Accept", "text/html");
    request.responseType = "document";
    request.timeout = TIMEOUT_MS;
    request.send();
    return new Promise((resolve) => request.addEventListener("loadend", () => resolve(request)));
  }

  #failure(reply) {
    const cause = reply.response?.querySelector(".refusal p")?.textContent;
    const line = document.createElement("p");
    line.className = "answer problem";
    line.textContent = cause ?? "The search server cannot be reached. Press Enter to try again.";
    line.dataset.announcement = line.textContent;
    return line;
  }

  // Showing results

  #show(number, answer, parameters) {
    const hadFocus = this.results.contains(this.root.activeElement);
    this.dispatchEvent(new Event("beforeshow"));
    this.#shown = number;
    this.#shownParameters = parameters;
    this.results.replaceChildren(answer);
    this.#enhance();
    if (hadFocus) (this.results.querySelector(".hit .stop") ?? this.field).focus({ preventScroll: true });
    this.dispatchEvent(new Event("show"));
    if (number < this.#wanted) return;
    this.results.ariaBusy = "false";
    this.#pauseTimer = setTimeout(() => this.settle(false), PAUSE_MS);
    const actions = this.#heldActions;
    this.#heldActions = [];
    if (parameters) for (const action of actions) action();
  }

  #enhance() {
    this.#listRecentSearches();
    for (const link of this.results.querySelectorAll("a")) {
      const target = link.getAttribute("href");
      if (target.startsWith("./?")) link.dataset.search = target.slice("./?".length);
      link.href = link.dataset.link ?? new URL(target, this.server);
    }
    for (const label of this.results.querySelectorAll("[data-language]")) nameLanguage(label);
    this.#showCompletion();
    clearTimeout(this.#announceTimer);
    this.#announceTimer = setTimeout(() => {
      this.root.getElementById("announcer").textContent = this.answer.dataset.announcement;
    }, ANNOUNCE_MS);
  }

  #listRecentSearches() {
    const section = this.results.querySelector(".recent");
    if (!section || !this.tally.recent.length) return;
    section.hidden = false;
    for (const query of this.tally.recent) {
      const parameters = new URLSearchParams(this.answer.dataset.address.slice("./?".length));
      parameters.set("q", query);
      const link = Object.assign(document.createElement("a"), { className: "stop", dir: "auto", textContent: query });
      link.setAttribute("href", `./?${parameters}`);
      section.querySelector("ul").appendChild(document.createElement("li")).append(link);
    }
    section.querySelector("button").addEventListener("click", () => {
      this.tally.recent = [];
      section.remove();
      this.field.focus();
    });
  }

  #onClick(event) {
    const link = event.target.closest("a");
    if (link?.dataset.link && event.button !== 2) this.reportOpened(link.dataset.link);
    if (link?.dataset.search === undefined || !isPlainClick(event)) return;
    event.preventDefault();
    const parameters = new URLSearchParams(link.dataset.search);
    const isNewQuery = (parameters.get("q") ?? "") !== this.field.value;
    if (isNewQuery && !matchMedia("(pointer: coarse)").matches) this.field.focus();
    this.search(parameters);
    this.whenCurrent(() => this.settle(true));
    this.dispatchEvent(new Event("follow"));
  }

  // Completion

  // What the likeliest completion adds. It cannot be drawn behind right-to-left text, whose letters join.
  #completion() {
    const whole = this.answer?.dataset.completion ?? "";
    const { value, selectionStart, scrollWidth, clientWidth } = this.field;
    const fits = selectionStart === value.length && scrollWidth <= clientWidth && !RIGHT_TO_LEFT.test(whole);
    return value && fits && whole.startsWith(value) ? whole.slice(value.length) : "";
  }

  #showCompletion() {
    const [typed, rest] = this.root.getElementById("ghost").children;
    typed.textContent = this.field.value;
    rest.textContent = this.#completion();
  }

  // Keys

  onKey(event) {
    const target = this.root.activeElement;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target?.tagName === "AUDIO") return;
    const action = event.shiftKey ? null : this.#actionFor(event.key, target);
    if (action) {
      event.preventDefault();
      action();
    } else if (this.results.contains(target) && /^(\S|Backspace)$/u.test(event.key)) {
      this.field.focus(); // The key then goes to the field, so one can type on from any result.
    }
  }

  #actionFor(key, target) {
    if (key === "ArrowDown") return () => this.whenCurrent(() => this.#move(1));
    if (key === "ArrowUp") return () => this.whenCurrent(() => this.#move(-1));
    if (target !== this.field) return null;
    // Enter after an arrow that is still held is meant for the result that the arrow will reach.
    if (key === "Enter" && this.#heldActions.length) return () => this.whenCurrent(() => this.root.activeElement.click());
    const completion = this.#completion();
    if (completion && ["Tab", "ArrowRight"].includes(key)) return () => this.type(this.field.value + completion);
    return null;
  }

  #move(step) {
    const focused = this.root.activeElement;
    const stops = [this.field, ...this.results.querySelectorAll("a.stop")];
    const from = stops.findIndex((stop) => stop === focused || stop.closest(".hit")?.contains(focused));
    const next = stops[Math.max(from, 0) + step];
    next?.focus({ preventScroll: true, focusVisible: true });
    if (next === this.field) this.dispatchEvent(new Event("top"));
    else (next?.closest(".hit") ?? next)?.scrollIntoView({ block: "nearest" });
  }
}

function isPlainClick(event) {
  return event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
}

// Whether the key is Ctrl-K, or "/" outside a field.
function isSearchKey(event) {
  if (event.key?.toLowerCase() === "k") return (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;
  const target = event.composedPath()[0];
  const isEditing = target.isContentEditable || target.matches?.("input, textarea, select");
  return event.key === "/" && !event.ctrlKey && !event.metaKey && !isEditing;
}

// Replaces a tag such as "de" with the language's name for itself.
function nameLanguage(label) {
  const tag = label.dataset.language;
  try {
    label.textContent = new Intl.DisplayNames([tag], { type: "language" }).of(tag);
    label.lang = tag;
  } catch {} // A page may declare anything as its language.
}
