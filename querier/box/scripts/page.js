// The server's search page. It works without scripts, and this one makes it live.

import { FullPage } from "./full-page.js";
import { LiveSearch } from "./live-search.js";
import { part, parts } from "./markup.js";
import { loadMessages } from "./messages.js";
import { addPlayer } from "./player.js";
import { serverSource } from "./server-source.js";
import { recentQueries } from "./storage.js";

function startPage() {
  const source = serverSource(new URL("./", location.href));
  const live = new LiveSearch(document, source);
  const title = part(document, "h1").textContent;
  const page = new FullPage(live, () => title);
  live.messages = loadMessages([document.documentElement.lang], source.home);
  live.linkRoot = "";
  live.adopt();
  addPlayer(live);
  document.addEventListener("keydown", (event) => live.field.checkVisibility() && page.onKey(event));

  // Without scripts, links lead through the server so that it learns what is opened.
  for (const link of parts(live.results, "a[data-link]")) {
    link.setAttribute("href", source.href(link.dataset.link ?? ""));
  }

  // The server counts a query that arrives in the address. It cannot tell when Back has fetched it again.
  const countedAs = part(document, "#search").dataset.countedAs ?? "";
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isFirstVisit = arrival.type === "navigate";
  if (countedAs && !isFirstVisit && arrival.transferSize > 0) source.tally?.withdraw(countedAs);
  source.tally?.resume(isFirstVisit ? countedAs : (history.state?.searchId ?? ""), live.search.parameters);
  page.finishEntry();

  const { field } = live;
  part(document, "#keys").hidden = false;
  field.setSelectionRange(field.value.length, field.value.length);
  // A value was typed before this script arrived, unless the browser put back that of an earlier visit.
  if (field.value !== field.defaultValue && isFirstVisit) live.type(field.value);
  else if (field.value !== field.defaultValue || (live.search.isEmpty && recentQueries().length))
    page.showEntry();
}

startPage();
