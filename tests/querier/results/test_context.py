"""The passages that an assistant gets within a budget."""

import re

import pytest

from querier.query.options import Options
from querier.results.context import best_passages, estimate_tokens
from tests.corpus import SITE, engine_for

CODE = "\n".join(f"def step_{n}():\n\n    return valve({n})" for n in range(30))
WARNING = "<p>Never open a valve at sea without a wooden plug at hand.</p>"
PAGES = {
    "valves": "<title>Valves</title><h1>Valves</h1><h2 id=care>Care</h2>"
    f"<h3 id=grease>Grease</h3><p>Grease each <a href=pumps>valve</a> in spring.</p>{WARNING}"
    f"<h2 id=script>Script</h2><p>This turns them all:</p><pre>{CODE}</pre>"
    "<h2 id=secret data-nosnippet>Staff</h2><p data-nosnippet>The valve code is 1234.</p>",
    "pumps": f"<title>Pumps</title><p>A pump has one valve.</p>{WARNING}",
    "sizes": "<title>Sizes</title><table><tr><th>Hose<th>Bore"
    + "".join(f"<tr><td>model{n}<td>{n} mm" for n in range(400)),
    "history": "<title>History</title><p>" + "Nothing much happened. " * 900 + "Then the keel fell off.",
    "zh": "<html lang=zh><title>港口</title><p>" + "天气很好。" * 900 + "渔船在涨潮时出海。",
}


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    engine = engine_for(tmp_path_factory.mktemp("context"), PAGES)

    def passages(query, budget):
        hits = engine.search(query, options=Options(match="best")).hits
        text = best_passages(query, [(hit, engine.stored_page(hit.url)) for hit in hits], budget)
        assert estimate_tokens(text) <= budget
        return text

    return passages


def test_passages_of_several_pages_have_their_trails_and_do_not_repeat(context):
    text = context("valve", 2000)
    assert f"## Valves > Care > Grease\n{SITE}valves#grease\n\nGrease each valve in spring." in text
    assert f"## Pumps\n{SITE}pumps\n" in text
    assert text.count("wooden plug") == 1
    assert "1234" not in text


@pytest.mark.parametrize("budget", range(50, 700, 50))
def test_code_is_whole_or_absent(context, budget):
    text = context("valves script", budget)
    assert "valves#script" in text
    assert re.findall(r"```\n(.*?)\n```", text, re.DOTALL) == [CODE] * ("step_" in text)
    assert "step_" in text or (budget < 450 and "too long" in text)


def test_a_piece_of_a_long_table_keeps_its_header(context):
    text = context("model333", 200)
    assert re.search(r"Hose \| Bore.*model333 \| 333 mm", text, re.DOTALL)


@pytest.mark.parametrize(("query", "answer"), [("keel", "the keel fell off"), ("渔船", "渔船在涨潮时出海")])
def test_the_answer_is_found_at_the_end_of_a_long_paragraph(context, query, answer):
    assert answer in context(query, 300)
