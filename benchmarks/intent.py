"""Three things that MRR does not see, as shares of queries made from any site.

python -m benchmarks.intent [MANUAL | INDEX ...]

sections  A page's title and one of its headings are typed. The first hit opens at that heading.
absent    A word that the site lacks is typed, and is not replaced.
misspelt  One word of the site is typed with a slip of the finger, and is replaced by a form of itself.

Spelling spares every word of its own list, so those would prove nothing. The absent words are read from
WORDS (Debian's `wamerican`), and from the names of the programs on the PATH.
"""

import os
import random
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks.mistyped import LONGEST_TITLE, MOST_QUERIES, SHORTEST_MISTYPED, mistype, opened
from benchmarks.support.measure import print_table
from querier.engine import Engine
from querier.query.options import Options
from querier.results.answer import Answer
from tse_common.index.titles import short_title
from tse_common.text.stems import stem, stemming_language
from tse_common.text.words import text_key, tokens

WORDS = Path(os.environ.get("WORDS", "/usr/share/dict/words"))
LEAST_PAGES = 3  # That have a word, for it to be misspelt.


def ask(engine: Engine, query: str, correct: bool = True) -> Answer:
    return engine.search(query, 1, 0, Options(match="best", correct=correct))


def plain(text: str) -> str:
    """A title or a heading of a few words, as a person would type it. Empty for any other."""
    typed = " ".join(tokens(short_title(text))).lower()
    is_plain = typed.replace(" ", "").replace("_", "").isalpha() and len(typed.split()) <= LONGEST_TITLE
    return typed if is_plain else ""


def sections(engine: Engine, chance: random.Random) -> list[bool]:
    """A query that two sections share is left out."""
    cases = []
    for document in engine.documents():
        title = plain(document["title"])
        for section in document["sections"]:
            heading = plain(section["heading"])
            if title and heading and heading not in title and "#" in section["link"]:
                cases.append((f"{title} {heading}", section["link"]))
    times = Counter(query for query, _ in cases)
    cases = [case for case in cases if times[case[0]] == 1]
    sample = chance.sample(cases, min(len(cases), MOST_QUERIES))
    return [[hit.link for hit in ask(engine, query).hits] == [link] for query, link in sample]


def absent(engine: Engine, chance: random.Random) -> list[bool]:
    programs = [path.name for folder in os.get_exec_path() for path in Path(folder).glob("*")]
    results: list[bool] = []
    for source in (WORDS.read_text().split(), programs):
        words = sorted({word for word in source if word.isalpha() and word.islower() and len(word) > 2})
        lacked = [word for word in chance.sample(words, min(len(words), 1000)) if _is_lacked(engine, word)]
        results += [ask(engine, word).corrected is None for word in lacked[: MOST_QUERIES // 2]]
    return results


def misspelt(engine: Engine, chance: random.Random) -> list[bool]:
    pages = Counter(
        (word, document["language"][:2])
        for document in engine.documents()
        for word in set(text_key(document["text"]).split())
        if word.isalpha() and len(word) >= SHORTEST_MISTYPED
    )
    common = sorted(word for word, count in pages.items() if count >= LEAST_PAGES)
    results = []
    for word, tag in chance.sample(common, min(len(common), MOST_QUERIES)):
        typo = mistype(word, "abcdefghijklmnopqrstuvwxyz", chance)
        if _is_lacked(engine, typo):
            language = stemming_language(tag)
            results.append(
                stem(text_key(ask(engine, typo).corrected or typo), language) == stem(word, language)
            )
    return results


def _is_lacked(engine: Engine, word: str) -> bool:
    return not ask(engine, word, correct=False).total


def row(site: str) -> list[str]:
    with opened(site) as engine:
        results = [check(engine, random.Random(0)) for check in (sections, absent, misspelt)]
    return [site, *(f"{mean(each):.3f} of {len(each)}" if each else "no queries" for each in results)]


if __name__ == "__main__":
    if not WORDS.exists():
        raise SystemExit(f"There is no list of words at {WORDS}. Install wamerican, or name one in WORDS.")
    header = ["Site", "Opens at the section", "Absent word left alone", "Misspelt word mended"]
    print_table(header, map(row, sys.argv[1:] or ["postgres", "django", "python", "octave", "sqlite"]))
