"""The public functions that take a module's text, or a program."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TextIO

from eml_interp.analysis.passes import analyse
from eml_interp.execution import ENGINES, Ending, Invocation, run_program
from eml_interp.host import Changes
from eml_interp.program import Program, read_program
from eml_interp.python.transpiler import expand
from eml_interp.runtime.probes import Probes
from eml_interp.syntax.diagnostics import CompileError, Diagnostic
from eml_interp.syntax.nodes import Module, Node
from eml_interp.syntax.source import Source
from eml_interp.syntax.tokens import Token, written_spans, written_tokens

if TYPE_CHECKING:
    from eml_interp.execution.debugger import Debugger


def tokens(text: str, filename: str = "<eml>") -> list[Token]:
    """Return a module's tokens, without comments and layout, or raise `CompileError`."""
    return written_tokens(text, filename)


def spans(text: str, tree: Module) -> dict[Node, tuple[int, int]]:
    """Return the start and end in `text` of each node of its `tree`, from `parse` or `load`.

    An expression's span excludes the parentheses around it. A compound statement's includes its
    decorators and blocks, up to their last token. Raises `ValueError` for another text's tree.
    """
    return written_spans(text, tree)


def parse(text: str | bytes, filename: str = "<eml>") -> Module:
    """The tree of one module. Raises `CompileError` if the text has any error."""
    return analyse(Source.of(text, filename)).require_valid().tree


def check(
    text: str | bytes, filename: str = "<eml>", *, portable: bool = False
) -> list[Diagnostic]:
    """Return the errors, warnings and hints of one module, in source order.

    `portable` adds the warnings `W_UPSTREAM_REJECTS` and `W_UPSTREAM_DIFFERS`, for each place that
    EML's upstream toolchain would reject or run differently.
    """
    try:
        return list(analyse(Source.of(text, filename), portable=portable).diagnostics)
    except CompileError as error:
        return list(error.diagnostics)


def transpile(text: str | bytes, filename: str = "<eml>") -> str:
    """The Python expansion of one module. Raises `CompileError` if the text has any error."""
    return expand(analyse(Source.of(text, filename)).require_valid()).text


def load(path: str | os.PathLike[str]) -> Program:
    """Parses a file and the modules that it can import, to be run any number of times.

    Raises `CompileError` with the errors of all of them, or `OSError`.
    """
    import eml_interp.runtime.interpreter  # noqa: F401 - once, not in each fork of the caller

    return read_program(os.fspath(path))


def execute(
    program: Program | str | os.PathLike[str],
    args: Sequence[str] = (),
    *,
    engine: Literal["interp", "cpython"] = "interp",
    max_steps: int | None = None,
    trace: TextIO | None = None,
    probes: Probes | None = None,
    debugger: "Debugger | None" = None,
) -> Ending:
    """Runs a program in this process, on `sys.stdin` and `sys.stdout`, and tells how it ended.

    An uncaught exception is shown on `sys.stderr` and gives status 1. A program that cannot start
    raises `CompileError`, or `OSError` if a file cannot be read. One run at a time: for its length
    it sets `sys.argv`, `sys.path` and the recursion limit.
    """
    if engine not in ENGINES:
        raise ValueError(f"engine is {engine!r}, not one of {ENGINES}")
    if engine != "interp" and any(
        each is not None for each in (max_steps, trace, probes, debugger)
    ):
        raise ValueError("only the interp engine takes max_steps, a trace, probes or a debugger")
    what = program if isinstance(program, Program) else os.fspath(program)
    invocation = Invocation(what, args, engine, max_steps, trace, probes, debugger=debugger)
    with Changes() as changes:
        return run_program(invocation, changes)


def run(
    program: Program | str | os.PathLike[str],
    args: Sequence[str] = (),
    *,
    engine: Literal["interp", "cpython"] = "interp",
    max_steps: int | None = None,
    trace: TextIO | None = None,
    probes: Probes | None = None,
    debugger: "Debugger | None" = None,
) -> int:
    """Run a program as `execute` does, and return only its exit status."""
    return execute(
        program,
        args,
        engine=engine,
        max_steps=max_steps,
        trace=trace,
        probes=probes,
        debugger=debugger,
    ).status
