"""Names of programs, cases and modules become paths, so none may lead out of its folder."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

_LONGEST = 200
_UNSPELLABLE = re.compile(r"[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """Return the names that fit a shell's pattern. A name such as `a[1]` selects only itself."""
    return [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]


def unusable(name: str) -> str | None:
    """Why `name` cannot be that of a file in a suite, in words that follow the name."""
    if not name or name.startswith(".") or name == "__pycache__":
        return "is not a plain file name that a suite would see"
    if _UNSPELLABLE.search(name):
        return "is not a plain file name"
    if len(name.encode()) > _LONGEST:
        return f"is longer than {_LONGEST} bytes"
    return None
