"""Runs the browser's engine in Node, on a bundle's files as they lie on disk."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from querier.bundle.rules import BROWSER, engine_script

# Loads a module from its text, makes each call, and gives the results. `fetch` reads files.
_DRIVER = """
import { readFileSync } from "node:fs";
const { source, manifest, calls } = JSON.parse(readFileSync(0, "utf8"));
globalThis.fetch = async (url) => new Response(readFileSync(new URL(url)));
const module = await import(`data:text/javascript;base64,${Buffer.from(source).toString("base64")}`);
const ask = manifest ? module.serve() : async (name, values) => module[name](...values);
if (manifest) await ask("open", manifest);
const results = [];
for (const [name, ...values] of calls) {
  results.push(await ask(name, values).catch(({ name, message }) => ({ [name]: message })));
}
process.stdout.write(JSON.stringify(results));
"""


def call(module, calls):
    """The results of some calls, each a name and its arguments, of the functions of one module."""
    return _run({"source": engine_script(BROWSER / module), "calls": calls})


def ask(bundle: Path, *calls):
    """The same for the methods of an open bundle. An error is given as {its name: its message}."""
    manifest = json.loads((bundle / "tse-bundle.json").read_text())
    opening = [(bundle / "tse-bundle.json").as_uri(), manifest["root"]]
    return _run({"source": (bundle / manifest["engine"]).read_text(), "manifest": opening, "calls": calls})


def search(bundle, *queries, **options):
    return ask(bundle, *(("search", query, options) for query in queries))


def _run(job):
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    command = ["node", "--input-type=module", "--eval", _DRIVER]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)
