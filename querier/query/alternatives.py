"""Other ways in which a site may write a query's words: joined, split, or as the owner's synonyms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from querier.query.parser import Or, Text
from querier.query.query_words import Alternative, Word
from querier.query.stopwords import stopwords_of
from querier.query.vocabulary import SiteWord, Vocabulary
from querier.storage.terms import within_edits
from tse_common.text.stems import stem_keys
from tse_common.text.words import fold, is_unspaced, tokens, words

SYNONYM = 0.9
RESPACED = 0.9  # "payslip" for "pay slip", and the other way round.

SHORTEST_BEGUN_SYNONYM = 4  # Letters of an unfinished word.

SHORTEST_HALF = 2
SPLIT_LENGTHS = range(5, 31)
MAX_DOCUMENTS_TO_SPLIT = 20  # A word that is on more is the site's own spelling.
MAX_WORDS_TO_RESPACE = 16  # In a longer query one word matters too little for the cost.


def add_spacings(query_words: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    """Lets a word match as two, and two neighbours as one, where the site writes them so."""
    found = list(query_words)
    if len(query_words) > MAX_WORDS_TO_RESPACE:
        return found
    for number, word in enumerate(query_words):
        if _may_be_respaced(word) and not word.stopword:
            for text in _respaced(word.text, vocabulary):
                _attach(found, [number], Alternative(text, RESPACED, "spacing"))
    for number, (left, right) in enumerate(pairwise(query_words)):
        if _can_join(left, right):
            joined = Text((left.label + right.label,), right.text.field, prefix=right.text.prefix)
            if vocabulary.count(joined):
                _attach(found, [number, number + 1], Alternative(joined, RESPACED, "spacing"))
    return found


def _attach(query_words: list[Word], numbers: Sequence[int], alternative: Alternative) -> None:
    for number in numbers:
        query_words[number] = query_words[number].with_alternative(
            alternative._replace(shared=len(numbers) > 1)
        )


def _splits(token: str, vocabulary: Vocabulary) -> list[Text]:
    """The phrases of two words that the site has in place of this one."""
    if not token.isalnum() or len(token) not in SPLIT_LENGTHS or is_unspaced(token):
        return []
    halves = [(token[:cut], token[cut:]) for cut in range(SHORTEST_HALF, len(token) - SHORTEST_HALF + 1)]
    phrases = [
        Text((first, second), quoted=True)
        for first, rest in halves
        if vocabulary.has(first)
        for second in _with_plural(rest)
        if vocabulary.has(second)
    ]
    return [phrase for phrase in phrases if vocabulary.count(phrase)]


def _with_plural(word: str) -> list[str]:
    """The word, and it with or without a final "s". A phrase finds no other forms by itself."""
    other = word[:-1] if word.endswith("s") else word + "s"
    return [word, other] if min(len(word), len(other)) > SHORTEST_HALF else [word]


def _respaced(text: Text, vocabulary: Vocabulary) -> list[Text]:
    token = text.tokens[0]
    if text.prefix or text.field:
        return []
    if "-" in token.strip("-"):
        joined = Text(("".join(words(token)),))
        return [joined] if vocabulary.count(joined) else []
    return _splits(token, vocabulary) if vocabulary.count(text) <= MAX_DOCUMENTS_TO_SPLIT else []


def _may_be_respaced(word: Word) -> bool:
    return not word.text.quoted and not is_unspaced(word.label)


def _can_join(left: Word, right: Word) -> bool:
    """Whether two neighbours may be one word, as "back up" may. "a part" and "in to" are not joined."""
    if (
        not (_may_be_respaced(left) and _may_be_respaced(right))
        or left.text.prefix
        or left.text.field != right.text.field
    ):
        return False
    are_stopwords = [word.stopword or fold(word.label) in stopwords_of("en") for word in (left, right)]
    if all(are_stopwords) or any(word.stopword and len(word.label) == 1 for word in (left, right)):
        return False
    return left.label.isalpha() and right.label.isalnum()


class Synonyms:
    """The owner's groups of words and phrases. A query's word may be any form of a listed one."""

    def __init__(self, groups: Sequence[Sequence[str]], languages: Sequence[str]) -> None:
        self._languages = languages
        # By each key of a phrase's first word: the keys of all its words, and the group's other phrases.
        self._entries: dict[object, list[tuple[list[set[object]], list[Text]]]] = defaultdict(list)
        self._all_keys: set[object] = set()
        self._groups: dict[str, Or] = {}  # By each word of the phrases, in lower case.
        for group in groups:
            phrases = [_as_text(phrase) for phrase in group]
            self._groups |= {token.lower(): Or(tuple(phrases)) for text in phrases for token in text.tokens}
            for text in phrases:
                keys = [self._keys(word) for token in text.tokens for word in words(token)]
                self._all_keys.update(*keys)
                for key in keys[0]:
                    self._entries[key].append((keys, [other for other in phrases if other != text]))

    def __contains__(self, word: str) -> bool:
        """Whether the word, in some form, is in one of the phrases."""
        return not self._all_keys.isdisjoint(self._keys(word)) if self._all_keys else False

    def similar(self, word: str, edits: int, unfinished: bool, vocabulary: Vocabulary) -> list[SiteWord]:
        """As `Vocabulary.similar`, among the words of the groups."""
        listed = list(self._groups)
        close = within_edits(word, list(map(fold, listed)), edits, unfinished)
        return self._on_site((listed[index] for index in close), vocabulary)

    def starting_with(self, start: str, vocabulary: Vocabulary) -> list[str]:
        """The words of the groups that complete `start`."""
        begun = (own for own in self._groups if fold(own).startswith(fold(start)))
        return [word.spelling for word in self._on_site(begun, vocabulary)]

    def expand(self, query_words: Sequence[Word]) -> list[Word]:
        """Gives the words that make a phrase of a group the other phrases as alternatives."""
        found = list(query_words)
        keys = {
            word.position + offset: self._keys(each)
            for word in query_words
            if self._entries and not word.text.quoted
            for offset, each in enumerate(words(word.label))
        }
        if keys and query_words[-1].text.prefix and len(query_words[-1].label) >= SHORTEST_BEGUN_SYNONYM:
            begun = (own for own in self._groups if fold(own).startswith(fold(query_words[-1].label)))
            keys[max(keys)].update(*map(self._keys, begun))
        for start, first_keys in keys.items():
            for wanted, others in (entry for key in first_keys for entry in self._entries.get(key, ())):
                if all(each & keys.get(start + offset, set()) for offset, each in enumerate(wanted)):
                    numbers = _within(query_words, range(start, start + len(wanted)))
                    for text in others:
                        _attach(found, numbers, Alternative(text, SYNONYM, "synonym"))
        return found

    def _on_site(self, listed: Iterable[str], vocabulary: Vocabulary) -> list[SiteWord]:
        """The words whose group some page has."""
        counted = (SiteWord(word, vocabulary.count(self._groups[word])) for word in listed)
        return [word for word in counted if word.documents]

    def _keys(self, word: str) -> set[object]:
        """Two words that share a key are the same word, or forms of one."""
        return {fold(word), *(key for language in self._languages for key in stem_keys(word, language))}


def _as_text(phrase: str) -> Text:
    found = tuple(tokens(phrase))
    return Text(found, quoted=len(found) > 1)


def _within(query_words: Sequence[Word], positions: range) -> list[int]:
    """The indexes of the words that lie wholly at these positions."""
    return [
        number
        for number, word in enumerate(query_words)
        if word.position in positions and word.position + word.width <= positions.stop
    ]
