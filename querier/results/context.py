"""The best passages of several pages for a query, as Markdown within a budget of tokens."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from querier.query.stopwords import stopword_weights
from querier.ranking.bm25 import idf, saturated
from querier.results.answer import Hit
from querier.results.full_text import StoredPage, link_to
from tse_common.arrays import Array
from tse_common.index.sections import Section
from tse_common.markup import to_markdown
from tse_common.text.stems import stem
from tse_common.text.words import fold, is_unspaced, tokens, words

BYTES_PER_TOKEN = 3.5  # An estimate: prose in English takes about four, and code and URLs three.
PASSAGE_TOKENS = 220  # A passage ends past this size, but keeps the code that follows.
MAX_SECTIONS = 40  # Of all the pages, to cut into passages.
MIN_SHARE = 0.15  # Of the best passage's score, for another to be given.

# Score = (coverage × (BM25 + heading + trail) × (1 + bonuses) + chosen) × the page's relative score.
IN_HEADING = 1.0
IN_TRAIL = 0.3
CHOSEN = 0.25  # For the section that the hit opens at, and half for its further sections and the children.
OPENING = 0.25  # For the first passage of a section.
WITH_CODE = 0.2  # For a passage with a block of code.
# What is left of a passage's score for each better one from its section, and from its page.
SAME_SECTION = 0.8
SAME_PAGE = 0.93

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FENCE = re.compile(r"[ >]*(?:(?:[-*:]|\d+[.)]) +)*(`{3,})")
_LINK = re.compile(r"(?<![\\!])\[((?:[^\[\]\\]|\\.)*)\]\(<?\w+:(?:[^\s()\\]|\\.|\([^\s()]*\))*\)")
_TABLE_RULE = re.compile(r"[ >]*\|[-:| ]+\|")
_SENTENCE = re.compile(r".{1,600}(?:[.!?]\s+|[。！？]|$)|.{1,600}\s+|.{1,600}")


class Block(NamedTuple):
    """A run of Markdown that is never cut."""

    text: str
    is_code: bool = False


@dataclass(frozen=True, eq=False)
class _Source:
    """A section of a hit's page."""

    rank: int
    number: int  # Among the page's sections.
    section: Section
    url: str
    trail: tuple[str, ...]  # From the page's title down to the section's own heading.
    page_weight: float
    chosen: float

    @property
    def header(self) -> str:
        return f"## {' > '.join(self.trail)}\n{link_to(self.url, self.section.anchor)}"


class _Passage(NamedTuple):
    source: _Source
    number: int  # Within its section.
    blocks: Sequence[Block]


def estimate_tokens(text: str) -> int:
    return ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def best_passages(query: str, pages: Sequence[tuple[Hit, StoredPage]], max_tokens: int) -> str:
    """Each passage comes under its trail and URL. Pages are in the order of the hits."""
    sources = [
        source
        for rank, (hit, page) in enumerate(pages)
        for source in _sources(rank, hit, page, pages[0][0].score)
    ]
    if not sources:
        return ""
    scorer = _Scorer(query, [page.stemmer for _, page in pages], [each.section.span for each in sources])
    by_section = scorer.scores(sources, [source.section.text for source in sources])
    passages = [
        passage
        for number in np.argsort(-by_section, kind="stable")[:MAX_SECTIONS].tolist()
        for passage in _passages(sources[number], min(PASSAGE_TOKENS, max_tokens // 3))
    ]
    if not passages:
        return ""
    texts = [" ".join(block.text for block in passage.blocks) for passage in passages]
    bonuses = [
        OPENING * (not each.number) + WITH_CODE * any(block.is_code for block in each.blocks)
        for each in passages
    ]
    scores = scorer.scores([passage.source for passage in passages], texts, np.array(bonuses))
    return _joined(_fitting(_diversified(passages, scores), max_tokens))


def blocks_of(markdown: str) -> Iterator[Block]:
    """Cuts at blank lines and around fenced code."""
    lines: list[str] = []
    fence = ""
    for line in [*markdown.split("\n"), ""]:
        if fence:
            lines.append(line)
            if line.lstrip(" >").startswith(fence) and not line.strip(" >`"):
                yield Block("\n".join(lines), is_code=True)
                lines, fence = [], ""
            continue
        opening = _FENCE.match(line)
        fence = opening[1] if opening and "`" not in line[opening.end() :] else ""
        if lines and (fence or not line.strip(" >")):
            yield Block("\n".join(lines))
            lines = []
        if line.strip(" >"):
            lines.append(line)


class _Scorer:
    """Finds the query's stems as the starts of words, which is quick enough for whole pages."""

    def __init__(self, query: str, stemmers: Sequence[str], corpus: Sequence[str]) -> None:
        query_words = [word for token in tokens(query) for word in _query_terms(token)]
        stopwords = stopword_weights(query_words, stemmers)
        content = [word for word in query_words if fold(word) not in stopwords] or query_words
        roots = dict.fromkeys(_root(word, stemmers[0]) for word in content)
        # The look-behind comes last, so that the search can skip to the root's letters.
        self._patterns = [
            re.compile(root if is_unspaced(root) else rf"{re.escape(root)}(?<![^\W_].{{{len(root)}}})")
            for root in roots
        ]
        frequencies = (self._counts(corpus) > 0).sum(axis=1)
        values = np.array([idf(int(count), len(corpus)) for count in frequencies])
        self._values = values / (values.sum() or 1)

    def scores(self, sources: Sequence[_Source], texts: Sequence[str], bonuses: Array | float = 0) -> Array:
        headings = [source.section.heading for source in sources]
        in_heading = self._counts([f"{heading} {_HUMP.sub(' ', heading)}" for heading in headings]) > 0
        in_trail = self._counts([" ".join(source.trail) for source in sources]) > 0
        lengths = np.array([len(text) for text in texts]) / (PASSAGE_TOKENS * BYTES_PER_TOKEN)
        in_text = saturated(self._counts(texts), np.maximum(lengths, 0.5))
        coverage = self._values @ (in_heading | in_trail | (in_text > 0))
        by_words = coverage * (self._values @ (in_text + IN_HEADING * in_heading + IN_TRAIL * in_trail))
        own = by_words * (1 + bonuses) + np.array([source.chosen for source in sources]) * (1 + 4 * bonuses)
        return np.asarray(own * np.array([source.page_weight for source in sources]))

    def _counts(self, texts: Sequence[str]) -> Array:
        """[root, text]"""
        lowered = [text.lower() for text in texts]
        counts = [[len(pattern.findall(text)) for text in lowered] for pattern in self._patterns]
        return np.array(counts, float).reshape(len(self._patterns), len(texts))


def _query_terms(token: str) -> list[str]:
    if is_unspaced(token):
        return [token[start : start + 2] for start in range(max(len(token) - 1, 1))]
    return list(dict.fromkeys([token, *words(token)]))


def _root(word: str, language: str) -> str:
    """The letters that the word and its stem begin with."""
    lowered = word.lower()
    stemmed = fold(stem(lowered, language))
    shared = sum(fold(lowered[:length]) == stemmed[:length] for length in range(1, len(stemmed) + 1))
    return lowered[:shared] if shared > 2 else lowered


def _sources(rank: int, hit: Hit, page: StoredPage, best_score: float) -> Iterator[_Source]:
    title = hit.display_title or hit.title
    chosen = {hit.link, *(section.link for section in hit.sections)}
    with_text = (number for number, section in enumerate(page.sections) if section.text)
    top = next(with_text, None) if hit.link == hit.url else None
    above: list[tuple[Section, str]] = []  # The open sections, each with its link.
    for number, section in enumerate(page.sections):
        link = link_to(hit.url, section.anchor)
        if section.level:
            above = [*(each for each in above if each[0].level < section.level), (section, link)]
        headings = [each.heading for each, _ in above] if section.level else [section.heading]
        trail = (title, *filter(None, headings[headings[0] in title :]))
        is_near = link in chosen or any(own in chosen for _, own in above[1:])
        gain = CHOSEN if link == hit.link or number == top else CHOSEN / 2 * is_near
        if section.quotable and section.text:
            yield _Source(rank, number, section, hit.url, trail, _page_weight(rank, hit, best_score), gain)


def _page_weight(rank: int, hit: Hit, best_score: float) -> float:
    """A title or a pin can lift the first score far above the rest, so the rank sets a floor."""
    return max(hit.score / (best_score or 1), 1 / (rank + 2))


def _passages(source: _Source, size: int) -> Iterator[_Passage]:
    """Links keep only their text, since their URLs would take a third of the budget."""
    section = source.section
    markdown = to_markdown(section.heading, section.level, section.text, section.markup, source.url)
    groups: list[list[Block]] = [[]]
    for block in list(blocks_of(markdown))[bool(section.heading) :]:
        for piece in [block] if block.is_code else _pieces(_LINK.sub(r"\1", block.text), size):
            is_full = sum(estimate_tokens(each.text) for each in groups[-1]) >= size
            if is_full and not piece.is_code:
                introduction = (
                    [groups[-1].pop()] if groups[-1][1:] and groups[-1][-1].text.endswith(":") else []
                )
                groups.append(introduction)
            groups[-1].append(piece)
    return (_Passage(source, number, blocks) for number, blocks in enumerate(groups) if blocks)


def _pieces(text: str, size: int) -> Iterator[Block]:
    """Cuts long text between lines or sentences. Each piece of a table repeats its header."""
    lines = text.split("\n")
    header = "\n".join([*lines[:2], ""]) if lines[1:] and _TABLE_RULE.fullmatch(lines[1]) else ""
    if header:
        units = [line + "\n" for line in lines[2:]]
    else:
        units = [part for line in lines for part in (*_SENTENCE.findall(line), "\n")]
    piece = ""
    for unit in units:
        if piece.strip() and unit.strip() and estimate_tokens(piece + unit) > size:
            yield Block(header + piece.rstrip())
            piece = ""
        piece += unit
    yield Block((header + piece).rstrip())


def _diversified(passages: Sequence[_Passage], scores: Array) -> list[_Passage]:
    """The good passages, the best first, where each one lowers the rest of its section and its page."""
    sections: Counter[_Source] = Counter()
    pages: Counter[int] = Counter()
    lowered = {}
    for index in np.argsort(-scores, kind="stable").tolist():
        source = passages[index].source
        if scores[index] >= MIN_SHARE * scores.max():
            lowered[index] = (
                scores[index] * SAME_SECTION ** sections[source] * SAME_PAGE ** pages[source.rank]
            )
        sections[source] += 1
        pages[source.rank] += 1
    return [passages[index] for index in sorted(lowered, key=lambda index: -lowered[index])]


def _fitting(ranked: Sequence[_Passage], budget: int) -> list[_Passage]:
    """The best passages that fit, without any block that an earlier one has."""
    taken: list[_Passage] = []
    seen: set[str] = set()
    for passage in ranked:
        has_header = any(each.source is passage.source for each in taken)
        left = budget - estimate_tokens("\n\n[…]" + ("" if has_header else f"\n\n{passage.source.header}"))
        kept = []
        for block in passage.blocks:
            key = " ".join(block.text.split())
            if key in seen:
                continue
            if block.is_code and estimate_tokens(block.text) >= left and not taken:
                block = Block("[Code that is too long for this reply. Read the URL for it.]")
            left -= estimate_tokens("\n\n" + block.text)
            kept.append((key, block))
        if kept and left >= 0:
            budget = left
            seen.update(key for key, _ in kept)
            taken.append(passage._replace(blocks=[block for _, block in kept]))
    return taken


def _joined(passages: Sequence[_Passage]) -> str:
    parts = []
    last: _Passage | None = None
    for passage in sorted(passages, key=lambda each: (each.source.rank, each.source.number, each.number)):
        is_same = last is not None and last.source is passage.source
        if not is_same:
            parts.append(passage.source.header)
        if passage.number > (last.number + 1 if last and is_same else 0):
            parts.append("[…]")
        parts += [block.text for block in passage.blocks]
        last = passage
    return "\n\n".join(parts)
