// Highlights a hit's words on the page that it opens, and changes neither that page's nodes nor its address.

import { parts } from "./markup.js";
import { store, stored } from "./storage.js";
import { addPageStyles } from "./theme.js";

const HIGHLIGHT_KEY = "tse-highlight";
const HIGHLIGHT_STYLES = "::highlight(tse){background:var(--tse-highlight,#ffd54a66)}";
const ARRIVAL_MS = 20000; // How long a page may take to open, or a router to draw it.
const REDRAW_MS = 100;
const MOST_HIGHLIGHTS = 500;
// A letter of a script that puts spaces between its words.
const SPACED_LETTER = "[[\\p{L}\\p{N}]--[\\p{scx=Hani}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Hang}\\p{sc=Thai}]]";

let stopHighlighting = () => {};

/**
 * The same for /x, /x/, /x.html and /x/index.html, between which hosts redirect.
 * @param {URL | Location | HTMLAnchorElement} url
 */
function pageKey(url) {
  return url.origin + url.pathname.replace(/(\/index)?\.html?$|\/$/, "");
}

/**
 * Leaves a hit's marked words for its page, which may open in another tab.
 * @param {HTMLAnchorElement} link
 */
export function leaveWords(link) {
  if (link.origin !== location.origin) return;
  const words = parts(link.closest(".hit") ?? link, "mark").map((mark) => mark.textContent.toLowerCase());
  store("localStorage", HIGHLIGHT_KEY, { page: pageKey(link), words: [...new Set(words)], at: Date.now() });
}

/**
 * Highlights the words that were left for this page, or for the one that a router is about to draw.
 * @param {boolean} isPageLoad Only that uses them up, since a click on a hit may load its own page again.
 */
export function highlightWords(isPageLoad) {
  const left = stored("localStorage", HIGHLIGHT_KEY);
  if (left && Date.now() - left.at > ARRIVAL_MS) return store("localStorage", HIGHLIGHT_KEY, null);
  if (!left?.words?.length || !CSS.highlights) return;
  removeHighlights();
  const pattern = patternFor(left.words);
  const removeStyles = addPageStyles(HIGHLIGHT_STYLES);
  let timer = 0;

  function draw() {
    timer = 0;
    CSS.highlights.delete("tse");
    if (pageKey(location) !== left.page) return;
    if (isPageLoad) store("localStorage", HIGHLIGHT_KEY, null);
    CSS.highlights.set("tse", new Highlight(...rangesOf(pattern)));
  }

  const redraws = new MutationObserver(() => {
    timer ||= setTimeout(draw, REDRAW_MS);
  });
  redraws.observe(document.documentElement, { childList: true, subtree: true });
  setTimeout(() => redraws.disconnect(), ARRIVAL_MS);
  stopHighlighting = () => {
    redraws.disconnect();
    clearTimeout(timer);
    removeStyles();
    CSS.highlights.delete("tse");
  };
  draw();
}

export function removeHighlights() {
  stopHighlighting();
}

/** @param {string[]} words */
function patternFor(words) {
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  const literals = longestFirst.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const edge = `(?:(?<!${SPACED_LETTER})|(?!${SPACED_LETTER}))`;
  return new RegExp(`${edge}(?:${literals.join("|")})${edge}`, "giv");
}

/** @param {RegExp} pattern */
function rangesOf(pattern) {
  const content = document.querySelector("main article") ?? document.querySelector("main, [role=main]");
  const walker = document.createTreeWalker(content ?? document.body, NodeFilter.SHOW_TEXT);
  const ranges = [];
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    for (const { index, 0: word } of node.data.matchAll(pattern)) {
      const ends = {
        startContainer: node,
        startOffset: index,
        endContainer: node,
        endOffset: index + word.length,
      };
      ranges.push(new StaticRange(ends));
    }
  }
  // A long page opens at its section, so the highlights begin near there.
  const target = document.querySelector(":target");
  const isBelow = (/** @type {StaticRange} */ range) =>
    target && target.compareDocumentPosition(range.startContainer) & Node.DOCUMENT_POSITION_FOLLOWING;
  const first = Math.max(0, ranges.findIndex(isBelow) - MOST_HIGHLIGHTS / 2);
  return ranges.slice(first, first + MOST_HIGHLIGHTS);
}
