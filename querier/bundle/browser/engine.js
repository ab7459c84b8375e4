// The engine's one entry. search.js runs it in a worker, or imports it where it cannot start one.

import { complete, facetsOf, overview, search } from "./answers.js";
import { Matcher } from "./matching.js";
import { Pieces } from "./pieces.js";
import { Site } from "./site.js";

/** @type {Record<string, (matcher: Matcher, ...values: any[]) => unknown>} */
const METHODS = { search, complete, overview, facetsOf };

/** A function that takes a method's name and values. The first call is to "open". */
export function serve() {
  /** @type {Site} */
  let site;
  return async (/** @type {string} */ method, /** @type {any[]} */ values) => {
    if (method === "open") {
      const [manifest, root] = values;
      const pieces = new Pieces(new URL("pieces/", manifest).href);
      site = await pieces.run(() => new Site(pieces, root, new URL("../", manifest)));
      return;
    }
    const [started, matcher] = [performance.now(), new Matcher(site)];
    const result = await site.pieces.run(() => METHODS[method](matcher, ...values));
    const took = Math.round(100 * (performance.now() - started)) / 100;
    return method === "search" ? Object.assign(/** @type {object} */ (result), { took_ms: took }) : result;
  };
}

if ("DedicatedWorkerGlobalScope" in globalThis) {
  const ask = serve();
  globalThis.onmessage = ({ data: { id, method, values } }) =>
    ask(method, values).then(
      (value) => postMessage({ id, value }),
      ({ name, message }) => postMessage({ id, error: { name, message } }),
    );
}
