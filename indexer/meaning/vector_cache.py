"""The vectors of earlier builds, so that a passage is embedded once, even across a kill."""

import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path

FORMAT_VERSION = 1
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TEMPORARY TABLE wanted (key BLOB NOT NULL, text TEXT);  -- The text only if it has no vector yet.
"""


class VectorCache:
    """A build first says which texts it wants, then embeds those that are missing, then reads them all."""

    def __init__(self, path: Path, model: str) -> None:
        """`model` names all that a vector depends on, besides its text."""
        self._salt = f"{FORMAT_VERSION} {model} "
        self._db = sqlite3.connect(path)
        self._db.executescript(_SCHEMA)

    def want(self, texts: Iterable[str]) -> None:
        self._db.executemany(
            "INSERT INTO wanted SELECT ?1, CASE WHEN ?1 NOT IN (SELECT key FROM vectors) THEN ?2 END",
            ((self._key(text), text) for text in texts),
        )

    def count_missing(self) -> int:
        [(count,)] = self._db.execute("SELECT count(DISTINCT key) FROM wanted WHERE text NOT NULL")
        return int(count)

    def missing(self, batch_size: int) -> Iterator[list[str]]:
        rows = self._db.execute("SELECT text FROM wanted WHERE text NOT NULL GROUP BY key")
        while batch := rows.fetchmany(batch_size):
            yield [text for (text,) in batch]

    def add(self, texts: Iterable[str], vectors: Iterable[bytes]) -> None:
        rows = list(zip(map(self._key, texts), vectors, strict=True))
        with self._db:
            self._db.executemany("INSERT INTO vectors VALUES (?, ?)", rows)

    def vectors(self) -> bytearray:
        """Gives the wanted vectors end to end, in the order asked, and forgets all others."""
        with self._db:
            self._db.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM wanted)")
        rows = self._db.execute("SELECT vector FROM wanted JOIN vectors USING (key) ORDER BY wanted.rowid")
        joined = bytearray()
        for (vector,) in rows:
            joined += vector
        return joined

    def close(self) -> None:
        self._db.close()

    def _key(self, text: str) -> bytes:
        return blake2b((self._salt + text).encode(), digest_size=16).digest()
