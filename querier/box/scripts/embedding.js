// Puts the box on a site: finds its place, and takes the keys and the elements that open it.

/** @import { Source } from "./source.js" */

import { SearchBox } from "./box.js";
import { highlightWords, removeHighlights } from "./highlight.js";
import { isSearchKey } from "./keys.js";

const ROUTER_MS = 400; // How long a router may take to act on a move through the history.
const SCRIPT = /** @type {HTMLScriptElement} */ (document.currentScript);
export const SCRIPT_HOME = new URL("./", SCRIPT.src);
const OPENER = ["[data-tse-search]", SCRIPT.dataset.opener].filter(Boolean).join();

const boxes = () => /** @type {SearchBox[]} */ ([...document.querySelectorAll("tse-search")]);

/** The box that the site has placed, or else one of our own. A single-page site may have replaced either. */
function theBox() {
  const placed = boxes().find((box) => box.hasAttribute("page")) ?? boxes()[0];
  if (placed) return placed;
  const box = /** @type {SearchBox} */ (document.createElement("tse-search"));
  const hasOpener = document.querySelector(OPENER) || SCRIPT.hasAttribute("data-no-button");
  box.toggleAttribute(hasOpener ? "hidden" : "floating");
  return document.body.appendChild(box);
}

/** @param {Event} event */
function isOnOpener({ target }) {
  return target instanceof Element && target.closest(OPENER) !== null;
}

// Events are caught on their way down and stopped, so that a theme's own shortcuts and search do not act too.

/** @param {KeyboardEvent} event */
function onKey(event) {
  const active = boxes().find((box) => box.isOpen || (box.hasAttribute("page") && box === event.target));
  const opens = isSearchKey(event) || (event.key === "Enter" && isOnOpener(event));
  if (!active && event.key === "Escape" && event.type === "keydown") removeHighlights();
  if (!active && !opens) return;
  event.stopImmediatePropagation();
  if (event.type !== "keydown") return;
  if (active) return active.onKey(event);
  event.preventDefault();
  theBox().open();
}

/** @param {Event} event */
function onOpener(event) {
  if (!isOnOpener(event)) return;
  // A theme may open its own search on focus. Ours does not, as closing it gives the focus back.
  event.stopImmediatePropagation();
  if (event.type.startsWith("focus")) return;
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (event.type !== "input") return theBox().open();
  theBox().open(field.value); // The opener is a field, and the typing goes on in ours.
  field.value = "";
}

/** @param {PopStateEvent} event */
function onHistory(event) {
  if (!theBox().followHistory()) return;
  // Only the dialog has closed. A router would draw the page again, and one that heard first scrolls to the top.
  event.stopImmediatePropagation();
  const place = { left: scrollX, top: scrollY, behavior: /** @type {const} */ ("instant") };
  addEventListener("scroll", () => scrollTo(place), { signal: AbortSignal.timeout(ROUTER_MS) });
}

function startBox() {
  if (customElements.get("tse-search")) return;
  customElements.define("tse-search", SearchBox);
  for (const name of /** @type {const} */ (["keydown", "keypress", "keyup"]))
    addEventListener(name, onKey, true);
  for (const name of ["click", "input", "focus", "focusin"]) addEventListener(name, onOpener, true);
  addEventListener("popstate", onHistory, true);
  addEventListener("pageshow", (event) => event.persisted && theBox().followHistory());

  // A theme's own switch for dark mode sets an attribute on one of these, and so does a router for `lang`.
  function followPage() {
    theBox(); // A router may have replaced the whole body.
    watcher.observe(document.body, { attributes: true });
    for (const box of boxes()) box.followPage();
  }
  const watcher = new MutationObserver(followPage);
  watcher.observe(document.documentElement, { attributes: true, childList: true });
  followPage();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", followPage);
  for (const name of ["resize", "scroll"]) {
    visualViewport?.addEventListener(name, () => {
      for (const box of boxes()) box.followScreen();
    });
  }

  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (arrival?.type === "back_forward") theBox().followHistory();
  highlightWords(true);
}

/** @param {Source} source */
export function embed(source) {
  SearchBox.source = source;
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", startBox);
  else startBox();
}
