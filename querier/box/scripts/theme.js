// Fits the box to the site that it is on: its colours, and the part of it that the screen shows.

/** @param {string} color */
function isLight(color) {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  canvas.fillStyle = color;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
}

/** Dark on a site whose text is light. Otherwise as the site declares, or else as the reader prefers. */
function siteScheme() {
  // The body's own colour may be that of a banner, so the longest of the first paragraphs speaks for the text.
  const paragraphs = [...document.querySelectorAll("p")].slice(0, 20);
  const [longest] = paragraphs.sort((a, b) => b.textContent.length - a.textContent.length);
  const { color, colorScheme } = getComputedStyle(longest ?? document.body);
  if (isLight(color)) return "dark";
  return colorScheme === "normal" ? "light dark" : colorScheme;
}

/**
 * Picks light or dark. The colours that the owner left unset must suit those that they set.
 * @param {HTMLElement} element
 */
export function fitColors(element) {
  const setScheme = (/** @type {string} */ scheme) => {
    element.style.colorScheme = `var(--tse-color-scheme, ${scheme})`;
  };
  setScheme(siteScheme());
  const style = getComputedStyle(element);
  if (style.getPropertyValue("--tse-background"))
    setScheme(isLight(style.backgroundColor) ? "light" : "dark");
  else if (style.getPropertyValue("--tse-text")) setScheme(isLight(style.color) ? "dark" : "light");
}

/**
 * On a page that is wider than a phone, fixed elements are laid out against the page and not the screen.
 * @param {HTMLElement} element
 */
export function fitScreen(element) {
  if (!visualViewport || visualViewport.scale > 1) return; // Whoever zooms in wants things larger.
  const { offsetLeft: left, offsetTop: top, width, height } = visualViewport;
  for (const [name, pixels] of Object.entries({ left, top, width, height })) {
    element.style.setProperty(`--screen-${name}`, `${pixels}px`);
  }
}

/**
 * Adds rules to the site's own page, in a way that no Content Security Policy forbids.
 * @param {string} rules
 * @returns {() => void} Removes them.
 */
export function addPageStyles(rules) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(rules);
  document.adoptedStyleSheets.push(sheet);
  return () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((each) => each !== sheet);
  };
}
