"""What the browser needs to know of words without a stemmer or a dictionary: forms, compounds and spellings.

`browser/stems.js` and `browser/spelling.js` read it.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from querier.bundle.endings import affix_rules
from querier.bundle.pieces import Pieces, Varints, buckets, gaps, hashes, mixed, sorted_table
from querier.bundle.site import Site
from querier.query import morphology
from tse_common.arrays import Array, run_starts
from tse_common.text.dictionary import is_listed, listed_words
from tse_common.text.stems import stem_keys
from tse_common.text.symbols import is_symbol
from tse_common.text.words import ACCENTED, fold, is_unspaced

UNLISTED_BITS = 4  # Left off the hash of a listed word. One typo in some thousand then passes for a word.

_PIECE_BYTES = 12_000
_MAX_PIECES = 500
_LONGEST_COMPOUND = 40


class Words:
    def __init__(self, site: Site, used: Array, documents: Array) -> None:
        """`used` is the mask of the terms with postings, and `documents` is how many have each."""
        self._site = site
        self._languages = site.view.languages
        self._documents = documents
        self._spellings = list(site.vocabulary)
        for term in np.unique(site.index.tables.spelled["term"]).tolist():
            self._spellings[term] = site.view.spelling(term)
        self._used = np.flatnonzero(used).tolist()

        tables = site.index.tables
        accesses, terms = np.divmod(tables.stem_terms, max(len(used), 1))
        kept = used[terms] & np.isin(accesses, list(site.view.audience))
        self._keys, self._terms = tables.stem_keys[kept], terms[kept]
        members = [site.vocabulary[term] for term in self._terms.tolist()]
        edges = [*run_starts(self._keys).tolist(), len(members)]
        # By the key of a stem: its forms, and the compounds that have it as a part. Spaces separate them.
        self._forms = {
            key: members[start] if stop - start == 1 else " ".join(dict.fromkeys(members[start:stop]))
            for key, (start, stop) in zip(self._keys[edges[:-1]].tolist(), pairwise(edges), strict=True)
        }
        self._compounds = self._find_compounds()

    def notes(self) -> list[list[Any]]:
        """For each term: the groups that it shares a stem with, and its spelling, if it has those."""
        vocabulary = self._site.vocabulary
        notes: list[list[Any]] = [[]] * len(vocabulary)
        for term, own in self._own_keys():
            groups = [
                [language, self._forms.get(key, ""), *filter(None, [self._compounds.get(key)])]
                for language, key in own
                if self._forms.get(key, vocabulary[term]) != vocabulary[term] or key in self._compounds
            ]
            if self._spellings[term] != vocabulary[term]:
                notes[term] = [groups, self._spellings[term]]
            elif groups:
                notes[term] = [groups]
        return notes

    def write_unknown(self, pieces: Pieces) -> str:
        """Writes all that only a word which the site lacks needs, and gives the name of its directory."""
        lists = (mixed(hashes(listed_words(language))) for language in {*self._languages, "en"})
        listed = np.sort(np.concatenate(list(lists))) >> UNLISTED_BITS
        listed = listed[run_starts(listed)]
        edges = buckets(listed << UNLISTED_BITS, 2 * len(listed))
        return pieces.add(
            {
                "affixes": list(map(affix_rules, self._languages)),
                "stems": self._write_stems(pieces),
                "listed": "".join(pieces.add(0, steps) for steps in _steps(listed, edges)),
                "spellings": sorted_table(pieces, self._spelling_rows(listed), _PIECE_BYTES, _MAX_PIECES),
            }
        )

    def _own_keys(self) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """Each term with the keys of its stems and their languages. The index also has keys for its parts."""
        counts = np.bincount(self._terms, minlength=len(self._spellings)).tolist()
        only_keys = dict(zip(self._terms.tolist(), self._keys.tolist(), strict=True))
        for term in self._used:
            if len(self._languages) == 1 and counts[term] == 1:
                yield term, [(0, only_keys[term])]
            else:
                numbered = enumerate(self._languages if counts[term] else ())
                spelling = self._spellings[term]
                yield term, [(n, key) for n, name in numbered for key in sorted(stem_keys(spelling, name))]

    def _write_stems(self, pieces: Pieces) -> str:
        """By the first 32 bits of a stem's key: its forms, and after a tab its compounds."""
        rows = {key >> 32 & 0xFFFFFFFF: forms for key, forms in self._forms.items()}
        for key, compounds in self._compounds.items():
            rows[key >> 32 & 0xFFFFFFFF] = f"{self._forms.get(key, '')}\t{compounds}"
        keys = sorted(rows)
        edges = buckets(np.array(keys, np.uint32), 8 * len(keys))
        return "".join(
            pieces.add([rows[key] for key in keys[start:stop]], steps)
            for (start, stop), steps in zip(pairwise(edges), _steps(np.array(keys), edges), strict=True)
        )

    def _spelling_rows(self, listed: Array) -> dict[str, str]:
        """The words by their first letter and length, and again by their last two letters and length.

        Each word is followed by twice its number of documents, plus one if it is listed. That number is
        rounded, so that an edit seldom changes it.
        """
        vocabulary = self._site.vocabulary
        terms = [term for term in np.flatnonzero(self._documents).tolist() if _may_be_meant(vocabulary[term])]
        spellings = [self._spellings[term] for term in terms]
        dropped = np.maximum(np.log2(self._documents[terms]).astype(int) - 2, 0)
        weights = 2 * (self._documents[terms] >> dropped << dropped)
        keys = mixed(hashes(spellings)) >> UNLISTED_BITS
        weights += listed.take(listed.searchsorted(keys), mode="clip") == keys
        rows = defaultdict(list)
        for term, spelling, weight in zip(terms, spellings, weights.tolist(), strict=True):
            word, item = vocabulary[term], f"{spelling} {weight}"
            rows[f"<{word[0]}{chr(32 + len(word))}"].append(item)
            rows[f">{word[-2:]}{chr(32 + len(word))}"].append(item)
        return {key: " ".join(items) for key, items in rows.items()}

    def _find_compounds(self) -> dict[int, str]:
        """By the key of a part's stem, the commonest compounds that have it."""
        found: dict[int, dict[str, None]] = defaultdict(dict)
        for language in set(self._languages) & set(morphology.COMPOUNDING):
            terms = np.argsort(-self._documents, kind="stable")[: np.count_nonzero(self._documents)].tolist()
            on_site = {self._site.vocabulary[term] for term in terms}
            known = on_site | {self._spellings[term] for term in terms} | set(listed_words(language))
            is_rest = cache(
                partial(morphology.is_rest, language=language, on_site=partial(_has_folded, on_site))
            )
            keys_of = cache(partial(stem_keys, language=language))
            for word in (self._spellings[term] for term in terms):
                # On a site in several languages, the English "transport" is no compound of "port".
                if len(self._languages) > 1 and (
                    is_listed(word, "en") or keys_of(word).isdisjoint(self._forms)
                ):
                    continue
                for before, part, after in _divisions(word, known):
                    if all(map(is_rest, filter(None, (before, after)))):
                        for key in keys_of(part) | keys_of(part.removesuffix("s")):
                            found[key][word] = None
        return {key: " ".join([*words][: morphology.MAX_COMPOUNDS]) for key, words in found.items()}


def _has_folded(words: set[str], word: str) -> bool:
    return fold(word) in words


def _divisions(word: str, known: set[str]) -> Iterator[tuple[str, str, str]]:
    """Each known word inside a longer one, with the letters before and after it."""
    least, size = morphology.SHORTEST_PART, len(word)
    if 2 * least <= size <= _LONGEST_COMPOUND and word.isalpha():
        for start in (0, *range(least, size - least + 1)):
            for end in (*range(start + least, size - least + 1), *([size] if start else ())):
                part = word[start:end]
                is_known = part in known or part.removesuffix("s") in known
                if is_known and not (start and fold(part) in morphology.SUFFIXES):
                    yield word[:start], part, word[end:]


def _may_be_meant(term: str) -> bool:
    if term.isascii() and term[0].isalnum():  # As most are.
        return len(term) > 1
    return len(term) > 1 and not (term.startswith(ACCENTED) or is_symbol(term) or is_unspaced(term))


def _steps(keys: Array, edges: list[int]) -> Iterator[bytes]:
    """Each bucket's sorted keys, as the steps between them."""
    restarts = np.zeros(len(keys) + 1, bool)
    restarts[edges] = True
    numbers = Varints(gaps(keys, restarts[:-1]))
    return (numbers.run(start, stop) for start, stop in pairwise(edges))
