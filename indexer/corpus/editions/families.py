"""Joins the versions and translations of each page into a family."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from indexer.corpus.editions.translations import find_translations, without_language
from indexer.corpus.editions.versions import find_versions, without_version
from indexer.corpus.summary import PageTable
from tse_common.arrays import Array, Numbering


def without_edition(url: str) -> str:
    """What a URL would share with its page's versions and translations, judged by the URL alone."""
    return without_version(without_language(url))


class Editions:
    """An *edition* is a site in one version and language. Each list and array has an item for each page."""

    def __init__(self, pages: PageTable, canonicals: Mapping[int, int]) -> None:
        self._pages = pages
        self._canonicals = canonicals
        translations = find_translations(pages)
        names, self.versions, self.version_ranks = find_versions(pages, translations, canonicals)
        self._by_name = Numbering().of(names)

        self.languages = translations.languages
        tags = list(zip(translations.url_languages, self.languages, strict=True))
        editions = zip(self.versions, tags, strict=True)
        self.codes = Numbering().of(f"{version} {in_url or own}" for version, (in_url, own) in editions)
        self.untranslated = np.array([in_url[:2] not in ("", own[:2]) for in_url, own in tags], bool)

        # The main language has the most pages. Of two with as many, it is the one that URLs leave out.
        counts = Counter(self.languages)
        unmarked = {own for in_url, own in tags if not in_url}
        self.language_order = sorted(
            counts, key=lambda tag: (-counts[tag], tag not in unmarked, tag[:2] != "en", tag)
        )
        self.language_ranks = np.array(list(map(self.language_order.index, self.languages)), np.int32)

    def families(self, originals: Array) -> Array:
        """For each page, a number that its copies, versions and translations share.

        Pages whose URLs differ only in their edition are a family. Links and copies merge two families
        (union-find), unless one edition would then have two texts, which is the sign of a wrong link.
        """
        by_name = self._by_name
        order = by_name.argsort(kind="stable")
        starts = by_name[order].searchsorted(np.arange(self._pages.size + 1))
        parents = np.arange(self._pages.size)
        texts: dict[int, dict[int, int]] = {}  # [family][edition] -> the page that has its text

        def root(family: int) -> int:
            while parents[family] != family:
                parents[family] = parents[parents[family]]
                family = int(parents[family])
            if family not in texts:
                members = order[starts[family] : starts[family + 1]]
                texts[family] = dict(
                    zip(self.codes[members].tolist(), originals[members].tolist(), strict=True)
                )
            return family

        for pairs in self._related(originals):
            for one, other in by_name[pairs[by_name[pairs[:, 0]] != by_name[pairs[:, 1]]]].tolist():
                smaller, larger = sorted((root(one), root(other)), key=lambda family: len(texts[family]))
                known = texts[larger]
                if smaller != larger and all(
                    known.get(code, text) == text for code, text in texts[smaller].items()
                ):
                    parents[smaller] = larger
                    known |= texts.pop(smaller)
        while (parents != parents[parents]).any():
            parents = parents[parents]
        return np.asarray(parents[by_name])

    def _related(self, originals: Array) -> Iterator[Array]:
        """Pairs of pages that may be one page, with the surest kind first."""
        pages = self._pages
        packed = [summary.alternates for summary in pages.summaries]
        named = np.frombuffer(b"".join(packed), "<i8")
        sources = np.arange(pages.size).repeat([len(each) // named.itemsize for each in packed])
        keys = pages.traits["url_key"]
        by_key = keys.argsort()
        targets = by_key.take(keys[by_key].searchsorted(named), mode="clip")
        alternates = np.stack([sources, targets], axis=1)[keys[targets] == named]
        is_mutual = np.isin(alternates @ (1, pages.size), alternates @ (pages.size, 1))
        yield alternates[is_mutual]
        yield np.stack([np.arange(pages.size), originals], axis=1)
        yield alternates[~is_mutual]
        # An old version may name the current one as canonical, though the page has been renamed since.
        canonicals = np.array(list(self._canonicals.items()), np.int64).reshape(-1, 2)
        yield canonicals[self.version_ranks[canonicals[:, 0]] != self.version_ranks[canonicals[:, 1]]]
