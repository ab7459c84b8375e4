"""The catalogue of a site that is given as documents, with no files and no index."""

from collections import defaultdict
from urllib.parse import urljoin

import numpy as np

from indexer.corpus.catalogue import Corpus, make_catalogue
from indexer.corpus.link_graph import LinkBatch
from indexer.corpus.redirects import Redirects
from indexer.corpus.summary import summarize
from indexer.extract.document import Document, Section
from tests.corpus import SITE
from tse_common.index.addresses import Role
from tse_common.pages import Facts, Page
from tse_common.urls import identity


def absolute(path):
    return urljoin(SITE, path)


def page(title, text="", *, sections=(), links=(), canonical="", alternates=(), **others):
    """`sections` are pairs of a heading and a text, and `links` pairs of a path and a text."""
    document = Document(
        title,
        (Section("", title, text), *(Section("", *each) for each in sections)),
        links=tuple((absolute(path), label) for path, label in links),
        canonical=canonical and absolute(canonical),
        alternates=tuple(map(absolute, alternates)),
        kind="html",
    )
    return document._replace(**others)


def link_batch(number, document):
    targets = [identity(url) for url, _ in document.links]
    places = np.arange(len(targets))
    return LinkBatch(
        targets, [text for _, text in document.links], np.full(len(targets), number), places, places
    )


class Site:
    def __init__(self, catalogue):
        self.catalogue = catalogue
        self.columns = catalogue.columns
        self.addresses = [listing.url.removeprefix(SITE) for listing in catalogue.listings]
        self.documents = self.addresses[: len(catalogue.link_texts)]

    def values(self, name):
        return self.columns.fields[name].values[1:]

    def label(self, name, url):
        return "".join(self.columns.fields[name].at(self.addresses.index(url)))

    def version_rank(self, url):
        return self.columns.version_ranks[self.addresses.index(url)]

    def families(self):
        """Those of more than one address."""
        found = defaultdict(set)
        for url, family in zip(self.addresses, self.columns.families.tolist(), strict=True):
            found[family].add(url)
        return [family for family in found.values() if len(family) > 1]

    def roles(self):
        """Of the documents that are not originals."""
        return {
            url: Role(role) for url, role in zip(self.documents, self.columns.roles, strict=False) if role
        }


def catalogue_of(pages, redirects=None, permanent=(), dates=None, modified=None, **others):
    """From {path or URL: Document}. `modified` has Last-Modified headers by path."""
    facts = defaultdict(Facts, {path: Facts(modified=header) for path, header in (modified or {}).items()})
    numbered = list(enumerate(pages.items(), 1))
    summaries = [
        summarize(Page(absolute(path), b"", facts[path], number=n), document)
        for n, (path, document) in numbered
    ]
    links = [link_batch(number, document) for number, (_, document) in numbered]
    return Site(
        make_catalogue(
            Corpus(summaries, [], links, Redirects(redirects or {}, permanent), dates or {}, [""], **others)
        )
    )
