"""Everything in which an older host would show: the interpreter gives CPython 3.14's results.

`scripts/compare_hosts.py` finds such differences by running the real CPythons side by side;
`docs/compatibility.md` lists those that remain.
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

_REWORDED_CALLS = HASHING_CALLS | {
    *("sqrt", "log", "log2", "log10", "log1p", "gamma", "lgamma"),
    *("sin", "cos", "tan", "asin", "acos", "acosh", "atanh"),
    *("count", "find", "rfind", "index", "rindex"),
    *("get", "pop", "setdefault", "add", "remove", "discard", "defaultdict", "Counter"),
    *("__contains__", "__getitem__", "__setitem__", "__delitem__", "__init__"),
}
"""Calls whose new messages depend on their arguments."""
_REWORDED = {ZeroDivisionError, ValueError, TypeError, AttributeError, RecursionError}


def may_be_reworded(name: str, assigned: frozenset[str]) -> bool:
    """Return whether rewording the error of a call by this name may need its arguments.

    Any of the `assigned` names could be an alias for such a function.
    """
    return HOST_IS_OLDER and (name in _REWORDED_CALLS or name in assigned)


def restate(error: BaseException) -> None:
    """Brings a message up to date, just before the program gets to see it.

    That is done in place, so that the error's type, identity and traceback stay.
    """
    if HOST_IS_OLDER and type(error) in _REWORDED:
        from eml_interp.runtime.cpython314.messages import reword

        reword(error)
