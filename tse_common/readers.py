"""Who may read a page, and who is asking.

Names of groups and users are compared without the case of ASCII letters. Other letters must be equal, so
that no lookalike folds into a name that admits.
"""

import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tse_common.errors import TseError

EVERYONE = "everyone"
SIGNED_IN = "signed-in"
USER_PREFIX = "user:"

# Groups, `user:NAME`, SIGNED_IN or EVERYONE. Any one of them admits. An empty list admits the owner alone.
Readers = tuple[str, ...]
# The lists that apply to one page. Each must admit.
Access = tuple[Readers, ...]

PUBLIC: Access = ()
OWNER_ONLY: Access = ((),)

_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


@dataclass(frozen=True)
class Reader:
    """Whom a view of an index is opened for."""

    user: str = ""
    groups: frozenset[str] = frozenset()
    is_signed_in: bool = False
    is_owner: bool = False

    def may_read(self, access: Access) -> bool:
        return self.is_owner or all(any(map(self._is_named_by, readers)) for readers in access)

    def _is_named_by(self, name: str) -> bool:
        """A group that is called "signed-in" or "user:ada" is not taken for those."""
        name = _folded(name)
        if name == EVERYONE:
            return True
        if name == SIGNED_IN:
            return self.is_signed_in
        if name.startswith(USER_PREFIX):
            return bool(self.user) and name == USER_PREFIX + _folded(self.user)
        return name in map(_folded, self.groups)


OWNER = Reader(is_owner=True)
ANONYMOUS = Reader()


def parse_readers(names: str | Sequence[str]) -> Readers:
    """An owner's list, or its names separated by commas. Raises TseError for one that could never admit."""
    listed = [names] if isinstance(names, str) else names
    readers = set()
    for name in filter(None, (_folded(part) for each in listed for part in each.split(","))):
        if name.startswith(USER_PREFIX):
            name = USER_PREFIX + name.removeprefix(USER_PREFIX).strip()
        if name == USER_PREFIX or not name.isprintable():
            raise TseError(
                f"{name!r} names no reader. Give groups, {USER_PREFIX}NAME, {SIGNED_IN} or {EVERYONE}."
            )
        readers.add(name)
    return tuple(sorted(readers))


def reader_as(names: str | Sequence[str]) -> Reader:
    """The reader that `--as` describes. One who has a name has signed in."""
    listed = set(parse_readers(names)) - {EVERYONE}
    users = {name for name in listed if name.startswith(USER_PREFIX)}
    if len(users) > 1:
        raise TseError(f"A reader is one user, and {' and '.join(sorted(users))} are several. Name one.")
    user = min(users, default="").removeprefix(USER_PREFIX)
    return Reader(
        user, frozenset(listed - users - {SIGNED_IN}), is_signed_in=bool(user) or SIGNED_IN in listed
    )


def access_of(lists: Iterable[Sequence[str]]) -> Access:
    """The Access that needs each of these lists to admit, in the one form that equal ones share."""
    needed = {readers for readers in map(parse_readers, lists) if EVERYONE not in readers}
    return tuple(sorted(each for each in needed if not any(set(other) < set(each) for other in needed)))


def implies(access: Access, other: Access) -> bool:
    """Whether all who may read under `access` may also read under `other`."""
    return all(any(set(own) <= set(readers) for own in access) for readers in other)


def _folded(name: str) -> str:
    return name.strip().translate(_LOWER_CASE)
