// Markup as text, and its nodes. A site's Trusted Types policy may forbid innerHTML and DOMParser.

const TOKEN = /<\/[^>]+>|<(\w+)([^>]*?)(\/?)>|[^<]+/g;
const ATTRIBUTE = /([\w-]+)(?:="([^"]*)")?/g;

/** Text that is HTML already, and is not escaped again. */
export class Markup extends String {}

/** @param {unknown} value */
export function escaped(value) {
  if (value instanceof Markup) return String(value);
  return String(value ?? "").replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** @param {string} html */
function unescaped(html) {
  return html.replace(/&(?:amp|#(\d+));/g, (_, code) => String.fromCharCode(code ?? 38));
}

/**
 * Parses what our templates write: every element is closed, and every value is escaped and in double quotes.
 * @param {Markup | string} markup
 */
export function nodesOf(markup) {
  const fragment = document.createDocumentFragment();
  /** @type {ParentNode[]} */
  const open = [fragment];
  for (const [token, tag, attributes, isEmpty] of markup.matchAll(TOKEN)) {
    if (tag) {
      const isDrawing = tag === "svg" || tag === "path";
      const element = isDrawing
        ? document.createElementNS("http://www.w3.org/2000/svg", tag)
        : document.createElement(tag);
      for (const [, name, value = ""] of attributes.matchAll(ATTRIBUTE)) {
        element.setAttribute(name, unescaped(value));
      }
      open[0].append(element);
      if (!isEmpty) open.unshift(element);
    } else if (token.startsWith("</")) {
      open.shift();
    } else {
      open[0].append(unescaped(token));
    }
  }
  return fragment;
}

/**
 * The element that our own markup has for a selector.
 * @param {ParentNode} root
 * @param {string} selector
 */
export function part(root, selector) {
  return /** @type {HTMLElement} */ (root.querySelector(selector));
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export function parts(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}
