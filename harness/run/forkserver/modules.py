"""Hides the modules that the worker has imported, and that a fresh process would not have.

Otherwise a program that uses `urllib.parse` after `import urllib` would work only in a fork. The
program imports its own copies, once for each server, while our code keeps using the hidden ones.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

# A module moves to the end of `sys.modules` when its import is over, and `site` is the last that
# Python imports by itself. Our own packages stay, as the engines import parts of them late.
_AT_START = {*takewhile(lambda name: name != "site", sys.modules), "site", "__main__"}
_OURS = ("harness", "eml_interp")


class HiddenModules:
    def __init__(self) -> None:
        self._hidden = {
            name: module
            for name, module in sys.modules.items()
            if name not in _AT_START and name.partition(".")[0] not in _OURS
        }

    def hide(self) -> None:
        for name, module in self._hidden.items():
            del sys.modules[name]
            package, _, attribute = name.rpartition(".")
            if package in _AT_START and getattr(sys.modules[package], attribute, None) is module:
                delattr(sys.modules[package], attribute)

    def restore(self) -> None:
        """Put ours back over the program's, since `pickle` finds classes by their names."""
        sys.modules.update(self._hidden)

    @contextmanager
    def restored(self) -> Iterator[None]:
        programs = dict(sys.modules)
        self.restore()
        try:
            yield
        finally:
            sys.modules.clear()
            sys.modules.update(programs)
