import random

from indexer.write.chunks import Chunks
from tse_common.arrays import Numbering
from tse_common.text.words import WORD_START


def test_many_chunks_of_any_length_come_back_in_their_spans():
    """More than one batch has, with enough distinct ones to collide in the hash table."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcé", k=chance.randint(1, 12))) for _ in range(50_000)]
    spans = [
        "".join(word + chance.choice(" \n\t") for word in words[start : start + 700])
        for start in range(0, len(words), 700)
    ]
    chunks = Chunks(spans, Numbering())
    assert [text.decode().replace(WORD_START, "") for text in chunks.marked_spans(len(spans))] == spans
    assert len(set(chunks.numbers.tolist())) == len({*words, ""})
