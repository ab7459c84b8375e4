"""The note that a refused build leaves in the index, until a build goes live."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tse_common.guard import Hold

REFUSAL_FILE = "refused.json"


class RefusedBuild(NamedTuple):
    message: str  # What was seen, with an example URL, and how to confirm it.
    refused_at: float  # In Unix time.
    lost: int  # How many of the live documents the build would have lost.
    live: int
    holds: Sequence[Hold] = ()  # What would go, why, and until when it is held.
    withdrawn: Sequence[str] = ()  # Live URLs that the querier must hide at once.

    def as_json(self) -> str:
        return json.dumps(self._asdict() | {"holds": [hold.as_json() for hold in self.holds]})


def refused_build(index: Path) -> RefusedBuild | None:
    """The last build of an index, if it was kept from going live."""
    try:
        stored = json.loads((index / REFUSAL_FILE).read_bytes())
        return RefusedBuild(**stored | {"holds": [Hold.from_json(each) for each in stored.get("holds", ())]})
    except (OSError, ValueError, TypeError, LookupError):
        return None
