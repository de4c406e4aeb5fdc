"""One run of a program, from its file to its exit status."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from eml_interp.diagnostics import CompileError
from eml_interp.modules import Engine, Modules
from eml_interp.program import Program, read_program
from eml_interp.runtime.budgets import Steps

if TYPE_CHECKING:
    from eml_interp.runtime.probes import Probes
    from eml_interp.runtime.tracing import Tracer

ENGINES = ("interp", "cpython")
INTERRUPTED = 130


@dataclass(frozen=True)
class Invocation:
    program: Program | str
    arguments: Sequence[str]
    engine: str
    max_steps: int | None
    trace: TextIO | None
    probes: Probes | None = None

    @property
    def file(self) -> str:
        return self.program if isinstance(self.program, str) else self.program.entry.source.name


@dataclass(frozen=True)
class Ending:
    status: int
    error: BaseException | None
    """The uncaught exception, other than `SystemExit`: `StepLimitExceeded` if steps ran out."""
    steps: int | None
    """How many were taken. They are counted only under `max_steps`."""


def run_program(invocation: Invocation, cleanup: ExitStack) -> Ending:
    """The process is left as the program had it, until `cleanup` is closed."""
    steps = None if invocation.max_steps is None else Steps(invocation.max_steps)
    if invocation.trace is None:
        return _run(invocation, cleanup, steps, None)

    from eml_interp.runtime.tracing import Tracer

    tracer = Tracer(invocation.trace, invocation.file, steps)
    try:
        ending = _run(invocation, cleanup, steps, tracer)
    except CompileError as error:
        codes = [diagnostic.code for diagnostic in error.diagnostics]
        place = {"file": error.diagnostics[0].file, "line": error.diagnostics[0].line}
        tracer.emit("eml:compile:error", **place, count=len(codes), codes=codes)
        raise
    if failure := tracer.failure:
        raise OSError(failure.errno, failure.strerror, getattr(invocation.trace, "name", "trace"))
    return ending


def exit_status(request: SystemExit) -> int:
    if request.code is None or isinstance(request.code, int):
        return int(request.code or 0)
    report(f"{request.code}\n")
    return 1


def report(text: str) -> None:
    """Writes to stderr, after everything that the program has printed."""
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    sys.stderr.write(text)


def _run(
    invocation: Invocation, cleanup: ExitStack, steps: Steps | None, tracer: Tracer | None
) -> Ending:
    program = invocation.program
    if isinstance(program, str):
        program = read_program(Path(program))

    def ending(status: int, error: BaseException | None = None) -> Ending:
        return Ending(status, error, min(steps.spent, steps.limit) if steps else None)

    def make_engine(modules: Modules) -> Engine:
        if invocation.engine == "cpython":
            from eml_interp.python.engine import CPython

            return CPython(modules, program.by_file)
        from eml_interp.runtime.interpreter import Interpreter

        return Interpreter(modules, steps, tracer, invocation.probes)

    modules = Modules(program.siblings.get, make_engine)
    modules.main.__file__ = str(program.folder / Path(invocation.file).name)
    if tracer:
        tracer.emit("eml:run:start", statements=len(program.entry.tree.body))
    argv = [invocation.file, *invocation.arguments]
    cleanup.enter_context(modules.as_script(program.folder, argv))
    status = 0
    try:
        modules.engine.execute(program.entry, vars(modules.main))
    except CompileError:
        raise
    except SystemExit as request:
        status = exit_status(request)
    except BaseException as error:
        from eml_interp.tracebacks import format_uncaught, message_of, place_of

        report(format_uncaught(error, program.by_file))
        if tracer:
            fields = {"error": type(error).__name__, "message": message_of(error)}
            tracer.emit("eml:run:error", **place_of(error, program.by_file), **fields)
        return ending(INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1, error)
    if tracer:
        tracer.emit("eml:run:done", ok=status == 0, outputs=tracer.outputs)
    return ending(status)
