// The server draws the whole page. This asks for it again each second, and sends the forms.

const REFRESH_MS = 1000;
const NOTICE_MS = 5000;

const live = document.getElementById("live");
const notice = document.getElementById("notice");
let noticeTimer;

async function ask(url, options) {
  const reply = await fetch(url, options).catch(() => null);
  if (!reply) throw new Error("The dashboard's server does not answer, so these figures are old.");
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

function tell(message, isProblem = false) {
  if (notice.textContent !== message) notice.textContent = message;
  notice.classList.toggle("problem", isProblem);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_MS);
}

async function refresh() {
  const address = `./?window=${document.getElementById("window").value}`;
  try {
    const page = new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");
    patch(live, page.getElementById("live"));
    document.title = page.title;
    if (!location.href.endsWith(address.slice(1))) history.replaceState(null, "", address);
    live.classList.remove("stale");
  } catch (error) {
    live.classList.add("stale");
    tell(error.message, true);
  }
}

// Changes only what differs, so focus, selection, scrolling and half-typed values all stay.
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-kept")) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = child.id ? document.getElementById(child.id) : next;
    const isSame = twin?.nodeName === child.nodeName && twin.id === child.id;
    if (isSame) patch(twin, child);
    if (isSame && twin === next) next = next.nextSibling;
    else old.insertBefore(isSame ? twin : child, next);
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}

async function send(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  const reply = await ask(`${form.getAttribute("action")}?${new URLSearchParams(filled)}`, { method: form.method });
  return reply.json();
}

function explain(sentences) {
  const lines = sentences.map((textContent) => Object.assign(document.createElement("p"), { textContent }));
  document.getElementById("explanation").replaceChildren(...lines);
}

live.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  try {
    const answer = await send(form);
    if (form.id === "why") return explain(answer);
    tell(answer);
    await refresh();
    form.reset(); // From here on its fields follow the server again.
  } catch (error) {
    tell(error.message, true);
  }
});

live.addEventListener("click", (event) => {
  const url = event.target.dataset.why;
  if (!url) return;
  const field = document.getElementById("missing-url");
  field.value = url;
  field.focus();
  field.form.requestSubmit();
});

document.getElementById("window").addEventListener("change", refresh);

(async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
})();
