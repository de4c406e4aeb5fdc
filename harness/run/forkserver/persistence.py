"""Persistent mode: one process runs a script again and again, as a fork costs more than a run.

Each run has a greenlet of its own, so that it can be left at any point without being unwound. A
program therefore runs no `finally` block when it is stopped, as it runs none when it is killed.
"""

import atexit
import dataclasses
import gc
import os
import sys
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from greenlet import getcurrent, greenlet

_MOST_RUNS = 500
_compiled = lru_cache(maxsize=1024)(partial(compile, filename="<string>", mode="exec"))


def _execute(text: str, *namespaces: Any) -> None:
    """`dataclasses` compiles each class's methods, which would take most of a short run."""
    exec(_compiled(text), *namespaces)


class Persistence:
    def __init__(self, own_modules: Collection[str]) -> None:
        """`own_modules` names the top-level modules that are imported anew for each run."""
        self._own_modules = own_modules
        self._start = list(sys.path), list(sys.meta_path), set(sys.modules), Path.cwd()
        self._home = getcurrent()
        vars(dataclasses)["exec"] = _execute
        self._kept: list[object] = []
        """What earlier runs have left. If it were released, their code could run in a later one."""

    @property
    def is_full(self) -> bool:
        """Whether a new process should take over, as this one gives no memory back."""
        return len(self._kept) >= _MOST_RUNS

    @property
    def is_new(self) -> bool:
        return not self._kept

    def run(self, function: Callable[[], object]) -> None:
        """Call `function` until it calls `leave`, and then undo what a script usually changes."""
        current = greenlet(function)
        current.switch()
        self._kept.append((current, dict(sys.modules), sys.stdin, sys.stdout, sys.stderr))
        sys.path[:], sys.meta_path[:], modules, folder = self._start
        for name in sys.modules.keys() - modules:
            if name.partition(".")[0] in self._own_modules:
                del sys.modules[name]
        os.chdir(folder)
        atexit._clear()
        gc.freeze()

    def leave(self) -> None:
        """Return from `run`. This call itself never returns."""
        self._home.switch()
