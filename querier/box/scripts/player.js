// Tracks on the server's search page. One plays at a time, and it plays on through searches and other pages.

/** @import { LiveSearch } from "./live-search.js" */

import { Search } from "./address.js";
import { isPlainClick } from "./live-search.js";
import { part, parts } from "./markup.js";

const players = () => [...document.querySelectorAll("audio")];
const playingPlayer = () => players().find((player) => !player.paused && !player.error);

/** @param {LiveSearch} live */
export function addPlayer(live) {
  const dock = part(document, "#playing");
  live.hasPlayer = true;

  // A player that moves within the document in one step is not interrupted.
  function dockPlayer() {
    const playing = playingPlayer();
    if (!playing || dock.contains(playing)) return;
    part(dock, "p").textContent = playing.ariaLabel;
    dock.append(playing);
    dock.hidden = false;
  }

  function closeDock() {
    for (const each of parts(dock, "audio, .unplayable")) each.remove();
    dock.hidden = true;
  }

  /** @param {Event} event */
  function onPlay({ target }) {
    const started = /** @type {HTMLAudioElement} */ (target);
    for (const player of players()) if (player !== started) player.pause();
    if (!dock.contains(started)) closeDock();
    if (started.dataset.link) live.reportOpened(started);
    delete started.dataset.link; // Going on after a pause is not another play.
  }

  /** @param {Event} event */
  async function onError({ target: player }) {
    const textContent = (await live.messages).text("unplayable");
    if (!(player instanceof HTMLAudioElement) || player.nextElementSibling?.matches(".unplayable")) return;
    player.after(
      Object.assign(document.createElement("p"), { className: "unplayable", role: "alert", textContent }),
    );
  }

  live.addEventListener("beforeshow", dockPlayer);
  part(dock, "button").addEventListener("click", () => {
    closeDock();
    live.field.focus();
  });
  // Media events do not bubble, so they are caught on their way down.
  document.addEventListener("play", onPlay, true);
  document.addEventListener("error", onError, true);
  keepPageWhilePlaying(live, dockPlayer);
}

/**
 * While a track plays, the artists and the tips are shown in place of the search, as loading them would stop it.
 * @param {LiveSearch} live
 * @param {() => void} dockPlayer
 */
function keepPageWhilePlaying(live, dockPlayer) {
  const [searchPart, otherPart] = [part(document, "#searching"), part(document, "#other-page")];
  const { home } = live.source;

  /** @param {Document | null} page Null for the search. */
  function show(page) {
    otherPart.replaceChildren(...(page ? part(page, "main").childNodes : []));
    searchPart.hidden = Boolean(page);
    if (page) document.title = page.title;
  }

  async function showAddress() {
    if (location.pathname === home.pathname) return show(null);
    dockPlayer();
    const reply = await fetch(location.href).catch(() => null);
    if (!reply?.ok) return location.reload();
    show(new DOMParser().parseFromString(await reply.text(), "text/html"));
  }

  addEventListener("popstate", showAddress);
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a[data-in-place]");
    if (!(link instanceof HTMLAnchorElement) || !isPlainClick(event) || !playingPlayer()) return;
    event.preventDefault();
    if (link.pathname === home.pathname) {
      show(null);
      live.follow(Search.of(link.href));
    } else {
      history.pushState(null, "", link.href);
      showAddress().then(() => scrollTo(0, 0));
    }
  });
}
