"""Turns a collection's documents into the records that OpenSearch is sent."""

import re
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from math import log2, prod
from typing import NamedTuple
from urllib.parse import unquote

from indexer.corpus.url_hints import origin_of
from indexer.read.collection import Collection
from indexer.read.indexable import Indexable
from tse_common.arrays import key_of
from tse_common.cluster.connection import Json
from tse_common.cluster.terms import STEM, chunk_of, encode, encode_labels
from tse_common.index.addresses import ABSENT
from tse_common.index.fields import SINGLE_FIELDS, filter_keys
from tse_common.index.format import DIRECTORY_STRIDE, Field
from tse_common.index.titles import short_title
from tse_common.text.stems import stemming_language
from tse_common.text.symbols import is_symbol
from tse_common.text.words import ACCENTED, text_key

LEAD_WORDS = 80
_PAGERANK_STEPS = 4  # For each doubling. Finer steps would send most pages again whenever a link changes.


class Record(NamedTuple):
    """One address. Its text is loaded only when it is sent."""

    key: str  # Changes with anything that is sent.
    entry: Indexable
    facts: Json

    def source(self) -> Json:
        """The whole record."""
        document = self.entry.load()
        language = stemming_language(document.language)
        spans = self.entry.spans(document)
        body = " ".join(spans[Field.BODY])
        analysed = {
            field.whoosh_name: encode_labels(texts, language)
            for field, texts in spans.items()
            if field != Field.BODY
        }
        opening = [document.title, *body.split(maxsplit=LEAD_WORDS)[:LEAD_WORDS]]
        short = short_title(document.display_title or document.title)
        values = [(name, value) for name, own in self.facts["fields"].items() for value in own]
        return {
            **self.facts,
            **analysed,
            "body": encode(body, language),
            "lead": encode(" ".join(opening), language),
            "words": _words(f"{document.title} {body}", language),
            "titles": [text_key(document.title), text_key(short)],
            "filters": [f"{name} {key}" for name, value in values for key in filter_keys(name, value)],
            "values": [f"{name} {value}" for name, value in values],
            "url_text": sorted({self.facts["url"].lower(), unquote(self.facts["url"]).lower()}),
            "key": self.key,
            "own_title": document.title,
            "display_title": document.display_title,
            "stemmer": language,
            "credits": self.entry.track and [self.entry.track.artist, self.entry.track.album],
            "sections": [list(section) for section in document.sections],
            "keywords": bool(document.keywords),
        }


def records_of(
    collection: Collection, feed: str, boosts: Mapping[str, float], version: str
) -> Iterator[Record]:
    """`version` is that of the code that reads and analyses pages."""
    columns, urls = collection.columns, collection.urls
    for address, document in enumerate(columns.documents.tolist()):
        if document == ABSENT:
            continue
        entry, url = collection.entries[document], urls[address]
        fields = {name: own for name, field in columns.fields.items() if (own := field.at(address))}
        facts = {
            "feed": feed,
            "url": url,
            "origin": origin_of(url),
            "page": collection.pages[address] % DIRECTORY_STRIDE,
            "document": str(key_of(entry.url)),
            "family": str(key_of(urls[columns.families[address]])),
            "fields": fields,
            "labels": {name: fields[name][0] for name in SINGLE_FIELDS if name in fields},
            "track_number": int(columns.track_numbers[address]),
            "date": int(columns.dates[address]) or None,
            "pagerank": _rounded(float(columns.pagerank[address])),
            "role": int(columns.roles[address]),
            "version_rank": int(columns.version_ranks[address]),
            "is_copy": address != document,
            "boost": prod(factor for pattern, factor in boosts.items() if re.search(pattern, url)),
        }
        key = blake2b(repr((version, entry.key(), facts)).encode(), digest_size=12).hexdigest()
        yield Record(key, entry, facts)


def _words(text: str, language: str) -> list[str]:
    chunks = (chunk_of(chunk, language) for chunk in set(text.split()))
    terms = {term for chunk in chunks for position in chunk.positions for term in position}
    return [term for term in terms if not term.startswith((STEM, ACCENTED)) and not is_symbol(term)]


def _rounded(pagerank: float) -> float:
    return round(float(2 ** (round(log2(pagerank) * _PAGERANK_STEPS) / _PAGERANK_STEPS)), 3)
