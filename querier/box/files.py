"""The box's files, as a server sends them and as a bundle holds them."""

import json
import re
from collections.abc import Collection
from hashlib import blake2b
from pathlib import Path

import tse_common
from querier.box.compiler import compile_template
from querier.box.linker import link
from querier.box.rendering import RESULTS_TEMPLATE, TEMPLATES
from querier.messages import DEFAULT_LANGUAGE, Catalogue

_HERE = Path(__file__).resolve().parent
_COLORS = Path(tse_common.__file__).parent / "web/static/colors.css"
_RESULTS_STYLES = _HERE / "styles/results.css"


def bundle_files(messages: Path | None = None) -> dict[str, bytes]:
    """What a bundle holds beside its `search.js`. `messages` is the owner's file of changed messages."""
    catalogue = Catalogue(messages)
    page = TEMPLATES.get_template("bundle-page.html").render(t=catalogue.messages([]).text)
    return _scripts_and_messages({"embed.js": "bundle.js"}, catalogue) | {"index.html": page.encode()}


def server_files(catalogue: Catalogue, named_origins: Collection[str]) -> dict[str, bytes]:
    """The box for other sites, and the script and styles of the server's own page."""
    files = _scripts_and_messages({"embed.js": "server.js", "page.js": "page.js"}, catalogue, named_origins)
    return files | {"page.css": _minified(_RESULTS_STYLES, _HERE / "styles/page.css").encode()}


def _scripts_and_messages(
    entries: dict[str, str], catalogue: Catalogue, named_origins: Collection[str] = ()
) -> dict[str, bytes]:
    """A script for each entry module, and a file of messages for each language but the one in the scripts."""
    tables = {
        tag: {"direction": catalogue.messages([tag]).direction, "texts": texts}
        for tag, texts in catalogue.languages.items()
    }
    folder = f"messages/{blake2b(_json(tables).encode(), digest_size=4).hexdigest()}"
    constants = {
        "ENGLISH": _json(tables.pop(DEFAULT_LANGUAGE)),
        "LANGUAGES": _json(sorted(tables)),
        "MESSAGES_FOLDER": _json(folder),
        "NAMED_ORIGINS": _json(sorted(named_origins)),
        "STYLES": _json(_minified(_COLORS, _RESULTS_STYLES, _HERE / "styles/box.css")),
        "BOX_MARKUP": _json(re.sub(r"\n\s*", "", TEMPLATES.get_template("box.html").render())),
        "drawResults": compile_template(TEMPLATES, RESULTS_TEMPLATE),
    }
    source = 'import {} from "./template.js";\n'
    source += "".join(f"export const {name} = {value};\n" for name, value in constants.items())
    generated = {_HERE / "scripts/generated.js": source}
    # A script is read in its page's encoding unless its host names one, so it holds only ASCII.
    scripts = {
        name: re.sub(r"[^\0-\x7f]", _escape, link(_HERE / "scripts" / entry, generated))
        for name, entry in entries.items()
    }
    files = scripts | {f"{folder}/{tag}.json": _json(table) for tag, table in tables.items()}
    return {name: text.encode() for name, text in files.items()}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _escape(character: re.Match[str]) -> str:
    return json.dumps(character[0])[1:-1]


def _minified(*sheets: Path) -> str:
    styles = "".join(sheet.read_text("utf-8") for sheet in sheets)
    styles = re.sub(r"/\*.*?\*/", "", styles, flags=re.DOTALL)
    return re.sub(r"\s*([{};,])\s*|(:)\s+", r"\1\2", styles)
