"""What an index on OpenSearch holds: a *record* for each address, and a `Feed` for each page directory.

A record never changes. A build adds the new ones under its number, and they become visible together when
it rewrites its feed, which also hides the records that they replace.
"""

from dataclasses import dataclass, field
from typing import Any

from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import ClusterError, Connection, Json
from tse_common.cluster.terms import BESIDE
from tse_common.errors import TseError
from tse_common.index.fields import SINGLE_FIELDS
from tse_common.readers import PUBLIC, Access
from tse_common.text.words import RULES_VERSION

FORMAT_VERSION = 2
MAX_FEEDS = 200
MAX_RESULTS = 10_000  # How far hits can be paged.
TEXT_FIELDS = ("title", "body", "lead", "headings", "names", "links", "artist", "album")
_KEYWORD = {"type": "keyword", "ignore_above": 8000}  # Lucene refuses a much longer term.

DEFINITION: Json = {
    "settings": {
        "max_result_window": MAX_RESULTS,
        "similarity": {"default": {"type": "BM25", "b": 0.5}},
        "analysis": {
            "tokenizer": {"positions": {"type": "simple_pattern_split", "pattern": " "}},
            "filter": {
                "terms": {
                    "type": "pattern_capture",
                    "patterns": [f"([^{BESIDE}]+)"],
                    "preserve_original": False,
                }
            },
            "analyzer": {"default": {"tokenizer": "positions", "filter": ["terms"]}},
        },
    },
    "mappings": {
        "_meta": {"tse_format": FORMAT_VERSION, "word_rules": RULES_VERSION},  # Older releases check these.
        "dynamic": False,  # Other fields are stored, and not searched.
        "_source": {"excludes": [*TEXT_FIELDS, "words", "filters", "values", "url_text", "titles"]},
        "properties": {
            **{name: {"type": "text"} for name in TEXT_FIELDS},
            "labels": {"properties": dict.fromkeys(SINGLE_FIELDS, _KEYWORD)},
            **dict.fromkeys(("name", "feed", "key", "url", "origin", "document", "family"), _KEYWORD),
            "words": _KEYWORD,  # The different words of the title and text, for spelling and completion.
            "filters": _KEYWORD,  # Each filter that accepts it, as in "lang pt".
            "values": _KEYWORD,  # Each value of each field, as in "tag Postgres".
            "url_text": _KEYWORD,
            "titles": _KEYWORD,
            "build": {"type": "long"},
            "date": {"type": "integer"},
            "pagerank": {"type": "float"},
            "role": {"type": "byte"},
            "version_rank": {"type": "integer"},
            "track_number": {"type": "integer"},
            "is_copy": {"type": "boolean"},
            "boost": {"type": "float"},  # The owner's factor.
        },
    },
}


@dataclass(frozen=True)
class Feed:
    """The live build of one page directory."""

    name: str  # The name that its records have as their `feed`.
    build: int = 0
    replaced: list[str] = field(default_factory=list)  # Records that are hidden, and yet to be deleted.
    documents: int = 0
    has_twins: bool = False  # Whether some records are copies, versions or translations of others.
    languages: list[str] = field(default_factory=list)  # Of its stemmers.
    recipe: dict[str, Any] = field(default_factory=dict)
    pruned_at: float = 0
    checked_at: float = 0
    # A feed of format 1 has none of the rest.
    format: int = 1
    word_rules: int = 2
    access: Access = PUBLIC  # Of all its records. A reader must have that of every feed.
    fields: list[str] = field(default_factory=lambda: list(SINGLE_FIELDS))
    selection: dict[str, Any] = field(default_factory=dict)
    # The other feeds of the same build, each with the path of its page directory from this one's.
    siblings: dict[str, str] = field(default_factory=dict)


def read_feeds(connection: Connection) -> list[Feed]:
    """It needs only the right to search. Raises TseError if the index is not one that this TSE can use."""
    by_name = {"name": {"unmapped_type": "keyword"}}
    body = {"query": {"exists": {"field": "name"}}, "size": MAX_FEEDS, "sort": [by_name]}
    try:
        sources = [hit["_source"] for hit in connection.search(body)["hits"]["hits"]]
        for source in sources:
            check_versions(connection.index, source.get("format", 1), source.get("word_rules", 2))
        return [
            Feed(**source | {"access": tuple(map(tuple, source.get("access", ())))}) for source in sources
        ]
    except (AttributeError, LookupError, TypeError):
        raise foreign_index(connection.index) from None


def check_versions(index: ClusterIndex, format_version: int, word_rules: int) -> None:
    if format_version > FORMAT_VERSION or word_rules > RULES_VERSION:
        raise TseError(f"{index} was built by a newer TSE. Upgrade TSE to use it.")


def foreign_index(index: ClusterIndex) -> ClusterError:
    return ClusterError(f"{index} is not a TSE index, and is left as it is. Name another.")
