"""Python files beside a program that have the name of a standard module, such as `token.py`.

Such a file is what the program's `import token` finds, as a script's would, whatever this process
has imported so far. It is never what our own imports find, though some come late, such as those
that an uncaught error needs.
"""

import importlib
import pkgutil
import sys
from collections.abc import Collection
from importlib.machinery import BuiltinImporter, FrozenImporter, PathFinder
from types import ModuleType

from eml_interp.host import Changes

_IMPORTED_AT_STARTUP = {"encodings"}


def allow_shadowing(names: Collection[str], folder: str, changes: Changes) -> None:
    """Let the files with these names in `folder` hide the modules that we have imported."""
    shadowed = {name for name in names if _is_shadowed(name, folder)}
    if not shadowed:
        return
    for module in pkgutil.walk_packages(sys.modules["eml_interp"].__path__, "eml_interp."):
        if module.name != "eml_interp.__main__":
            importlib.import_module(module.name)

    def taken_out() -> dict[str, ModuleType]:
        found = [name for name in sys.modules if name.partition(".")[0] in shadowed]
        return {name: sys.modules.pop(name) for name in found}

    ours = taken_out()
    changes.on_undo(lambda: sys.modules.update(ours))
    changes.on_undo(taken_out)


def _is_shadowed(name: str, folder: str) -> bool:
    if name in _IMPORTED_AT_STARTUP or BuiltinImporter.find_spec(name):
        return False
    spec = PathFinder.find_spec(name, [folder])
    return bool(spec and spec.origin) and not FrozenImporter.find_spec(name)
