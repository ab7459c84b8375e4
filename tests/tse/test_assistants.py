"""`tse mcp` and /mcp, through the SDK's own client."""

import asyncio
import json
import re
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from querier.opening import open_engine
from tests.commands import tse
from tests.corpus import PROJECT, SITE, indexed
from tests.querier.web.serving import OWNER, served
from tests.servers import page
from tse.assistant_tools import MAX_HITS, MAX_REPLY_CHARACTERS
from tse.assistants import create_server, routes

mcp = pytest.importorskip("mcp", reason="The extra 'mcp' is not installed")

LOOP = "if hot:\n\n    wait()\n" * 70
PAGES = {
    "kiln": page(
        '<h2 id="fire">Firing</h2><p>Heat the kiln.</p><h2 id="cool">Cooling</h2><p>Wait.</p>', title="Kiln"
    ),
    "long": page("".join(f"<p>Paragraph {n} of the long history.</p>" for n in range(900)), title="History"),
    "code": page(
        "".join(f"<h2 id=s{n}>Step {n}</h2><pre>{LOOP}</pre>" for n in range(20)),
        title="Programs",
    ),
    **{f"{'deep/' * 150}{n}": page(f"glaze number {n}", title=f"{n} " + "wordy " * 200) for n in range(30)},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("mcp"), PAGES)


@pytest.fixture(scope="module")
def call(folder):
    """Calls a tool of a server in this process, and gives the text of its reply."""

    async def ask(tool, arguments, is_error):
        async with mcp.Client(server) as client:
            result = await client.call_tool(tool, arguments)
        assert result.is_error == is_error, result.content
        return result.content[0].text

    async def run_task(_, task, *arguments):
        return task(engine, *arguments)

    engine = open_engine(folder)
    server = create_server(run_task)
    return lambda tool, is_error=False, **arguments: asyncio.run(ask(tool, arguments, is_error))


def replies(call, tool, **arguments):
    """Each reply in turn, following the offset that it ends with."""
    offset = 0
    while True:
        text = call(tool, offset=offset, **arguments)
        assert len(text) < MAX_REPLY_CHARACTERS + 500
        yield text
        if not (more := re.search(r"offset=(\d+)\.\]?$", text)):
            return
        offset = int(more[1])


def test_an_assistant_starts_the_command_then_searches_and_reads(folder):
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "tse", "mcp", str(folder)], cwd=PROJECT
    )

    async def converse():
        async with mcp.Client(command) as client:
            tools = (await client.list_tools()).tools
            found = await client.call_tool("search", {"query": "how do I heat a klin"})
            link = re.search(r"http\S+", found.content[0].text)[0]
            return tools, link, (await client.call_tool("read", {"url": link})).content[0].text

    tools, link, text = asyncio.run(converse())
    assert {tool.name: tool.input_schema["required"] for tool in tools} == {
        "search": ["query"],
        "context": ["query"],
        "read": ["url"],
    }
    assert "33 pages of docs.test" in tools[0].description
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert link == SITE + "kiln#fire"
    assert "Heat the kiln." in text
    assert "Wait" not in text


def test_a_long_page_comes_in_parts_that_make_the_whole(call):
    parts = list(replies(call, "read", url=SITE + "long"))
    assert len(parts) == 3
    assert re.findall(r"Paragraph (\d+) of the long history\\?\.", "".join(parts)) == list(
        map(str, range(900))
    )


def test_a_long_list_comes_in_parts_that_name_each_hit_once(call):
    parts = list(replies(call, "search", query="glaze", limit=10 * MAX_HITS))
    assert len(parts) > 2
    assert sorted(map(int, re.findall(r"deep/(\d+)", "".join(parts)))) == list(range(30))


def test_a_mistake_is_explained_to_the_assistant(call):
    assert "no page" in call("read", is_error=True, url=SITE + "absent")
    assert "lower offset" in call("read", is_error=True, url=SITE + "kiln", offset=10**6)
    assert "colour" in call("search", is_error=True, query="kiln", filters=["colour=red"])
    assert "limit" in call("search", is_error=True, query="kiln", limit=0)
    assert "search, context, read" in call("write", is_error=True)
    assert "No passages" in call("context", query="zzzzzzzz")
    assert call("search", query="zzzzzzzz").startswith("0 results.")


def test_a_long_page_begins_with_its_outline_and_is_cut_between_blocks(call):
    parts = list(replies(call, "read", url=SITE + "code"))
    assert parts[0].index("- Step 19 #s19") < parts[0].index("## Step 0")
    assert sum(part.count(LOOP + "```") for part in parts) == 20
    assert "Outline" not in parts[1] + call("read", url=SITE + "code#s19")


def test_without_the_extra_it_says_how_to_install_it(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.server.stdio", None)
    assert "[mcp]" in tse("mcp", folder, status=1).stderr


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pages = {
        "kiln": '<title>Kiln</title><meta name=author content="Potter"><p>Heat the kiln slowly.',
        "glaze": "<title>Glaze</title><p>Dip each pot.",
        "staff/pay": '<title>Wages</title><meta name=author content="Treasurer"><p>A kiln minder earns most.',
    }
    index = indexed(tmp_path_factory.mktemp("served"), pages, readers={"staff/": ["hr"]})
    with served(index, [routes], user_header="X-User", groups_header="X-Groups") as running:
        yield running


def all_that_is_told(server, headers):
    from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

    async def converse():
        async with create_mcp_http_client(headers) as http:
            transport = streamable_http_client(f"http://127.0.0.1:{server.port}/mcp", http_client=http)
            async with mcp.Client(transport) as client:
                told = [tool.description for tool in (await client.list_tools()).tools]
                calls = {"search": {"query": "kiln"}, "context": {"query": "kiln"}}
                for name, arguments in (calls | {"read": {"url": SITE + "staff/pay"}}).items():
                    told.append((await client.call_tool(name, arguments)).content[0].text)
                return "\n".join(told)

    return asyncio.run(converse())


@pytest.mark.parametrize(
    ("headers", "may_read"),
    [({}, False), ({"X-User": "a"}, False), ({"X-User": "a", "X-Groups": "hr"}, True), (OWNER, True)],
)
def test_over_http_the_tools_and_their_descriptions_are_the_readers(server, headers, may_read):
    told = all_that_is_told(server, headers)
    assert "Heat the kiln slowly." in told
    assert "author is one of" in told
    assert [word in told for word in ("Wages", "Treasurer", "earns", "3 pages")] == [may_read] * 4


@pytest.mark.parametrize(("origin", "status"), [(None, 200), ("own", 200), ("http://other.test", 403)])
def test_a_request_needs_no_session_and_no_other_origin_is_answered(server, origin, status):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    if origin:
        headers["Origin"] = f"http://127.0.0.1:{server.port}" if origin == "own" else origin
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/mcp", message, headers)
        assert connection.getresponse().status == status


def test_a_stranger_is_told_to_sign_in_where_nothing_is_public(tmp_path):
    index = indexed(tmp_path, {"kiln": "<title>Kiln</title><p>Heat it slowly."}, readers={".": ["signed-in"]})
    with served(index, [routes]) as running:
        assert all_that_is_told(running, {}).count("Sign in to search") == 3
