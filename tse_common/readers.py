"""Who may read a page, and who is asking."""

from dataclasses import dataclass

EVERYONE = "everyone"
SIGNED_IN = "signed-in"
USER_PREFIX = "user:"

# Groups, `user:NAME`, SIGNED_IN or EVERYONE. Any one of them admits. An empty list admits the owner alone.
Readers = tuple[str, ...]
# The lists that apply to one page. Each must admit.
Access = tuple[Readers, ...]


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
        if name == EVERYONE:
            return True
        if name == SIGNED_IN:
            return self.is_signed_in
        if name.startswith(USER_PREFIX):
            return bool(self.user) and name == USER_PREFIX + self.user
        return name in self.groups


OWNER = Reader(is_owner=True)
ANONYMOUS = Reader()
