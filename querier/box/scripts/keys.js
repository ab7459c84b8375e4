// The keys that move through results. Up and down go from hit to hit, and right leads into a hit's sections.

/** @import { LiveSearch } from "./live-search.js" */

import { part, parts } from "./markup.js";

/**
 * Whether the key is Ctrl-K, or "/" outside a field.
 * @param {KeyboardEvent} event
 */
export function isSearchKey(event) {
  const hasModifier = event.ctrlKey || event.metaKey;
  // A layout without Latin letters has its K where the US layout does.
  const isK = /^[ -~]/.test(event.key) ? /^k$/i.test(event.key) : event.code === "KeyK";
  if (isK) return hasModifier && !event.shiftKey && !event.altKey;
  const target = /** @type {HTMLElement} */ (event.composedPath()[0]);
  const isEditing = target.isContentEditable || target.matches?.("input, textarea, select");
  return event.key === "/" && !hasModifier && !isEditing;
}

/**
 * Dispatches "top" on the search when the arrows lead back to the field.
 * @param {LiveSearch} live
 * @param {KeyboardEvent} event
 */
export function onResultsKey(live, event) {
  const focused = live.root.activeElement;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || focused?.tagName === "AUDIO")
    return;
  const action = event.shiftKey ? null : actionFor(live, event.key);
  if (action) {
    event.preventDefault();
    action();
  } else if (live.results.contains(focused) && /^(\S|Backspace)$/u.test(event.key)) {
    live.field.focus(); // The key then goes to the field, so one can type on from any result.
  }
}

/**
 * @param {LiveSearch} live
 * @param {string} key
 */
function actionFor(live, key) {
  const focused = live.root.activeElement;
  if (key === "ArrowDown") return () => live.whenCurrent(() => move(live, 1));
  if (key === "ArrowUp") return () => live.whenCurrent(() => move(live, -1));
  const hit = focused?.closest(".hit");
  if (hit && (key === "ArrowLeft" || key === "ArrowRight")) {
    return () => part(hit, focused?.closest(".sections") ? ".title a" : ".sections a")?.focus();
  }
  if (focused !== live.field) return null;
  // Enter after an arrow that is still held is meant for the result that the arrow will reach.
  if (key === "Enter" && live.hasHeldActions) {
    return () => live.whenCurrent(() => /** @type {HTMLElement} */ (live.root.activeElement).click());
  }
  const { completion } = live;
  if (completion && (key === "Tab" || key === "ArrowRight"))
    return () => live.type(live.field.value + completion);
  return null;
}

/**
 * @param {LiveSearch} live
 * @param {number} step
 */
function move(live, step) {
  const focused = /** @type {HTMLElement} */ (live.root.activeElement);
  const stops = [live.field, ...parts(live.results, "a.stop, .sections:focus-within a")];
  const current = stops.includes(focused) ? focused : focused?.closest(".hit")?.querySelector("a");
  const next = stops[Math.max(stops.indexOf(/** @type {HTMLElement} */ (current)), 0) + step];
  next?.focus({ preventScroll: true, focusVisible: true });
  if (next === live.field) live.dispatchEvent(new Event("top"));
  else (next?.closest(".hit") ?? next)?.scrollIntoView({ block: "nearest" });
}
