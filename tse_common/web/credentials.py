"""A server's secrets. Each is generated once, and kept beside what is served in a file of mode 0600."""

import os
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path

from tse_common.errors import TseError
from tse_common.terminal import say

TOKEN_VARIABLE = "TSE_TOKEN"
TOKEN_SUFFIX = ".token"


def owner_token(served: Path) -> str:
    """The token in the environment, or else the one that is kept beside an index or a page directory."""
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        return token
    token = secrets.token_urlsafe(24)
    try:
        path = secret_file(served, TOKEN_SUFFIX, f"{token}\n".encode)
        token = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        say(f"The owner's token cannot be kept ({error.strerror}). Set {TOKEN_VARIABLE} to one that lasts.")
    if not token:
        raise TseError(f"{path} holds no token. Delete it to get a new one.")
    return token


def secret_file(served: Path, suffix: str, generate: Callable[[], bytes]) -> Path:
    """The file that is named after `served`, with a suffix. It is written if it is missing."""
    path = Path(f"{served.resolve()}{suffix}")
    if not path.exists():
        # A temporary file has mode 0600, and the rename makes the write atomic.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(generate())
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
    return path
