"""Everything in which an older host would show: the interpreter gives CPython 3.14's results.

`scripts/compare_hosts.py` finds such differences by running the real CPythons side by side;
`docs/hosts.md` lists those that remain.
"""

import sys

HOST_IS_OLDER = sys.version_info < (3, 14)

HASHING_CALLS = frozenset(
    {"set", "frozenset", "dict", "fromkeys", "update", "union", "isdisjoint"}
    | {"difference", "symmetric_difference", "issuperset"}
    | {"difference_update", "symmetric_difference_update"}
    if HOST_IS_OLDER
    else ()
)
"""Calls that hash what they iterate over."""

_REWORDED = {ZeroDivisionError, ValueError, TypeError, AttributeError, RecursionError}


def restate(error: BaseException) -> None:
    """Brings a message up to date, just before the program gets to see it.

    That is done in place, so that the error's type, identity and traceback stay.
    """
    if HOST_IS_OLDER and type(error) in _REWORDED:
        from eml_interp.runtime.cpython314.messages import reword

        reword(error)
