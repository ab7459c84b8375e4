"""One document, with all that is indexed of it."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from indexer.corpus.url_hints import file_stem
from indexer.extract.document import Document
from indexer.read.cached import CachedDocument
from tse_common.arrays import key_of
from tse_common.index.format import DIRECTORY_STRIDE, Field
from tse_common.index.sections import Section
from tse_common.kinds.audio import Track


class Indexable(NamedTuple):
    """A page, or a track that a page describes."""

    page: int  # Among the pages of all directories.
    url: str
    title: str
    size: int  # Roughly the bytes of its text and its link texts.
    link_texts: Sequence[str]
    keywords: Sequence[str]  # Its source's name, the paths of its files, and its copies' field values.
    content: CachedDocument | Track

    @property
    def track(self) -> Track | None:
        return self.content if isinstance(self.content, Track) else None

    @property
    def file_number(self) -> int:
        return self.page % DIRECTORY_STRIDE

    def key(self) -> int:
        """Changes when the document must be indexed again: with its text, address or link texts."""
        content = self.content.digest if isinstance(self.content, CachedDocument) else self.content
        own = (self.file_number, self.url, self.title, self.keywords, content)
        return key_of("\n".join([repr(own), *self.link_texts]))

    def load(self) -> Document:
        """Its `keywords`, if any, are also its last section, which a query finds and no snippet shows."""
        if isinstance(self.content, CachedDocument):
            document = self.content.load()
        else:
            credits = " · ".join(filter(None, (self.content.artist, self.content.album)))
            document = Document(self.title, (Section("", "", credits),), kind="audio")
        keywords = (*document.keywords, *chain.from_iterable(document.fields.values()), *self.keywords)
        if document.title != self.title:
            keywords += (document.title,)
            document = document._replace(title=self.title, display_title="")
        if not keywords:
            return document
        section = Section("", "", "\n".join(dict.fromkeys(keywords)), quotable=False)
        return document._replace(keywords=keywords, sections=(*document.sections, section))

    def spans(self, document: Document) -> dict[Field, Sequence[str]]:
        """The texts to index in each field, given what `load` returned."""
        spans: dict[Field, Sequence[str]] = {
            Field.TITLE: [document.title],
            Field.BODY: [section.span for section in document.sections],
            Field.HEADINGS: [section.heading for section in document.sections],
            Field.NAMES: [*document.names, file_stem(self.url)],
            Field.LINKS: self.link_texts,
        }
        if self.track:
            spans |= {Field.ARTIST: [self.track.artist], Field.ALBUM: [self.track.album]}
        return spans
