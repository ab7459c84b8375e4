"""The pages of a bundle: their text in pieces, and the columns that the root holds for all of them."""

from collections import defaultdict
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from querier.bundle.pieces import Pieces, cut, mixed, sorted_table
from querier.bundle.site import Site
from querier.ranking.adjusting import Curated
from querier.ranking.ordering import starting_points
from querier.results.full_text import link_to
from querier.results.hits import quotable_sections, shown_title
from querier.results.snippets import HEADING_WORDS
from tse_common.arrays import Array, ranges
from tse_common.index.format import Field
from tse_common.index.titles import short_title
from tse_common.text.words import text_key

PAGERANK_STEPS = 100  # PageRank r is kept as a whole number: r / (r + 1), times this.
EXACT_LENGTHS = 16  # Of a longer text, the length is kept as its binary logarithm,
LENGTH_STEPS = 4  # times this.

_CODE_STEP = 10  # The percentage of code is rounded to this.
_TEXT_BYTES = 8_000
_MAX_TEXT_PIECES = 8_000
_TITLE_BYTES = 4_000
_MAX_TITLE_PIECES = 200
_EXAMPLES = 8
_SHOWN = ("title", "display_title", "artist", "album")
_ORDERED_FIELDS = ("lang", "version")  # Their codes say which is the main or the current one.
_HOST_FIELDS = ("site", "source")


class Pages:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._view = site.view
        self._curated = Curated(site.view)
        self._stored = list(map(site.view.stored, site.documents.tolist()))
        self._numbers = np.zeros(len(site.view.addresses.documents), np.int64)  # By the index's address.
        self._numbers[site.addresses] = np.arange(len(site.addresses))
        self._document_numbers = np.zeros(site.index.size, np.int64)
        self._document_numbers[site.documents] = np.arange(len(site.documents))
        self._quotable = [
            quotable_sections(site.view.places.sections(document), stored)
            for document, stored in zip(site.documents.tolist(), self._stored, strict=True)
        ]

    def write(self, pieces: Pieces) -> tuple[dict[str, Any], dict[str, Array]]:
        """Gives what the root says of the pages, and its columns of numbers."""
        names, text_columns = self._write_texts(pieces)
        fields, field_columns = self._fields()
        boosts, boost_codes = np.unique(self._curated.boosts[self._site.addresses], return_inverse=True)
        head = {
            "isRelative": bool(self._site.base),
            "texts": names,
            "titles": sorted_table(pieces, self._titles(), _TITLE_BYTES, _MAX_TITLE_PIECES),
            "urls": pieces.add([self._site.urls[address] for address in self._site.addresses.tolist()]),
            "examples": pieces.add(self._examples()),
            "fields": fields,
            "boosts": boosts.tolist(),
            "pins": self._pins(),
        }
        columns = self._document_columns() | self._address_columns() | field_columns | text_columns
        return head, columns | {"boosts": boost_codes}

    def _write_texts(self, pieces: Pieces) -> tuple[str, dict[str, Array]]:
        """A piece holds a run of sections, in order of id. It is cut between pages where it can be."""
        site, places = self._site, self._view.places
        by_id = site.ids.argsort()
        # A row is a section that may be quoted, or a page that has none.
        counts = np.array([len(self._quotable[number]) for number in by_id.tolist()], np.int64)
        documents = by_id.repeat(np.maximum(counts, 1))
        sections = ranges(np.zeros(len(counts), np.int64), np.maximum(counts, 1))
        spans = site.span_range(Field.BODY)[0][documents] + sections
        words = places.span_lengths(spans * (counts > 0).repeat(np.maximum(counts, 1)))
        ids = site.ids[documents]
        priorities = (sections > 0).astype(np.int64) << 32 | mixed(mixed(ids * 4096 + sections) >> 7)
        edges = cut(6 * words + 40, priorities, _TEXT_BYTES, _MAX_TEXT_PIECES)
        rows = list(zip(documents.tolist(), sections.tolist(), strict=True))
        names = []
        for start, stop in pairwise(edges):
            parts = groupby(rows[start:stop], lambda row: row[0])
            head = {int(site.ids[number]): self._part(number, [at for _, at in own]) for number, own in parts}
            names.append(pieces.add(head))
        firsts = edges[:-1]
        return "".join(names), {"partIds": np.diff(ids[firsts], prepend=0), "partSections": sections[firsts]}

    def _part(self, number: int, sections: list[int]) -> dict[str, Any]:
        """Some sections of a page, with all else that a hit in them shows."""
        addresses, places = self._view.addresses, self._view.places
        document = int(self._site.documents[number])
        stored, spans = self._stored[number], self._quotable[number]
        related = self._site.addresses[number : number + 1]
        if addresses.has_families or addresses.has_copies:
            families = map(addresses.family_of, addresses.of_documents(np.array([document])).tolist())
            related = self._site.addresses[np.unique(self._numbers[np.concatenate(list(families))])]
        own = spans[sections[0] : sections[-1] + 1]
        above = {}
        for span in own if sections[0] else ():
            while (span := places.parents.item(span)) >= 0 and span - spans.start not in above:
                if span < own.start:
                    heading = places.of_heading(span)[:HEADING_WORDS]
                    above[span - spans.start] = self._view.text.exact(document, heading)
        anchors = (link_to("", anchor)[1:] for anchor in stored["fragments"][sections[0] :])
        return {
            "page": {name: stored[name] for name in _SHOWN if stored.get(name, "") or name == "title"}
            | {"urls": [self._site.urls[address] for address in related.tolist()]},
            "first": sections[0],
            "above": above,
            "sections": [
                [anchor, self._view.text.exact(document, places.of_span(span))]
                for span, anchor in zip(own, anchors, strict=False)
            ],
        }

    def _titles(self) -> dict[str, str]:
        """By a title's key, the ids of its pages. An id is negative where that is only its short title."""
        rows = defaultdict(list)
        for page_id, stored in zip(self._site.ids.tolist(), self._stored, strict=True):
            whole = text_key(stored["title"])
            short = text_key(short_title(shown_title(stored)))
            for key, signed in {short: -page_id, whole: page_id}.items():
                rows[key].append(signed)
        return {key: " ".join(map(str, sorted(ids))) for key, ids in rows.items() if key}

    def _examples(self) -> list[list[str]]:
        """For each code of `lang`, some titles to start from."""
        addresses, found = self._view.addresses, []
        for language in addresses.columns.fields["lang"].values:
            documents = starting_points(addresses, [language] if language else [], len(addresses.all))
            numbers = self._document_numbers[documents]
            numbers = numbers[np.lexsort((numbers, -self._pageranks()[numbers]))][:_EXAMPLES]
            stored = (self._stored[number] for number in numbers.tolist())
            titles = map(shown_title, stored)
            found.append(list(dict.fromkeys(filter(None, titles))))
        return found

    def _pageranks(self) -> Array:
        ranks = self._view.pagerank[self._site.documents]
        return np.asarray(np.round(PAGERANK_STEPS * ranks / (ranks + 1)))

    def _document_columns(self) -> dict[str, Array]:
        site, places = self._site, self._view.places
        firsts, counts = site.span_range(Field.BODY)
        sections = ranges(firsts, counts)
        stemmers = map(self._view.stemmer, site.documents.tolist())
        lengths = places.span_lengths(sections) - places.heading_lengths(sections)
        logarithms = np.round(LENGTH_STEPS * np.log2(np.maximum(lengths, 1)))
        return {
            "ids": site.ids,
            "stemmers": np.array(list(map(self._view.languages.index, stemmers))),
            "pageranks": self._pageranks(),
            "titleLengths": places.lengths[Field.TITLE, site.documents],
            "linkLengths": places.lengths[Field.LINKS, site.documents],
            "sectionCounts": counts,
            "unquotable": counts - list(map(len, self._quotable)),
            "textLengths": np.where(lengths < EXACT_LENGTHS, lengths, logarithms),
            "headingLengths": places.heading_lengths(sections),
            "levels": places.levels[sections],
            "code": np.round(places.code[sections] / _CODE_STEP) * _CODE_STEP,
        }

    def _address_columns(self) -> dict[str, Array]:
        own, addresses = self._site.addresses, self._view.addresses
        columns = addresses.columns
        _, firsts, families = np.unique(columns.families[own], return_index=True, return_inverse=True)
        pages = np.arange(1, len(own) + 1) if self._site.base else addresses.pages[own]
        steps = np.diff(pages, prepend=0)
        return {
            "originals": self._document_numbers[addresses.documents[own[len(self._site.documents) :]]],
            "familySteps": np.arange(len(own)) - firsts[families],  # Back to the first of its family.
            "pageSteps": steps << 1 ^ steps >> 63,  # The lowest bit is the sign.
            "dates": columns.dates[own],
            "versionRanks": columns.version_ranks[own],
            "roles": columns.roles[own],
            "tracks": columns.track_numbers[own],
        }

    def _fields(self) -> tuple[list[tuple[str, list[str | None]]], dict[str, Array]]:
        """Each field's values by code, and for each address how many it has and their codes."""
        addresses, own = self._view.addresses, self._site.addresses
        fields, columns = [], {}
        for name in addresses.field_names:
            indexes, codes = addresses.entries(name, own)
            values = addresses.columns.fields[name].values
            used = range(len(values)) if name in _ORDERED_FIELDS else codes.tolist()
            kept = list(dict.fromkeys([0, *used]))
            renumbered = np.zeros(len(values), np.int64)
            renumbered[kept] = np.arange(len(kept))
            is_unknown = self._site.base and name in _HOST_FIELDS
            fields.append((name, [None if code and is_unknown else values[code] for code in kept]))
            columns[f"{name} counts"] = np.bincount(indexes, minlength=len(own))
            columns[f"{name} codes"] = renumbered[codes]
        return fields, columns

    def _pins(self) -> dict[str, list[tuple[int, str, int]]]:
        """By a query's key: each address, the anchor that its pin names, and that section or -1."""
        pins = defaultdict(list)
        for key, links in self._curated.pins_by_key.items():
            for address, fragment in self._curated.resolve(links).items():
                number = self._document_numbers[self._view.addresses.documents[address]]
                anchors = self._stored[number]["fragments"][: len(self._quotable[number])]
                section = anchors.index(fragment) if fragment and fragment in anchors else -1
                pins[key].append((int(self._numbers[address]), link_to("", fragment)[1:], section))
        return pins
