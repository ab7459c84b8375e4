// The page works without this script. It adds results as you type, completion and keys.

const TYPING_MS = 60;
const SETTLED_MS = 1500;

const box = document.getElementById("q");
const results = document.getElementById("results");
const announcer = document.getElementById("announcer");
const [ghostTyped, ghostRest] = document.getElementById("ghost").children;
const pageName = document.querySelector("h1").textContent;

let counted = shownQuery(); // The server counted the one that the page came with.
let loading, typingTimer, settledTimer;

// Results

// While a word is half typed, this is its completion.
function shownQuery() {
  return results.querySelector("[data-query]")?.dataset.query ?? "";
}

async function search(typing) {
  clearTimeout(typingTimer);
  loading?.abort();
  loading = new AbortController();
  const parameters = new URLSearchParams({ q: box.value, typing });
  try {
    const reply = await fetch(`results?${parameters}`, { signal: loading.signal });
    const isMarkup = reply.headers.get("Content-Type")?.startsWith("text/html");
    if (!isMarkup) return showProblem((await reply.json()).error);
    showResults(await reply.text());
  } catch (error) {
    if (error.name !== "AbortError") showProblem("The search server did not answer. Press Enter to try again.");
    return;
  }
  const q = shownQuery();
  document.title = q ? `${q} · ${pageName}` : pageName;
  history.replaceState(null, "", q ? `./?${new URLSearchParams({ q })}` : "./");
}

function showResults(markup) {
  const hadFocus = results.contains(document.activeElement);
  results.innerHTML = markup; // Escaped by the server.
  if (hadFocus) (results.querySelector("a.stop") ?? box).focus();
  enhanceResults();
  clearTimeout(settledTimer);
  if (shownQuery() === box.value) settledTimer = setTimeout(countTyped, SETTLED_MS);
}

function showProblem(message) {
  const line = Object.assign(document.createElement("p"), { className: "summary problem", textContent: message });
  results.replaceChildren(line);
  announcer.textContent = message;
}

// Links lead through the server so that it learns what is opened. Here a beacon can do that.
function enhanceResults() {
  for (const link of results.querySelectorAll("a[data-link]")) link.href = link.dataset.link;
  announcer.textContent = results.querySelector(".summary")?.textContent ?? "";
  showGhost();
}

// Statistics: a query counts once the typing has stopped, and never on its way to being deleted.

function countTyped() {
  if (!counted.startsWith(box.value)) count(box.value);
}

function count(q) {
  clearTimeout(settledTimer);
  if (q && q !== counted) report("searched", { q });
  counted = q;
}

function report(route, fields) {
  navigator.sendBeacon(`${route}?${new URLSearchParams(fields)}`);
}

function reportOpened(event) {
  const link = event.target.closest("[data-link]");
  const isPlayer = link?.tagName === "AUDIO";
  if (!link || event.button === 2 || isPlayer !== (event.type === "play")) return;
  count(shownQuery());
  report("open", { url: link.dataset.link });
  if (isPlayer) delete link.dataset.link; // Going on after a pause is not another play.
}

// Completion

function completion() {
  const full = results.querySelector("[data-completion]")?.dataset.completion ?? "";
  const typed = box.value;
  const fits = box.selectionStart === typed.length && box.scrollWidth <= box.clientWidth;
  return typed && fits && full.startsWith(typed) ? full.slice(typed.length) : "";
}

function showGhost() {
  ghostTyped.textContent = box.value;
  ghostRest.textContent = completion();
}

function type(text) {
  box.value = text;
  box.focus();
  box.dispatchEvent(new Event("input"));
}

// Keys

function move(step) {
  const stops = [box, ...results.querySelectorAll("a.stop")];
  const hit = document.activeElement.closest(".hit");
  const from = stops.findIndex((stop) => stop === document.activeElement || hit?.contains(stop));
  const next = stops[Math.max(from, 0) + step];
  next?.focus({ preventScroll: true });
  (next?.closest(".hit") ?? next)?.scrollIntoView({ block: next === box ? "end" : "nearest" });
}

function selectBox() {
  box.focus();
  box.select();
}

function actionFor(event) {
  const inBox = event.target === box;
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) return selectBox;
  if (event.key === "/" && !inBox) return selectBox;
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return null;
  if (event.isComposing || event.target.tagName === "AUDIO") return null;
  if (event.key === "ArrowDown") return () => move(1);
  if (event.key === "ArrowUp") return () => move(-1);
  if (event.key === "Escape") return () => (inBox ? type("") : box.focus());
  if (["Tab", "ArrowRight"].includes(event.key) && inBox && completion()) return () => type(box.value + completion());
  return null;
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});

box.addEventListener("input", () => {
  clearTimeout(typingTimer);
  clearTimeout(settledTimer);
  if (!box.value) counted = "";
  typingTimer = setTimeout(search, TYPING_MS, true);
  showGhost();
});

box.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await search(false);
  count(shownQuery());
  if (matchMedia("(pointer: coarse)").matches) box.blur(); // The keyboard on the screen hides the results.
});

results.addEventListener("click", (event) => {
  const word = event.target.closest("[data-completion]");
  if (word) {
    event.preventDefault();
    type(word.dataset.completion);
  }
});

results.addEventListener("play", (event) => {
  for (const player of results.querySelectorAll("audio")) if (player !== event.target) player.pause();
}, true);

for (const name of ["click", "auxclick", "play"]) results.addEventListener(name, reportOpened, true);
addEventListener("pagehide", countTyped);
document.addEventListener("selectionchange", showGhost);
document.getElementById("keys").hidden = false;
box.setSelectionRange(box.value.length, box.value.length);
enhanceResults();
if (box.value !== box.defaultValue) search(true); // Typed before this script arrived.
