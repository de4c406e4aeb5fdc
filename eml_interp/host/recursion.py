"""The host's recursion limit, which is not the one that a program should see."""

from __future__ import annotations

import sys

from eml_interp.host import Changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DEFAULT_LIMIT = 1000
TREE_FRAMES = 25_000
"""Enough host frames for any pass over the deepest tree that the parser accepts."""


def raised_recursion_limit() -> Changes:
    original, changes = sys.getrecursionlimit(), Changes()
    sys.setrecursionlimit(max(original, TREE_FRAMES))
    changes.on_undo(lambda: sys.setrecursionlimit(original))
    return changes


def virtualize_recursion_limit(host_limit_for: Callable[[int], int], changes: Changes) -> None:
    """Gives the program a limit of its own to get and set, and keeps the host's in step with it."""
    original, set_host = sys.getrecursionlimit(), sys.setrecursionlimit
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
    changes.on_undo(lambda: set_host(original))
    changes.replace(sys, getrecursionlimit=getrecursionlimit, setrecursionlimit=setrecursionlimit)
