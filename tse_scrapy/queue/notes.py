"""The queue's key-value table: what one run leaves for the next, and what passes to and from watchers."""

import json
import time
from typing import Any, Literal

from tse_common.guard import Hold
from tse_scrapy.queue.database import Database


class Notes:
    """JSON values by name. One that was never written reads as None."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, name: str) -> Any:
        return json.loads(self._db.value("SELECT value FROM notes WHERE name = ?", name) or "null")

    def __setitem__(self, name: str, value: object) -> None:
        self._db.run("REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))

    def record_ending(
        self, state: Literal["finished", "held", "failed", "stopped"], message: str = "", held: int = 0
    ) -> None:
        """Records how a run ended, and how many old copies it kept, for the status and the dashboard."""
        if state == "finished":
            self["refreshed_at"] = time.time()
        self["ending"] = {"state": state, "message": message, "held": held}

    def refreshed_at(self) -> float:
        """When a run last finished with nothing held, or 0. An older TSE only recorded each page's time."""
        recorded = self["refreshed_at"]
        return (self._db.value("SELECT max(checked_at) FROM pages") if recorded is None else recorded) or 0

    def holds(self) -> list[Hold]:
        """What the guard held when a run last ended."""
        return [Hold.from_json(each) for each in self["holds"] or ()]
