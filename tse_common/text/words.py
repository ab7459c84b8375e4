"""Text to terms. The indexer and the querier must cut text alike, so a change here changes RULES_VERSION.

A *token* is a word, an identifier such as `Widget.doSomething`, or a run of a script without spaces.
Each of its *words* takes one position. Its *terms* are those words, and whatever else may be typed to
find it: the whole identifier, its names and their parts, each at the position where it starts.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import add

from tse_common.text.korean import is_particle
from tse_common.text.parts import with_parts
from tse_common.text.symbols import is_symbol, may_have_symbols, symbols, symbols_beside_words

RULES_VERSION = 2
MAX_TERM_LENGTH = 100  # A longer word is found by its first characters.
WORD_START = "\x1f"  # Stands before each word of stored text. It is white space, so no token holds it.
ACCENTED = "\x01"  # Starts a term that keeps its accents. It is a control code, so nobody can type it.

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: each character is a word, and each pair a term too.
UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u064b-\u065f\u0670"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0df3"  # Those of India's scripts, which \w leaves out.
LETTER = rf"[\w{_ACCENTS}{_VOWEL_SIGNS}]"

_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_TOKEN = re.compile(
    rf"""(
        (?: (?<![\w.)\]-]) (?: --? | [.$@\\] ) )?       # --flag, .profile, $HOME
        {LETTER}+ (?: (?: :: | [-.'’] ) {LETTER}+ )*    # std::vector, 3.11, l'école
        (?: (?<=[A-Za-z]) \+\+ | (?<=\b[A-Za-z]) \#(?!\w) )?
    )""",
    re.VERBOSE,
)
_IN_WORD = r"[^-_.:'’$@\\]"  # Within a token.
_WORD = re.compile(f"{_IN_WORD}+")
_BEFORE_WORD = re.compile(f"(?<!{_IN_WORD})(?={_IN_WORD})")
# Matches any chunk and the space after it. The groups are for one token among punctuation without symbols:
# a word that has no parts, or else a name in ASCII.
_CHUNK = re.compile(
    r"""(?: [("'\[]*+
            (?: ([A-Za-z][a-z]*+ | [A-Z]++ | [0-9]++) | ([A-Za-z0-9]++ (?: [-._] [A-Za-z0-9]++ )*+) )
            [()"'\],;]*+ [.:]?+ [)"'\],;]*+
        | [^ ]*+ ) [ ]""",
    re.VERBOSE,
)
_JOINER = re.compile(r"[-.:'’$@\\]+")
_INNER_OPERATORS = ("::", "++")  # These are part of a token.
_HYPHENS = str.maketrans("\u2010\u2011", "--")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_ALPHABETIC = re.compile("[\x00-\u052f\u1e00-\u1fff]+")  # Latin, Greek and Cyrillic.
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
_OTHER_WIDTH = re.compile("[＃＋．０-９Ａ-Ｚ＿ａ-ｚ\uff66-\uff9f]+")
_ACCENT = re.compile(f"[{_ACCENTS}\u0640]")
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "’": "'"}
)
# Letters that Arabic and Persian keyboards, or writers, use for one another.
_LIKE_LETTERS = str.maketrans({"ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ٱ": "ا", "ʼ": "'"})

Analysis = tuple[str, int, Sequence[int], Sequence[str]]


def fold(term: str) -> str:
    """A term as the index holds it: without case, accents or compatibility forms, and with ASCII digits."""
    if term.isascii():
        return term[:MAX_TERM_LENGTH].lower()
    if term.startswith(ACCENTED) or is_symbol(term):
        return term[:MAX_TERM_LENGTH]
    return _fold_letters(term[: 4 * MAX_TERM_LENGTH])[:MAX_TERM_LENGTH] or term[0]


def _fold_letters(text: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    folded = unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
    if folded.isascii():
        return folded
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), folded.translate(_LIKE_LETTERS))


@cache
def folded_characters() -> dict[int, str]:
    """`fold` as a table of single characters, for the analyzer that stock Whoosh applies to a query."""
    letters = re.findall(LETTER, "".join(map(chr, [*range(0xC0, 0x2000), *range(0xFB00, 0xFB07)])))
    folded = _fold_letters("\n".join(letters)).split("\n")
    return {ord(old): new for old, new in zip(letters, folded, strict=True) if new != old.lower()}


def accented_term(word: str) -> str | None:
    """The second term of a word with accents, which keeps them. It lets `bàn` rank above `bán`."""
    if word.isascii() or not _ALPHABETIC.fullmatch(word):
        return None
    spelling = unicodedata.normalize("NFC", word.casefold())
    return None if spelling == fold(word) else ACCENTED + spelling


def visible(text: str) -> str:
    """The text without soft hyphens, control codes and the like, which neither show nor split a word."""
    return text if text.isprintable() else _UNSEEN.sub("", text)


def split(text: str) -> list[str]:
    """The text as a reader sees it, cut into gaps and tokens by turns. It starts and ends with a gap."""
    text = visible(text)
    if text.isascii():
        return _TOKEN.split(text)
    text = _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    pieces = []
    for number, run in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFC", text))):
        pieces += [run] if number % 2 else _TOKEN.split(run)
    return pieces


def tokens(text: str) -> list[str]:
    """The tokens that hold a word."""
    return [token for token in split(text)[1::2] if _WORD.search(token)]


def typed_tokens(text: str) -> list[str]:
    """The tokens to search for, of an item of a query that is not a phrase.

    Operators count if the item has no words, and emoji always do. A Korean particle after a word of
    another script, as in `API를`, is dropped.
    """
    found = tokens(text)
    if not found:
        return symbols(text)
    emoji = [symbol for symbol in symbols(text) if not symbol.isascii()]
    return [found[0], *(token for token in found[1:] if not is_particle(token)), *emoji]


def is_unspaced(token: str) -> bool:
    return not token.isascii() and bool(_UNSPACED_RUN.match(token))


def words(token: str) -> list[str]:
    """The words of a token. A symbol, which only a query has as a token, stands for itself."""
    if not token[-1:].isalnum() and is_symbol(token):
        return [token]
    return list(token) if is_unspaced(token) else _WORD.findall(token)


def terms(token: str) -> list[tuple[int, str]]:
    """A token's words and compounds, unfolded, each with its distance from the first word."""
    own = words(token)
    return [*enumerate(own), *zip(*_compounds(token, own), strict=True)]


def first_word(text: str) -> tuple[int, int]:
    """Where the first word of a text starts and ends."""
    word = next((words(token)[0] for token in tokens(text)), "")
    start = max(text.find(word), 0)
    return start, start + len(word)


def text_key(text: str) -> str:
    """A text's folded words: equal for two texts that a user would call the same."""
    return " ".join(fold(word) for token in tokens(text) for word in words(token))


def analyse(chunk: str) -> Analysis:
    """Cuts a piece of text without spaces for the index.

    Returns it with WORD_START before each word, its number of words, its terms' positions, and its terms,
    which are not yet folded. A symbol has the position of the word before it: -1 if the chunk has no word.
    """
    pieces = split(chunk if chunk.isascii() else chunk.translate(_HYPHENS))
    has_symbols = may_have_symbols(chunk)
    count = 0
    positions: list[int] = []
    found: list[str] = []
    for index in range(1, len(pieces), 2):
        if has_symbols:
            before = symbols_beside_words(pieces[index - 1])
            inside = [operator for operator in _INNER_OPERATORS if operator in pieces[index]]
            positions += [max(count - 1, 0)] * len(before) + [count] * len(inside)
            found += before + inside
        pieces[index], width, offsets, own = _analyse_token(pieces[index])
        positions += [count + offset for offset in offsets] if count else offsets
        found += own
        count += width
    if not count:
        # A sentence may end right after an operator.
        found = list(dict.fromkeys(symbols(chunk) + symbols(chunk.rstrip(".:"))))
        return "".join(pieces), 0, [-1] * len(found), found
    if has_symbols:
        after = symbols_beside_words(pieces[-1].rstrip(".?!:,;)"))
        positions += [count - 1] * len(after)
        found += after
    # An opening quote or a flag's dashes belong with the word that follows.
    return WORD_START + "".join(pieces).replace(WORD_START, "", 1), count, positions, found


def analyse_all(chunks: list[str]) -> list[Analysis]:
    """`analyse` for each chunk. One pass of a pattern cuts those that are a single token, as most are."""
    text = " ".join([*chunks, ""])
    if WORD_START in text:
        chunks = text.replace(WORD_START, "\f").split(" ")[:-1]
    analyses: list[Analysis] = []
    for chunk, (word, name) in zip(chunks, _CHUNK.findall(text), strict=True):
        if word:
            analyses.append((WORD_START + chunk, 1, (0,), (word,)))
        elif name:
            marked, width, positions, found = _analyse_token(name)
            analyses.append((WORD_START + chunk.replace(name, marked[1:], 1), width, positions, found))
        else:
            analyses.append(analyse(chunk))
    return analyses


def clear_caches() -> None:
    """Their entries lie all over the memory that an analysis took, and keep it from being handed back."""
    _analyse_token.cache_clear()
    with_parts.cache_clear()


@lru_cache(2**12)
def _analyse_token(token: str) -> Analysis:
    """Cached, since a name comes with many kinds of punctuation."""
    if token.isalnum() and not is_unspaced(token):
        forms = _word_terms(token)
        return WORD_START + token, 1, (0,) * len(forms), forms
    if is_unspaced(token):
        own = list(token)
        marked = WORD_START + WORD_START.join(token)
    else:
        own = _WORD.findall(token)
        marked = _BEFORE_WORD.sub(WORD_START, token)
    positions, found = _compounds(token, own)
    for position, word in enumerate(own):
        for form in _word_terms(word):
            positions.append(position)
            found.append(form)
    return marked, len(own), positions, found


def _compounds(token: str, own: Sequence[str]) -> tuple[list[int], list[str]]:
    """The positions and the terms of a token that are more than one of its words, `own`."""
    if not own or own[0] == token:
        return [], []
    if is_unspaced(token):
        return list(range(len(own) - 1)), list(map(add, own, own[1:]))
    positions, found = [], []
    if "_" in token and len(names := _JOINER.split(token)) > 1:
        start = 0
        for name in names:
            width = len(_WORD.findall(name))
            if width and "_" in name:
                positions.append(start)
                found.append(name)
            start += width
    return [*positions, 0], [*found, token]


def _word_terms(word: str) -> Sequence[str]:
    if len(word) > MAX_TERM_LENGTH:
        return (word,)
    if word.isascii() or not (accented := accented_term(word)):
        return with_parts(word)
    return *with_parts(word), accented
