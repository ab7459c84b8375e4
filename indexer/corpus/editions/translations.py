"""Each page's language, and the translations that URLs show: `/de/faq`, `de.example.org`, `faq.de.html`."""

import locale
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from indexer.corpus.editions.url_slots import SlotMatch, SlotPatterns, page_name
from indexer.corpus.summary import PageTable
from tse_common.text.stems import DEFAULT_LANGUAGE

_CODES = frozenset(name[:2] for name in locale.locale_alias if name[2:3] == "_")
# Codes that a URL uses for something else as often: a department, a country, a word, or a kind of file.
_AMBIGUOUS = frozenset("am an as az be br ca cs hr id is it ml my no or pa pl ps sa sh so to ts uk".split())  # noqa: SIM905

_TAG = r"(?P<value>[a-zA-Z]{2}(?:[-_](?:[a-zA-Z]{2}|[Hh]an[st]|[Ll]atn|419))?)"
_SLOTS = SlotPatterns(
    rf"[/._=-]{_TAG}(?![^/.&])",  # The prefilter.
    rf"(?P<folder>(?<=[^/]/)){_TAG}(?:/|$)",
    rf"(?<=://){_TAG}\.(?=[^/]+\.)",
    rf"[._-]{_TAG}(?=\.[a-z]{{2,5}}$)(?<=[^/]{{4}})",
    rf"\.(?<=html\.){_TAG}$",
    rf"(?<=[?&])(?:hl|l|lng|\w*lang\w*|locale)={_TAG}(?:&|$)",
)


class Translations(NamedTuple):
    """Each list has an item for each page."""

    names: list[str]  # The URL less its language, which the page's translations share.
    url_languages: list[str]  # The language that the URL gives, or "".
    languages: list[str]  # The language of the text.


def find_translations(pages: PageTable) -> Translations:
    declared = [summary.language for summary in pages.summaries]
    found = Translations(list(map(page_name, pages.urls)), [""] * pages.size, declared.copy())
    slots = _SLOTS.find(found.names)
    names = set(found.names) if slots else set()
    for matches in slots.values():
        for tag, own in _languages_of(matches, names, declared).items():
            agreeing = Counter(declared[each.page] for each in own if _agree(declared[each.page], tag))
            language = agreeing.most_common(1)[0][0] if agreeing else tag
            for page, _, rest in own:
                if not found.url_languages[page]:
                    found.names[page] = rest
                    found.url_languages[page] = tag
                    # If no page declares the language, the site's template has one language built in.
                    found.languages[page] = (declared[page] if agreeing else "") or language
    # A page of no known language gets the commonest of its site.
    sited = list(zip(pages.hosts, found.languages, strict=True))
    usual = {host: language for (host, language), _ in reversed(Counter(sited).most_common()) if language}
    return found._replace(languages=[own or usual.get(host, DEFAULT_LANGUAGE) for host, own in sited])


def without_language(url: str) -> str:
    """The URL less all that may be a language's code."""
    return _SLOTS.remove(url, lambda value: value[:2].lower() in _CODES)


def _languages_of(
    matches: Sequence[SlotMatch], names: Collection[str], declared: Sequence[str]
) -> dict[str, list[SlotMatch]]:
    """Those values of a slot that are languages, as tags, each with its matches.

    A value is one if a page under it declares that language. Failing that it must be a language's code on
    a URL that also exists with another value or none. Then `en` must be a value too, or the code must be
    unambiguous and its pages declare nothing.
    """
    by_tag = defaultdict(list)
    for match in matches:
        by_tag[_tag(match.value)].append(match)
    sharing = Counter(each.rest for each in matches)
    translated = {_tag(each.value) for each in matches if sharing[each.rest] > 1 or each.rest in names}
    has_english = any(tag[:2] == "en" for tag in translated)

    def is_language(tag: str) -> bool:
        languages = {declared[each.page] for each in by_tag[tag]}
        if any(_agree(language, tag) for language in languages):
            return True
        is_plain = languages == {""} and tag not in _AMBIGUOUS
        return tag in translated and tag[:2] in _CODES and (has_english or is_plain)

    return {tag: own for tag, own in by_tag.items() if is_language(tag)}


def _tag(value: str) -> str:
    """`pt_br` as pt-BR, and `zh-hans` as zh-Hans."""
    language, subtag = value[:2].lower(), value[3:]
    return f"{language}-{subtag.upper() if len(subtag) == 2 else subtag.title()}" if subtag else language


def _agree(language: str, tag: str) -> bool:
    return language.partition("-")[0] == tag[:2]
