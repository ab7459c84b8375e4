"""Reaching Redis, and the names and times that an owner and its workers agree on."""

import hashlib
import os
import re
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import redis
import redis.asyncio

from tse_common.errors import TseError
from tse_scrapy.distributed.messages import Announcement, Message, UnreadableError, decode, encode

ANNOUNCEMENT = "tse:crawl"
JOBS = "tse:jobs"
RESULTS = "tse:results"
GROUP = "workers"
PASSWORD_VARIABLE = "TSE_REDIS_PASSWORD"
HEARTBEAT_SECONDS = 0.5
LEASE_SECONDS = 5  # A worker or a job with no heartbeat for so long is given up.
EXPIRY_SECONDS = 15  # How long the keys outlive the last process.
MAX_JOBS = 1024  # Handed out and not yet recorded. It bounds both streams.
MAX_STREAM_LENGTH = 16 * MAX_JOBS  # For the heartbeats that no owner is left to read.
_TIMEOUT_SECONDS = 10


def append(pipeline: Any, stream: str, messages: Sequence[Message], sender: str = "") -> None:
    """Adds messages to a stream, and renews its expiry in case this makes it anew."""
    for message in messages:
        pipeline.xadd(stream, encode(message, sender), maxlen=MAX_STREAM_LENGTH)
    pipeline.expire(stream, EXPIRY_SECONDS)


class RedisServer:
    """A Redis server that has answered once. As text, it is its address without the password."""

    def __init__(self, url: str) -> None:
        self._url = url if "://" in url else f"redis://{url}"
        self.owner = ""
        self._options: dict[str, Any] = {
            "password": os.environ.get(PASSWORD_VARIABLE),
            "protocol": 2,
            "socket_timeout": _TIMEOUT_SECONDS,
            "socket_connect_timeout": _TIMEOUT_SECONDS,
        }
        try:
            with redis.Redis.from_url(self._url, **self._options) as client:
                self._first_announcement = self.announcement_in(client.hgetall(ANNOUNCEMENT))
                client.xlen(JOBS)  # Fails if the server has no streams.
        except redis.AuthenticationError:
            way_out = f"Put the right one in {PASSWORD_VARIABLE}, or in the URL"
            raise TseError(f"Redis at {self} wants a password, or another one. {way_out}.") from None
        except redis.ResponseError as error:
            if "unknown command" in str(error):
                raise TseError(f"Redis at {self} is too old. Workers need Redis 5.0 or later.") from None
            raise TseError(f"Redis at {self} refuses to be used: {error}.") from None
        except (redis.RedisError, OSError):
            raise self.unreachable() from None
        except (ValueError, TypeError):
            raise TseError("redis must be a URL such as redis://localhost:6379/0.") from None

    def __str__(self) -> str:
        return re.sub(r"//.*@", "//", self._url).partition("?")[0]

    def claim(self, folder: Path) -> None:
        """Becomes the owner. It is named after its folder, so that a killed owner can resume."""
        place = f"{socket.gethostname()} {folder.resolve()}"
        self.owner = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
        other = self._first_announcement
        if other and not other.ended and other.owner != self.owner:
            raise TseError(f"Another crawl is using Redis at {self}. Give another database, such as /1.")

    def connect(self) -> Any:
        return redis.asyncio.Redis.from_url(self._url, **self._options)

    def unreachable(self) -> TseError:
        return TseError(f"Cannot reach Redis at {self}. Start redis-server there, or mend the address.")

    def announcement_in(self, entry: Any) -> Announcement | None:
        try:
            message = decode(entry)[0] if entry else None
        except UnreadableError:
            raise TseError(
                f"The crawl at {self} is run by another version of TSE. Give it and its workers the same one."
            ) from None
        return message if isinstance(message, Announcement) else None
