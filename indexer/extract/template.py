"""Learns a site's template, which is all that it repeats from page to page, from a sample of its pages."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from hashlib import blake2b
from typing import NamedTuple, TypeVar

from tse_common.index.titles import TITLE_SEPARATOR

SAMPLE_PAGES = 64  # For each language of a site.
MAX_SAMPLE_PAGES = 256
TEMPLATE_PAGES = 3  # What fewer pages have is never template.
# Shares of the sampled pages.
COMMON = 0.25
USUAL = 0.5
UNIVERSAL = 0.75
_LONGEST_LABEL = 100  # Characters. Longer text must be USUAL, since lists quote the opening of an article.

_SEPARATORS = " -–—|｜·•»«›‹[]"

Item = TypeVar("Item", bound=Hashable)


class Widget(NamedTuple):
    """A small element inside the content."""

    selector: str
    text: str


class Candidate(NamedTuple):
    """What one page says of an element that may be a widget of the template."""

    target: str  # The URL that its first link or button leads to, if it has one.
    container: Widget | None  # The nearest candidate around it.
    recurs: bool = False  # The page has it more than once.


@dataclass(frozen=True)
class Evidence:
    """What one sampled page has that its site may repeat."""

    url: str  # The same for a page's versions and translations.
    language: str
    title: str
    runs: frozenset[str]  # Of text: between two tags, or a line.
    candidates: Mapping[Widget, Candidate] = field(default_factory=dict)
    day: str = ""
    markers: frozenset[str] = frozenset()  # The attributes by which it says where its content is.


@dataclass(frozen=True)
class Template:
    runs: frozenset[str] = frozenset()
    widgets: frozenset[Widget] = frozenset()
    titles: frozenset[str] = frozenset()  # Whole titles that many pages share.
    title_prefixes: frozenset[str] = frozenset()  # The site's name, with its separator.
    title_suffixes: frozenset[str] = frozenset()
    days: frozenset[str] = frozenset()  # Dates of a build, which nearly every page carries.
    languages: frozenset[str] = frozenset()  # Of the sampled pages, but for the rarest.
    markers: frozenset[str] = frozenset()  # Of any sampled page.

    @property
    def language(self) -> str:
        """The site's language, if it has only one."""
        return min(self.languages) if len(self.languages) == 1 else ""

    def digest(self) -> str:
        """Equal for equal templates, in every process."""
        return blake2b(repr([sorted(part) for part in astuple(self)]).encode(), digest_size=16).hexdigest()


def sample_size(sample: Iterable[Evidence | None]) -> int:
    """How many pages the sample should have, given those that it has so far."""
    languages = {page.language for page in sample if page and page.language}
    return min(SAMPLE_PAGES * max(len(languages), 1), MAX_SAMPLE_PAGES)


def learn_template(sample: Iterable[Evidence | None]) -> Template:
    """Each language has its own menus, so the pages of each are also compared among themselves."""
    pages = [page for page in sample if page]
    by_language = defaultdict(list)
    for page in pages:
        by_language[page.language].append(page)
    groups = [pages, *by_language.values()] if len(by_language) > 1 else [pages]
    templates = [vars(_learn(_distinct(group))) for group in groups]
    return Template(**{name: frozenset().union(*(each[name] for each in templates)) for name in templates[0]})


def _distinct(pages: Sequence[Evidence]) -> list[Evidence]:
    """One of each page. Its copies, versions and translations are no evidence of a template."""
    by_address = {page.url: page for page in pages}
    return list({(page.title, page.runs): page for page in by_address.values()}.values())


def _learn(pages: Sequence[Evidence]) -> Template:
    texts = list({page.runs for page in pages})
    labels = {run for run in _shared(texts, COMMON) if len(run) <= _LONGEST_LABEL}
    titles = [" ".join(page.title.split()) for page in pages]
    usual = _shared(texts, USUAL)
    prefixes = list(map(_prefixes, set(titles)))
    suffixes = list(map(_suffixes, set(titles)))
    # A site's name may be in only some of its titles, but then it is also printed on its pages.
    printed = {part for part in _shared(prefixes + suffixes, COMMON / 2) if part.strip(_SEPARATORS) in usual}
    return Template(
        runs=frozenset(labels | usual),
        widgets=frozenset(_widgets(list({page.runs: page for page in pages}.values()))),
        titles=frozenset(_shared([[title] for title in titles], COMMON)),
        title_prefixes=frozenset(_shared(prefixes, UNIVERSAL, least=2) | printed),
        title_suffixes=frozenset(_shared(suffixes, USUAL, least=2) | printed),
        languages=frozenset(_shared([[page.language] for page in pages], share=0) - {""}),
        days=frozenset(_shared([[page.day] for page in pages], UNIVERSAL) - {""}),
        markers=frozenset().union(*(page.markers for page in pages)),
    )


def _shared(pages: Sequence[Iterable[Item]], share: float, least: int = TEMPLATE_PAGES) -> set[Item]:
    """The items that this share of the pages have."""
    counts = Counter(item for page in pages for item in page)
    return {item for item, count in counts.items() if count >= max(least, share * len(pages))}


def _widgets(pages: Sequence[Evidence]) -> set[Widget]:
    """What nearly all pages have, and common controls that act on their own page, as "edit" does.

    A common link that leads to the same place from every page is a tag or a reference, and stays. So does
    text that recurs within a page, such as the label of a column.
    """
    offered = [page.candidates for page in pages]
    labels = {widget for page in offered for widget, each in page.items() if each.recurs and not each.target}
    widgets = _shared(offered, UNIVERSAL) - labels
    for widget in _shared(offered, COMMON):
        targets = [page[widget].target for page in offered if widget in page]
        if len(set(targets)) == len(targets):
            widgets.add(widget)
    # Each selector costs time on every page, so leave out those that go with their container.
    return {
        widget
        for widget in widgets
        if any(page[widget].container not in widgets for page in offered if widget in page)
    }


def _prefixes(title: str) -> list[str]:
    return [title[: cut.end()] for cut in TITLE_SEPARATOR.finditer(title) if cut[0].strip()]


def _suffixes(title: str) -> list[str]:
    return [title[cut.start() :] for cut in TITLE_SEPARATOR.finditer(title)]
