"""EML: parse it, check it, transpile it, run it. The names in `__all__` are the whole public API.

EML (Efficient New Language) is by Neo.K / EveMissLab.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal, TextIO

from eml_interp.analysis import analyse
from eml_interp.diagnostics import CompileError, Diagnostic
from eml_interp.source import Source
from eml_interp.syntax.nodes import Module

__all__ = ["CompileError", "Diagnostic", "check", "parse", "run", "transpile"]


def parse(text: str | bytes, filename: str = "<eml>") -> Module:
    """The tree of one module. Raises `CompileError` if the text has any error."""
    return analyse(Source.of(text, filename)).require_valid().tree


def check(text: str | bytes, filename: str = "<eml>") -> list[Diagnostic]:
    """The errors, warnings and hints of one module, in source order."""
    try:
        return list(analyse(Source.of(text, filename)).diagnostics)
    except CompileError as error:
        return list(error.diagnostics)


def transpile(text: str | bytes, filename: str = "<eml>") -> str:
    """The Python expansion of one module. Raises `CompileError` if the text has any error."""
    from eml_interp.python.transpiler import expand

    return expand(analyse(Source.of(text, filename)).require_valid()).text


def run(
    path: str | os.PathLike[str],
    args: Sequence[str] = (),
    *,
    engine: Literal["interp", "cpython"] = "interp",
    max_steps: int | None = None,
    trace: TextIO | None = None,
) -> int:
    """Runs a program in this process, on `sys.stdin` and `sys.stdout`, and gives its exit status.

    An uncaught exception is shown on `sys.stderr` and gives 1. A program that cannot start raises
    `CompileError`, or `OSError` if a file cannot be read. One run at a time: for its length it
    sets `sys.argv`, `sys.path` and the recursion limit.
    """
    from eml_interp.running import ENGINES, Invocation, run_file

    if engine not in ENGINES:
        raise ValueError(f"engine is {engine!r}, not one of {ENGINES}")
    if engine != "interp" and (max_steps is not None or trace is not None):
        raise ValueError("only the interp engine counts steps and writes traces")
    with ExitStack() as cleanup:
        return run_file(Invocation(os.fspath(path), args, engine, max_steps, trace), cleanup)
