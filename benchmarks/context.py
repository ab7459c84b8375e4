"""How often one call of the assistants' tool `context`, with 2,000 tokens, holds the answer to a task.

python -m benchmarks.context [MANUAL=INDEX ...]

A row of `context.tsv` has a set, a manual, a task, and a regular expression that a right answer matches.
They are model-labelled. The tool's weights were chosen on the set "tuning". A manual is built unless its
index is given.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.mistyped import opened
from benchmarks.support.measure import print_table
from tse.assistant_tools import Context

TOKENS = 2_000


def main(*arguments: str) -> None:
    indexes = dict(argument.split("=", 1) for argument in arguments)
    tasks = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text().splitlines()]
    asked: Counter[tuple[str, str]] = Counter()
    answered: Counter[tuple[str, str]] = Counter()
    for site in dict.fromkeys(task[1] for task in tasks):
        with opened(indexes.get(site, site)) as engine:
            for name, _, query, answer in (task for task in tasks if task[1] == site):
                asked[name, site] += 1
                answered[name, site] += bool(
                    re.search(answer, Context(query=query, max_tokens=TOKENS).reply(engine))
                )
    print_table(
        ["Set", "Manual", "Answered"], ([*key, f"{answered[key]} of {asked[key]}"] for key in sorted(asked))
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
