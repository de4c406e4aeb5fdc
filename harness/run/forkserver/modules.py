"""Hides the modules that the worker has imported, and that a fresh process would not have.

Otherwise a program that uses `urllib.parse` after `import urllib` would work only in a fork. The
program imports its own copies, once for each server, while our code keeps using the hidden ones.
"""

import copyreg
import io
import pickle
import sys
from collections.abc import Collection, Mapping
from itertools import takewhile
from operator import attrgetter
from types import ModuleType
from typing import Any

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

    def hide(self, only: Collection[str] | None = None) -> None:
        """Hide them all, or else those in the top-level packages that `only` names."""
        for name, module in self._hidden.items():
            if only is not None and name.partition(".")[0] not in only:
                continue
            del sys.modules[name]
            package, _, attribute = name.rpartition(".")
            if package in _AT_START and getattr(sys.modules[package], attribute, None) is module:
                delattr(sys.modules[package], attribute)

    def loads(self, message: bytes) -> Any:
        """Unpickle our objects. Raises `KeyError` for a module imported since the server began."""
        return _Unpickler(message, self._hidden).load()

    def dumps(self, value: object) -> bytes:
        """Pickle objects of our own classes and Python's built-in ones, once the run is over."""
        sys.modules["copyreg"] = copyreg
        return pickle.dumps(value)


class _Unpickler(pickle.Unpickler):
    """To put all hidden modules back for each job would copy a page of memory for each."""

    def __init__(self, message: bytes, hidden: Mapping[str, ModuleType]) -> None:
        super().__init__(io.BytesIO(message))
        self._hidden = hidden

    def find_class(self, module: str, name: str) -> Any:
        return attrgetter(name)(self._hidden.get(module) or sys.modules[module])
