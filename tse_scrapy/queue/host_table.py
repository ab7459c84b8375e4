"""What the queue keeps about each host."""

from typing import NamedTuple

from tse_common.errors import TseError
from tse_scrapy.config.seeds import host_matches, host_pattern
from tse_scrapy.queue.database import Database


class HostRow(NamedTuple):
    host: str
    priority: int
    purged: bool
    pin: str  # What its protocol remembers of it, such as a certificate's fingerprint.
    wait_until: float  # The end of its Retry-After, in Unix time.


class HostTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._inserted: set[str] = set()
        # The hosts that this process has queued URLs for. The frontier removes those that have run dry.
        self.active: set[str] = set()

    def rows(self) -> list[HostRow]:
        return [HostRow(*row) for row in self._db.run("SELECT * FROM hosts")]

    def matching(self, typed: str) -> list[str]:
        """The hosts that match a name, given with or without its port."""
        if typed in self._inserted:
            return [typed]
        try:
            patterns = [host_pattern(typed)]
        except ValueError as error:
            raise TseError(f"{typed!r} is not {error}.") from error
        return [row.host for row in self.rows() if host_matches(row.host, patterns)]

    def update(self, host: str, column: str, value: object) -> None:
        self._db.run(f"UPDATE hosts SET {column} = ? WHERE host = ?", value, host)

    def mark_active(self, host: str) -> None:
        self.active.add(host)
        if host not in self._inserted:
            self._inserted.add(host)
            self._db.run("INSERT OR IGNORE INTO hosts (host) VALUES (?)", host)

    def save_robots_txt(self, host: str, body: bytes) -> None:
        self._db.run("REPLACE INTO robots_files VALUES (?, ?)", host, body)

    def robots_txt(self, host: str) -> bytes:
        """The host's robots.txt as it was last read. Empty if it never was."""
        return self._db.value("SELECT body FROM robots_files WHERE host = ?", host) or b""
