// Searches the bundle that lies beside this file:
//
//   const index = await open();
//   const answer = await index.search("tides", { limit: 10 });
//
// Only this file and the manifest keep their names from one deployment to the next. The manifest names the
// engine and its data, so the two always fit.

const MANIFEST = new URL("tse-bundle.json", import.meta.url);

/** @typedef {{engine: string, root: string}} Manifest */
/** @typedef {{ask: (method: string, values: unknown[]) => Promise<any>, close: () => void}} Connection */

/** @returns {Promise<Manifest>} */
async function readManifest() {
  const reply = await fetch(MANIFEST, { cache: "no-cache" });
  if (!reply.ok) throw new Error(`Cannot load ${MANIFEST} (status ${reply.status}).`);
  return reply.json();
}

/**
 * Runs the engine in a worker, so that it never stalls the page.
 * @param {URL} engine @returns {Connection}
 */
function inWorker(engine) {
  const worker = new Worker(engine, { type: "module" });
  /** @type {Map<number, {resolve: (value: unknown) => void, reject: (error: Error) => void}>} */
  const waiting = new Map();
  let count = 0;
  let isClosed = false;
  const close = () => {
    isClosed = true;
    if (!waiting.size) worker.terminate();
  };
  worker.onmessage = ({ data: { id, value, error } }) => {
    if (error) waiting.get(id)?.reject(Object.assign(new Error(), error));
    else waiting.get(id)?.resolve(value);
    waiting.delete(id);
    if (isClosed) close();
  };
  worker.onerror = () => {
    for (const { reject } of waiting.values()) reject(new Error(`Cannot run ${engine}.`));
    waiting.clear();
  };
  return {
    close,
    ask: (method, values) =>
      new Promise((resolve, reject) => {
        worker.postMessage({ id: ++count, method, values });
        waiting.set(count, { resolve, reject });
      }),
  };
}

/** @param {Manifest} manifest */
async function connect(manifest) {
  const engine = new URL(manifest.engine, MANIFEST);
  const opening = [MANIFEST.href, manifest.root];
  /** @type {Connection | undefined} */
  let connection;
  try {
    connection = inWorker(engine);
    await connection.ask("open", opening);
  } catch (error) {
    connection?.close();
    if (/** @type {Error} */ (error).name === "LoadError") throw error;
    // A policy may forbid workers, and a bundle on another origin can start none.
    connection = { ask: (await import(engine.href)).serve(), close() {} };
    await connection.ask("open", opening);
  }
  return { ...connection, version: JSON.stringify(manifest) };
}

export async function open() {
  let current = await connect(await readManifest());
  /** @type {Promise<void> | undefined} */
  let renewing;

  /** Moves to the bundle that the host has now, if that is another. */
  async function renew() {
    const manifest = await readManifest();
    if (JSON.stringify(manifest) === current.version) return;
    const old = current;
    current = await connect(manifest);
    old.close();
  }

  /** @param {string} method */
  function offer(method) {
    return async (/** @type {unknown[]} */ ...values) => {
      const asked = current;
      try {
        return await asked.ask(method, values);
      } catch (error) {
        if (/** @type {Error} */ (error).name === "QueryError") throw error;
        renewing ??= renew().finally(() => {
          renewing = undefined;
        });
        await renewing;
        if (asked === current) throw error;
        return current.ask(method, values);
      }
    };
  }

  return {
    search: offer("search"),
    complete: offer("complete"),
    overview: offer("overview"),
    facetsOf: offer("facetsOf"),
  };
}
