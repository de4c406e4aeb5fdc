"""The host's recursion limit, which is not the one that a program should see."""

from __future__ import annotations

import sys
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

DEFAULT_LIMIT = 1000
TREE_FRAMES = 25_000
"""Enough for any pass over the deepest tree that the parser lets through."""


@contextmanager
def room_for_deep_trees() -> Iterator[None]:
    original = sys.getrecursionlimit()
    sys.setrecursionlimit(max(original, TREE_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(original)


@contextmanager
def own_recursion_limit(host_limit_for: Callable[[int], int]) -> Iterator[None]:
    """Gives the program a limit of its own to get and set, and keeps the host's in step with it."""
    get_host, set_host = sys.getrecursionlimit, sys.setrecursionlimit
    original = get_host()
    current = DEFAULT_LIMIT

    def getrecursionlimit() -> int:
        return current

    def setrecursionlimit(limit: int, /) -> None:
        nonlocal current
        if not isinstance(limit, int) or limit < 1:
            set_host(limit)  # Raises, in Python's words.
        set_host(min(host_limit_for(limit), 2**31 - 1))
        current = limit

    setrecursionlimit(current)
    sys.getrecursionlimit, sys.setrecursionlimit = getrecursionlimit, setrecursionlimit
    try:
        yield
    finally:
        sys.getrecursionlimit, sys.setrecursionlimit = get_host, set_host
        set_host(original)
