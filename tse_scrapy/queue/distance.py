"""How far a URL is from the seeds, as one number, so that the best path is simply the smallest.

From its high bits to its low: whether the path starts at an orphan (a stored page that no seed leads to any
more), the links on the path, and the redirects since the last link.
"""

_LINK = 1 << 8
ORPHAN = 1 << 32
UNREACHED = 1 << 33


def at_depth(depth: int) -> int:
    return depth * _LINK


def depth_of(distance: int) -> int:
    return distance % ORPHAN // _LINK


def redirects_of(distance: int) -> int:
    return distance % _LINK


def one_further(distance: int, redirect: bool) -> int:
    if distance == UNREACHED:
        return UNREACHED
    return distance + 1 if redirect else distance - redirects_of(distance) + _LINK
