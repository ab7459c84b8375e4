// Makes a hit's titles, link, trail and snippets, as querier/results/hits.py does.

import { remembered, together } from "./pieces.js";
import { rules } from "./rules.js";
import { TOP } from "./sections.js";
import { analyse } from "./snippets.js";
import { casefold } from "./words.js";

/** @typedef {[address: number, anchor: string, section: number]} Pin */

/**
 * A route takes up the fragment, so a place in it is named as docsify does.
 * @param {string} url @param {string} anchor
 */
const linkTo = (url, anchor) =>
  !anchor || /#.*\?/.test(url) ? url : url + (url.includes("#") ? "?id=" : "#") + anchor;

/**
 * @param {import("./site.js").Site} site @param {import("./snippets.js").Snippets} snippets
 * @param {number} address
 * @param {number[]} chosen The sections that match well. The first may be TOP. @param {Pin} [pin]
 */
export function makeHit(site, snippets, address, chosen, pin) {
  const { addresses } = site;
  const document = addresses.documents[address];
  const { lengths, headingLengths, levels, parents, quotable } = site.outline(document);
  // The top of a page shows its first section that has more than a heading and a line of links.
  const hasText = (/** @type {number} */ at) =>
    at < quotable && lengths[at] - headingLengths[at] > rules.excerpts.WORDS_BEFORE_MATCH;
  const opening = [...Array(rules.snippets.SECTIONS_WITH_TITLE).keys()].find(hasText) ?? 0;
  const [{ page }] = together(chosen, (section) => site.part(document, section === TOP ? opening : section));
  const url = addresses.urlOf(page, address);
  const { title, display_title: displayTitle = title } = page;
  const isInTitle = (/** @type {string} */ heading) =>
    casefold(`${title}\n${displayTitle}`).includes(casefold(heading));

  /** @param {number} section */
  function stored(section) {
    const { first, sections } = site.part(document, section);
    return sections[section - first];
  }

  /** @param {number} section */
  function snippet(section) {
    const shown = [section];
    // So short a section is shown with what follows it.
    const isShort = lengths[section] - headingLengths[section] <= rules.excerpts.WORDS_BEFORE_MATCH / 2;
    let wanted = isShort ? rules.excerpts.SNIPPET_WORDS : 0;
    for (let next = section + 1; wanted > 0 && next < quotable; next++) {
      wanted -= lengths[next];
      shown.push(next);
    }
    const analysis = remembered(site.part(document, section).made, section, () =>
      analyse(together(shown, (each) => stored(each)[1]).join(" ")),
    );
    const goesOn = isShort && section + shown.length < quotable;
    const length = isShort ? lengths[section] : analysis.words.length;
    const [text, marks] = snippets.snippet(analysis, headingLengths[section], length, goesOn);
    return { snippet: text, snippet_marks: marks };
  }

  /**
   * A section's link, its heading unless that only repeats the title, and its trail.
   * @param {number} section
   */
  function locate(section) {
    const { first, above, made } = site.part(document, section);
    const headingOf = (/** @type {number} */ at) =>
      remembered(made, `heading ${at}`, () => {
        const length = Math.min(headingLengths[at], rules.snippets.HEADING_WORDS);
        const text = at < first ? above[at] : stored(at)[1];
        return analyse(text.slice(0, 200 * length))
          .words.slice(0, length)
          .join("")
          .trim();
      });
    const path = [section];
    while (parents[path[0]] >= 0) path.unshift(parents[path[0]]);
    // A page's one h1 is its title, even if <title> has other words.
    if (levels[path[0]] === 1 && levels.indexOf(1) === levels.lastIndexOf(1, quotable - 1)) path.shift();
    const trail = path.map(headingOf);
    if (path.length && headingLengths.findIndex(Boolean) >= path[0] && isInTitle(trail[0])) trail.shift();
    const heading = isInTitle(headingOf(section)) ? "" : headingOf(section);
    return { link: linkTo(url, stored(section)[0]), heading, trail: trail.filter(Boolean) };
  }

  const top = { link: url, heading: "", trail: [], snippet: "", snippet_marks: [] };
  const [best, ...further] = together(chosen, (section) => {
    if (section !== TOP) return { ...locate(section), ...snippet(section) };
    return quotable ? { ...top, ...snippet(opening) } : { ...top };
  });
  if (pin)
    Object.assign(best, pin[2] < 0 ? { heading: "", trail: [] } : locate(pin[2]), {
      link: linkTo(url, pin[1]),
    });
  const day = `${site.columns.dates[address]}`.padStart(8, "0");
  const labels = (/** @type {number} */ at) => ({
    language: addresses.value("lang", at),
    version: addresses.value("version", at),
  });
  return {
    doc: addresses.pages[address],
    url,
    ...best,
    title: title || url,
    title_marks: snippets.marks(title),
    display_title: displayTitle,
    display_title_marks: snippets.marks(displayTitle),
    language: labels(address).language,
    type: addresses.value("type", address),
    date: +day ? day.replace(/(....)(..)/, "$1-$2-") : null,
    ...("artist" in page && { artist: page.artist }),
    ...("album" in page && { album: page.album }),
    fields: addresses.extraFields(address),
    // A section with no id shares a link.
    sections: further.filter(
      ({ link }, at) => [best, ...further].findIndex((each) => each.link === link) > at,
    ),
    others: addresses
      .others(address)
      .map((at) => ({ url: addresses.urlOf(page, address, at), ...labels(at) })),
    pinned: !!pin,
    by_meaning: false,
  };
}
