"""The files that a Python port is made of."""

import ast
import warnings
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path

from harness.suite.documents import read_bytes
from harness.suite.errors import SuiteError


def port_modules(entry: Path) -> Iterator[tuple[Path, str, ast.Module]]:
    """Yield the entry, and the files of its folder that it can import, with text and tree.

    A `main.py` has the folder to itself, so the modules that merely lie beside it count too.
    Raises `SuiteError` on coming to one that is not Python.
    """
    folder = entry.parent
    beside = sorted(folder.glob("[!.]*.py")) if entry.name == "main.py" else []
    paths = list(dict.fromkeys([entry, *beside]))
    for path in paths:
        text, tree = _parsed(path)
        for name in sorted(_imported(tree)):
            found = [*folder.glob(f"{name}.py"), *sorted(folder.glob(f"{name}/**/[!.]*.py"))]
            paths += [each for each in found if each not in paths]
        yield path, text, tree


def _parsed(path: Path) -> tuple[str, ast.Module]:
    try:
        text = decode_source(read_bytes(path))
        with warnings.catch_warnings(action="ignore"):
            return text, ast.parse(text)
    except SyntaxError as error:
        raise SuiteError(f"{path}:{error.lineno or 1}: not valid Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise SuiteError(f"{path}: not valid Python: {error}") from None


def _imported(tree: ast.Module) -> set[str]:
    """Return the top-level names of the modules and packages that a module imports."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}
