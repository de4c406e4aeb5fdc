"""Imports, for both engines: `m.eml` beside the program if there is one, else Python's `m`."""

from __future__ import annotations

import gc
import io
import os
import sys
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from typing import Any, Protocol

    from eml_interp.analysis import Analysed
    from eml_interp.host import Changes

    class Engine(Protocol):
        def prepare(self, changes: Changes) -> None:
            """Make the changes to the process that this engine needs for a run."""

        def execute(self, module: Analysed, namespace: dict[str, Any]) -> None:
            """Runs a module's statements."""

else:
    ModuleSpec = type(sys.__spec__)  # importlib takes too long to import.


_NO_NUMPY = (
    "numpy is not installed, and matrices need it. Install it with `pip install numpy`, "
    "or install eml-conformance[matrix]"
)


class Modules:
    """The modules of one run, each executed once.

    They have a table of their own: a program's `random.eml` must hide Python's `random` from the
    program, but not from the standard library.
    """

    def __init__(
        self, find: Callable[[str], Analysed | None], engine: Callable[[Modules], Engine]
    ) -> None:
        self.main = ModuleType("__main__")
        self._find = find
        self._loaded: dict[str, ModuleType] = {}
        self.engine = engine(self)

    def load(self, name: str) -> ModuleType:
        if name in self._loaded:
            return self._loaded[name]
        source = self._find(name)
        if source is None:
            return _import_python(name)

        # Listed before it runs, so that a cycle sees the half-made module, as in Python.
        module = self._loaded[name] = ModuleType(name)
        module.__file__, module.__spec__ = source.source.name, ModuleSpec(name, None)
        if name not in sys.stdlib_module_names:
            sys.modules.setdefault(name, module)  # For pickle and dataclasses.
        vars(module.__spec__)["_initializing"] = True
        try:
            self.engine.execute(source, vars(module))
        except BaseException:
            self._forget(name)
            raise
        finally:
            vars(module.__spec__)["_initializing"] = False
        return module

    def by_file(self, file: str) -> ModuleType:
        """Return the module that was imported from `file`, or else the main one."""
        return next((m for m in self._loaded.values() if m.__file__ == file), self.main)

    def start_script(self, folder: str, argv: Sequence[str], changes: Changes) -> None:
        """Makes `sys` look as it does to a Python script in `folder`."""
        changes.on_undo(self._forget_all)
        self.engine.prepare(changes)
        if names := _shadowing_candidates(folder):
            from eml_interp.host.shadowing import allow_shadowing

            allow_shadowing(names, folder, changes)
        our_main = sys.modules["__main__"]
        changes.on_undo(lambda: sys.modules.update(__main__=our_main))
        sys.modules["__main__"] = self.main
        changes.replace(sys, argv=list(argv), path=[folder, *sys.path])
        changes.on_undo(lambda: _flush_open_files([self.main, *self._loaded.values()]))

    def _forget_all(self) -> None:
        """Let go of the modules in Python's order, which starts with the main one."""
        del self.main
        for name in list(self._loaded):
            self._forget(name)

    def _forget(self, name: str) -> None:
        if sys.modules.get(name) is self._loaded.pop(name):
            del sys.modules[name]


def _shadowing_candidates(folder: str) -> set[str]:
    """Return the names in `folder` that are also names of modules which we may import."""
    try:
        entries = os.listdir(folder)  # noqa: PTH208 - pathlib takes too long to import
    except OSError:
        return set()
    names = {entry.removesuffix(".py") for entry in entries}
    return (names & sys.stdlib_module_names) | (names & {"greenlet", "lark"})


def _flush_open_files(modules: Sequence[ModuleType]) -> None:
    """Flush every open file, since the collector may close a file before its buffer.

    As in Python, the globals of `modules` go in their order. The rest follow by descriptor, since
    the order in which the collector lists them depends on when it has run.
    """
    buffered = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
    named = [each for m in modules for each in list(vars(m).values()) if type(each) in buffered]
    others = [each for each in gc.get_objects() if type(each) in buffered]
    for file in (*named, *sorted(others, key=_descriptor)):
        try:  # noqa: SIM105 - contextlib takes too long to import
            file.flush()
        except (OSError, ValueError):
            pass


def _descriptor(file: io.IOBase) -> int:
    """Return a file's descriptor, or -1. A stream that only stands in for a file is not asked."""
    raw = getattr(getattr(file, "buffer", file), "raw", None)
    try:
        return raw.fileno() if isinstance(raw, io.FileIO) else -1
    except (OSError, ValueError):
        return -1


def _import_python(name: str) -> ModuleType:
    try:
        return __import__(name)
    except ModuleNotFoundError as error:
        if error.name != "numpy":
            raise
    raise ModuleNotFoundError(_NO_NUMPY, name="numpy")
