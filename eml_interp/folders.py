"""Where this user's cache is."""

# ruff: noqa: PTH111, PTH117, PTH118

import os
import sys


def cache_folder() -> str:
    """Return the cache's folder. `platformdirs` gives the same, but is too slow to import.

    Raises `FileNotFoundError` if there is no place for one.
    """
    if os.path.isabs(named := os.environ.get("EML_CACHE_DIR", "")):
        return named
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    if not os.path.isabs(base):
        raise FileNotFoundError("the user has no home")
    return os.path.join(base, "eml-conformance")
