"""Writes some documents as a segment, and caches what the index's tables need to know of it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer import cache
from indexer.extract.document import Document
from indexer.extract.languages import release_detector
from indexer.pool import release_memory
from indexer.read.indexable import Indexable
from indexer.write.inversion import Inverter
from indexer.write.whoosh_writer import SegmentWriter
from tse_common.arrays import Array, bounds, key_of
from tse_common.index.files import checksum, compress, dump_plain
from tse_common.index.format import DETAILS_SUFFIX, SECTION, TEXT_SUFFIX, Field
from tse_common.index.titles import short_title
from tse_common.markup import code_share
from tse_common.text.stems import stemming_language
from tse_common.text.words import WORD_START, text_key

BLOCK_WORDS = 512  # The text is compressed in small blocks, so that a snippet costs the same anywhere in it.
DOCUMENT_OVERHEAD = 600  # What an empty document counts for in a segment, in bytes.


class Inventory(NamedTuple):
    """What a segment holds. Its documents and terms are numbered within the segment."""

    wide: bool  # Whether its postings have WIDE numbers.
    field_lengths: dict[str, int]  # As Whoosh's table of contents has them.
    languages: list[str]  # [document] -> its stemmer
    title_keys: Array  # [document]
    strings: Array  # Lines: the terms, and then the other *forms*, which are the spellings to stem.
    blocks: Array  # BLOCK
    block_terms: Array  # [block]
    block_documents: Array  # The documents of each block, end to end, as `to_gaps` gives them.
    form_sizes: Array  # [string] -> how many documents have it as a form
    form_documents: Array  # Those documents, like `block_documents`.
    span_counts: Array  # [field, document]
    span_lengths: Array  # [span], field after field
    sections: Array  # SECTION
    text_words: Array  # [block of text] -> its words
    text_sizes: Array  # [block of text] -> its bytes

    @classmethod
    def load(cls, inventories: Path, name: str) -> "Inventory":
        """Raises DamagedCacheError."""
        return cls(*cache.load(inventories / name))


def load_keys(inventories: Path, name: str) -> tuple[Array, Array]:
    """The key and the weight of each document. Raises DamagedCacheError, also for the segment's Inventory."""
    keys, weights, crc = cache.load(inventories / f"{name}.keys")
    if crc != checksum(inventories / name):
        raise cache.DamagedCacheError(inventories / name)
    return keys, weights


def weight(entry: Indexable) -> int:
    return entry.size + DOCUMENT_OVERHEAD


def to_gaps(documents: Array) -> Array:
    """Differences between document numbers, which compress well. They wrap around at 16 bits."""
    return np.diff(documents.astype(np.uint16), prepend=np.uint16(0))


def from_gaps(gaps: Array) -> Array:
    return gaps.cumsum(dtype=np.uint16)


def write_segment(folder: Path, name: str, entries: Sequence[Indexable], inventories: Path) -> str:
    """Writes the segment's files into `folder` and its Inventory into `inventories`, and gives its name."""
    release_detector()  # If reading loaded it, it would add a third to the peak of memory.
    documents = [entry.load() for entry in entries]
    languages = [stemming_language(document.language) for document in documents]
    title_keys = np.array(list(map(_title_keys, documents)), np.int64)
    inverter = Inverter(list(map(Indexable.spans, entries, documents)))
    text = bytearray()
    details = compress(_details(documents, inverter.marked_spans(), text))
    (folder / (name + DETAILS_SUFFIX)).write_bytes(b"".join(details))
    stored = list(map(_stored, entries, documents, pairwise(bounds(list(map(len, details))).tolist())))
    sections = np.array(
        [
            (min(each.level, 255), code_share(each.text, each.markup))
            for document in documents
            for each in document.sections
        ],
        SECTION,
    )
    del documents, details
    text_words, text_sizes = _write_text(folder / (name + TEXT_SUFFIX), text)
    del text

    form_sizes, form_documents = inverter.form_documents()
    own_folder = folder / f"segment-{name}"  # Whoosh's writers share a temporary folder within this one.
    own_folder.mkdir()
    writer = SegmentWriter(own_folder, name, inverter.vocabulary, inverter.longest)
    blocks = []
    block_terms = []
    block_documents = []
    for field in sorted(Field, key=lambda field: field.whoosh_name):
        postings = inverter.postings(field)
        blocks.append(writer.add_field(field, postings))
        block_terms.append(postings.terms.astype(np.int32))
        block_documents.append(postings.documents.astype(np.uint16))
    field_lengths = writer.finish(stored)
    for path in own_folder.glob(f"{name}.*"):
        path.rename(folder / path.name)

    inventory = Inventory(
        wide=writer.wide,
        field_lengths=field_lengths,
        languages=languages,
        title_keys=title_keys,
        strings=inverter.strings,
        blocks=np.concatenate(blocks),
        block_terms=np.concatenate(block_terms),
        block_documents=to_gaps(np.concatenate(block_documents)),
        form_sizes=form_sizes.astype(np.int32),
        form_documents=to_gaps(form_documents),
        span_counts=inverter.span_counts,
        span_lengths=inverter.span_lengths,
        sections=sections,
        text_words=text_words,
        text_sizes=text_sizes,
    )
    cache.save(inventories / name, inventory)
    keys = np.array([entry.key() for entry in entries], np.int64)
    weights = np.array(list(map(weight, entries)))
    cache.save(inventories / f"{name}.keys", [keys, weights, checksum(inventories / name)])
    del inverter, postings, inventory, writer
    release_memory()
    return name


def title_key(title: str) -> int:
    return key_of(text_key(title))


def _title_keys(document: Document) -> tuple[int, int]:
    """The keys of the whole title and of the short one."""
    whole, short = title_key(document.title), short_title(document.display_title or document.title)
    return whole, whole if short == document.title else title_key(short)


def _details(
    documents: Sequence[Document], marked_spans: Iterator[bytes], text: bytearray
) -> Iterator[bytes]:
    """Gives what each document's sections have beyond their marked text, and adds that text to `text`."""
    for document in documents:
        details = []
        for section, marked in zip(document.sections, marked_spans, strict=False):
            kept = marked.translate(None, WORD_START.encode()).decode()
            details.append(section.details(None if kept == section.span else kept))
            text += marked
        yield dump_plain(details)


def _stored(entry: Indexable, document: Document, details: tuple[int, int]) -> dict[str, object]:
    """`details` are the start and the end of the document's frame in the file of details."""
    stored = {
        "url": entry.url,
        "title": document.title,
        "doc": entry.file_number,
        "fragments": [section.anchor for section in document.sections],
        "display_title": document.display_title,
        "kind": document.kind,
        "date": document.date,
        "language": document.language,
        "quotable": sum(section.quotable for section in document.sections),
        "details": details,
    }
    if document.keywords:
        stored["keywords"] = True
    if entry.track:
        stored |= {"artist": entry.track.artist, "album": entry.track.album}
    return stored


def _write_text(path: Path, text: bytearray) -> tuple[Array, Array]:
    """Returns how many words and how many bytes each block has."""
    word_starts = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(WORD_START))
    cuts = [*word_starts[::BLOCK_WORDS].tolist(), len(text)]
    blocks = compress(text[start:end] for start, end in pairwise(cuts))
    path.write_bytes(b"".join(blocks))
    words = np.diff(np.arange(0, len(word_starts), BLOCK_WORDS), append=len(word_starts))
    return words, np.array(list(map(len, blocks)), np.int64)
