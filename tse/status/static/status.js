// Reloads the status page when a source's state has changed.

const POLL_MILLISECONDS = 2000;
const shown = JSON.parse(document.getElementById("status")?.dataset.shown ?? "null");

/** @param {unknown} status @returns {string} Equal for equal states, whatever the order of their keys. */
function keyOf(status) {
  return JSON.stringify(status, ["index", "sources", "name", "state", "refreshed"]);
}

async function poll() {
  const reply = await fetch("api/status").catch(() => null); // The server may be restarting.
  if (reply?.ok && keyOf(await reply.json()) !== keyOf(shown)) location.reload();
  else setTimeout(poll, POLL_MILLISECONDS);
}

if (shown) setTimeout(poll, POLL_MILLISECONDS);
