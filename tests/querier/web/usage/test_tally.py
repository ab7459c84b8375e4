"""Which of a visitor's keystrokes make one search. `tally.js` runs in Node, and reports to a real server."""

import json
import shutil
import subprocess

import pytest

from tests.corpus import PROJECT
from tests.querier.web.serving import served
from tests.servers import Website, page
from tests.web import index_pages

pytestmark = pytest.mark.slow

VISIT = """
const [module, server, hit, steps] = process.argv.slice(1);
const { Tally } = await import(module);
const send = fetch;
let sent;
globalThis.fetch = (...request) => (sent = send(...request));
const tally = new Tally(new URL(server), "omit");
for (const [step, q] of JSON.parse(steps)) {
  const parameters = new URLSearchParams({ q });
  if (step === "clear") tally.restart();
  else if (step === "open") tally.open(parameters, hit, 1);
  else tally.settle(parameters, step === "enter");
  await sent;
}
"""
VISITS = {
    "pause car, pause cargo quay, open cargo quay, open cargo quay": {"cargo quay": 1},
    "pause lantren, pause lantern": {"lantern": 1},
    "pause red baot oar, enter red boat oar": {"red boat oar": 1},
    "enter lantren, pause lantr, pause lantern, enter lantern": {"lantern": 1},
    "pause tide moon, pause tide": {"tide": 1},
    "pause tide moon star, open tide star": {"tide star": 1},
    "pause tide moon, pause tide mo, clear": {"tide moon": 1},
    "pause zephyr, pause wind": {"zephyr": 1, "wind": 1},
    "enter python 2, enter python 3": {"python 2": 1, "python 3": 1},
    "enter tide, enter tide moon": {"tide": 1, "tide moon": 1},
    "open tide, pause tides": {"tide": 1, "tides": 1},
    "enter tide, clear, enter tide": {"tide": 2},
}


@pytest.mark.parametrize(("visit", "counted"), VISITS.items())
def test_a_search_counts_as_its_visitor_left_it(tmp_path, visit, counted):
    node = shutil.which("node") or pytest.skip("Node is not installed")
    steps = json.dumps([step.partition(" ")[::2] for step in visit.split(", ")])
    with (
        Website({"/": "there"}) as site,
        served(index_pages(tmp_path, {f"{site.url}/": page("tide")})) as server,
    ):
        arguments = [PROJECT / "querier/web/tally.js", server.url, f"{site.url}/", steps]
        subprocess.run([node, "--input-type=module", "--eval", VISIT, *arguments], check=True)
        assert server.counts("Top queries") == counted
