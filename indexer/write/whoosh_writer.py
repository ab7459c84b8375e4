"""Writes a Whoosh segment, with its posting blocks made in bulk.

Whoosh's own writers keep the stored fields, the lengths and the table of contents.
This module writes what `W3FieldWriter` in `whoosh/codec/whoosh3.py` would, with one block for each term.
It relies on Whoosh 2.7.4's internals, which no longer change.

Whoosh's query parser cuts a query into words, so its table of terms lists only those. The block of any other
term, such as a whole identifier, has no head, and only our own tables say where it is.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import analysis, fields
from whoosh.codec.whoosh3 import WHOOSH3_HEADER_MAGIC, W3Codec, W3Segment
from whoosh.filedb.filestore import FileStorage
from whoosh.index import TOC
from whoosh.util.numeric import length_to_byte

from indexer.write.inversion import Postings
from indexer.write.term_table import TermTable
from tse_common.arrays import Array, bounds
from tse_common.index.blocks import NARROW, NEXT_TUPLE, POSITIONS_HEAD, POSITIONS_TAIL, WIDE, Width
from tse_common.index.format import BLOCK, DELETED, WHOOSH_NAME, Field, Generation, SegmentInfo
from tse_common.text.words import ACCENTED, LETTER, UNSPACED, folded_characters

ENCODED_AT_ONCE = 2**16  # Positions. Encoding one takes about a hundred bytes of memory.

_STORED_ONLY = (
    "url",
    "doc",
    "fragments",
    "display_title",
    "kind",
    "date",
    "language",
    "quotable",
    "details",
    "keywords",
)
_NOT_A_WORD = re.compile(rf"[-_.:'$@\\{ACCENTED}]")
_BLOCK_TAIL = b"tt."
_TERM_INFO = np.dtype(
    [
        ("inlined", "u1"), ("weight", ">f4"), ("documents", ">u4"), ("shortest", "u1"), ("longest", "u1"),
        ("heaviest", ">f4"), ("first", ">u4"), ("last", ">u4"), ("offset", ">i8"), ("size", ">i4"),
    ]
)  # fmt: skip


def schema() -> fields.Schema:
    """Stock classes only, as it is pickled. The analyzer lets stock Whoosh's query parser find our terms."""
    word = rf"[{UNSPACED}]|(?:(?![{UNSPACED}_]){LETTER})+(?:\+\+)?"
    analyzer = (
        analysis.RegexTokenizer(word)
        | analysis.LowercaseFilter()
        | analysis.CharsetFilter(folded_characters())
    )
    stored = (Field.TITLE, Field.ARTIST, Field.ALBUM)
    text = {
        field.whoosh_name: fields.TEXT(analyzer, stored=field in stored, multitoken_query="phrase")
        for field in Field
    }
    return fields.Schema(**dict.fromkeys(_STORED_ONLY, fields.STORED), **text)


def write_contents(generation: Generation, segments: Sequence[SegmentInfo], from_whoosh: Array) -> None:
    """Writes Whoosh's table of contents, which also says what is deleted."""
    listed = []
    firsts = bounds([segment.documents for segment in segments]).tolist()
    for segment, first in zip(segments, firsts, strict=False):
        deleted = set(np.flatnonzero(from_whoosh[first : first + segment.documents] == DELETED).tolist())
        listed.append(_whoosh_segment(segment.name, segment.documents, deleted or None))
        listed[-1]._fieldlengths = segment.field_lengths
    TOC(schema(), listed, generation.number).write(FileStorage(str(generation.folder)), WHOOSH_NAME)


def _whoosh_segment(name: str, documents: int = 0, deleted: set[int] | None = None) -> W3Segment:
    return W3Segment(W3Codec(), WHOOSH_NAME, documents, name.removeprefix(f"{WHOOSH_NAME}_"), deleted)


class SegmentWriter:
    def __init__(self, folder: Path, name: str, vocabulary: Sequence[str], longest: int) -> None:
        """`longest` is the most words that a document has in one field."""
        self.wide = longest > np.iinfo(NARROW.number["value"]).max
        self._storage = FileStorage(str(folder))
        self._segment = _whoosh_segment(name)
        self._terms = TermTable(self._segment.create_file(self._storage, W3Codec.TERMS_EXT))
        self._postings = self._segment.create_file(self._storage, W3Codec.POSTS_EXT)
        self._vocabulary = vocabulary
        self._is_word = np.fromiter((not _NOT_A_WORD.search(term) for term in vocabulary), bool)
        self._lengths: dict[str, list[int]] = {}

    def add_field(self, field: Field, postings: Postings) -> Array:
        """Returns a BLOCK for each term. Whoosh needs the fields in order of name."""
        if not len(postings.terms):
            return np.zeros(0, BLOCK)
        self._lengths[field.whoosh_name] = postings.lengths.tolist()
        width = WIDE if self.wide else NARROW
        length_bytes = np.array(list(map(length_to_byte, postings.lengths.tolist())), np.uint8)
        offsets = []
        for part in postings.parts(ENCODED_AT_ONCE):
            is_word = self._is_word[part.terms]
            head_sizes = _block_head(width).itemsize * is_word
            info = _term_info(part, length_bytes, head_sizes, width)
            blocks = _blocks(part, info, head_sizes, width)
            info["offset"] += self._postings.tell()
            self._postings.write(blocks)
            words = [self._vocabulary[term] for term in part.terms[is_word].tolist()]
            self._terms.add_field(field.whoosh_name, words, info[is_word])
            offsets.append(info["offset"] + head_sizes)

        located = np.zeros(len(postings.terms), BLOCK)
        located["field"] = field
        located["offset"] = np.concatenate(offsets)
        located["written"] = np.diff(postings.term_bounds)
        return located

    def finish(self, stored: Sequence[Mapping[str, object]]) -> dict[str, int]:
        """Writes each document's stored fields, and returns the total length of each field."""
        self._terms.close()
        self._postings.close()
        writer = W3Codec().per_document_writer(self._storage, self._segment)
        writer._get_column("_stored")._child._compress = _deflated
        for number, values in enumerate(stored):
            writer.start_doc(number)
            for name, value in values.items():
                writer.add_field(name, None, value, 0)
            for name, lengths in self._lengths.items():
                writer.add_field(name, None, None, lengths[number])
            writer.finish_doc()
        writer.close()
        return dict(self._segment._fieldlengths)


def _deflated(data: bytes, level: int) -> bytes:
    """As `zlib.compress`, with small tables. To clear the usual ones takes longer than a short text does."""
    compressor = zlib.compressobj(level, wbits=12, memLevel=4)
    return compressor.compress(data) + compressor.flush()


def _block_head(width: Width) -> np.dtype[Any]:
    """The block's negated size, which marks a term's last block, and a pickle of its statistics."""
    return np.dtype(
        [("magic", "S4"), ("size", ">i4"), ("mark", "S1"), ("statistics", width.number, 6), ("end", "S4")]
    )


def _term_info(postings: Postings, length_bytes: Array, head_sizes: Array, width: Width) -> Array:
    """Each term's statistics, and the offset and size of its block."""
    starts = postings.term_bounds[:-1]
    lengths = length_bytes[postings.documents]
    occurrences = np.add.reduceat(postings.counts, starts)
    documents = np.diff(postings.term_bounds)
    sizes = (
        head_sizes + 2 * len(NEXT_TUPLE) + len(_BLOCK_TAIL)
        + documents * (2 * width.number.itemsize + POSITIONS_HEAD.itemsize + len(POSITIONS_TAIL))
        + occurrences * width.number.itemsize
    )  # fmt: skip
    info = np.zeros(len(starts), _TERM_INFO)
    info["weight"] = occurrences
    info["documents"] = documents
    info["shortest"] = np.minimum.reduceat(lengths, starts)
    info["longest"] = np.maximum.reduceat(lengths, starts)
    info["heaviest"] = np.maximum.reduceat(postings.counts, starts)
    info["first"] = postings.documents[starts]
    info["last"] = postings.documents[postings.term_bounds[1:] - 1]
    info["offset"] = bounds(sizes)[:-1]
    info["size"] = sizes
    return info


def _blocks(postings: Postings, info: Array, head_sizes: Array, width: Width) -> bytes:
    """The blocks of all terms, end to end."""
    heads = np.zeros(len(info), _block_head(width))
    heads["magic"] = WHOOSH3_HEADER_MAGIC
    heads["mark"] = b"("
    heads["end"] = b"t.(("
    heads["size"] = heads.dtype.fields["mark"][1] - info["size"]
    compression = np.zeros(len(info))
    statistics = (
        info["documents"],
        info["last"],
        info["heaviest"],
        compression,
        info["shortest"],
        info["longest"],
    )
    heads["statistics"] = _numbers(np.stack(statistics, axis=1), width)

    documents = np.diff(postings.term_bounds)
    number_bytes = documents * width.number.itemsize
    positions, position_bounds = _positions(postings, width)
    separators = np.full(len(info), NEXT_TUPLE)
    return _interleaved(
        (heads[head_sizes > 0], head_sizes),
        (_numbers(_gaps(postings.documents, postings.term_bounds[:-1]), width), number_bytes),
        (separators, len(NEXT_TUPLE)),
        (_numbers(postings.counts, width), number_bytes),
        (separators, len(NEXT_TUPLE)),
        (positions, np.diff(position_bounds[postings.term_bounds])),
        (np.full(len(info), _BLOCK_TAIL), len(_BLOCK_TAIL)),
    ).tobytes()


def _positions(postings: Postings, width: Width) -> tuple[Array, Array]:
    """Each posting's positions as Whoosh's value, a count and a pickled list, and where each value starts."""
    frame = POSITIONS_HEAD.itemsize + len(POSITIONS_TAIL)
    sizes = frame + postings.counts * width.number.itemsize
    heads = np.zeros(len(sizes), POSITIONS_HEAD)
    heads["opcode"] = b"B"
    heads["count"] = postings.counts
    heads["mark"] = b"("
    heads["size"] = sizes - POSITIONS_HEAD.fields["count"][1]  # type: ignore[index]
    numbers = _numbers(_gaps(postings.positions, bounds(postings.counts)[:-1]), width)

    tails = np.full(len(sizes), POSITIONS_TAIL)
    values = _interleaved((heads, heads.itemsize), (numbers, sizes - frame), (tails, tails.itemsize))
    return values, bounds(sizes)


def _interleaved(*columns: tuple[Array, Array | int]) -> Array:
    """Rows of bytes, end to end. Each column gives its bytes, and how many of them each row takes."""
    sizes = np.stack(np.broadcast_arrays(*(size for _, size in columns)), axis=1)
    column_of_byte = np.repeat(np.tile(np.arange(len(columns), dtype=np.uint8), len(sizes)), sizes.ravel())
    joined = np.empty(len(column_of_byte), np.uint8)
    for number, (content, _) in enumerate(columns):
        joined[column_of_byte == number] = content.view(np.uint8)
    return joined


def _gaps(values: Array, starts: Array) -> Array:
    """Each value less the one before it, but for the first of each run."""
    gaps = np.diff(values, prepend=values[:1])
    gaps[starts] = values[starts]
    return gaps


def _numbers(values: Array, width: Width) -> Array:
    numbers = np.empty(values.shape, width.number)
    numbers["opcode"] = width.opcode
    numbers["value"] = values
    return numbers
