"""One run of a program, from its file to its exit status."""

# pathlib and contextlib take too long to import.
# ruff: noqa: PTH118, PTH119, SIM105

from __future__ import annotations

import atexit
import gc
import os
import sys

from eml_interp.host import Changes
from eml_interp.host.imports import Modules
from eml_interp.program import read_program
from eml_interp.records import Record
from eml_interp.runtime.budgets import Steps
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TextIO

    from eml_interp.execution.debugger import Debugger
    from eml_interp.host.imports import Engine
    from eml_interp.program import Program
    from eml_interp.runtime.probes import Probes
    from eml_interp.runtime.tracing import Tracer
    from eml_interp.syntax.source import Source

ENGINES = ("interp", "cpython")
INTERRUPTED = 130
NOT_RUN = 2
"""The exit status for a wrong command line, an unreadable file or a compile error."""


class Invocation(Record):
    program: Program | str
    arguments: Sequence[str]
    engine: str
    max_steps: int | None = None
    trace: TextIO | None = None
    probes: Probes | None = None
    in_memory: Sequence[Source] = ()
    """The modules that are not files, such as those of a bundle."""
    name: str | None = None
    """The program's `sys.argv[0]`, if that is not its file."""
    debugger: Debugger | None = None

    @property
    def file(self) -> str:
        return self.program if isinstance(self.program, str) else self.program.entry.source.name


class Ending(Record):
    status: int
    error: BaseException | None
    """The uncaught exception, other than `SystemExit`: `StepLimitExceeded` if steps ran out."""
    steps: int | None
    """The number of steps taken, or `None` without `max_steps`."""


def run_program(
    invocation: Invocation, changes: Changes, on_loaded: Callable[[], None] = lambda: None
) -> Ending:
    """Run a program. What it changes in the process stays until `changes` are undone."""
    steps = None if invocation.max_steps is None else Steps(invocation.max_steps)
    if invocation.trace is None:
        return _run(invocation, changes, on_loaded, steps, None)

    from eml_interp.runtime.tracing import Tracer

    tracer = Tracer(invocation.trace, invocation.file, steps)
    try:
        ending = _run(invocation, changes, on_loaded, steps, tracer)
    except CompileError as error:
        codes = [diagnostic.code for diagnostic in error.diagnostics]
        place = {"file": error.diagnostics[0].file, "line": error.diagnostics[0].line}
        tracer.emit("eml:compile:error", **place, count=len(codes), codes=codes)
        raise
    if failure := tracer.failure:
        raise OSError(failure.errno, failure.strerror, getattr(invocation.trace, "name", "trace"))
    return ending


def run_as_process(invocation: Invocation) -> int:
    """Run a program that has the process to itself, and return its exit status."""
    # The program's threads and exit handlers outlive its last statement; this runs after them.
    atexit.register((changes := Changes()).undo)
    ending = run_program(invocation, changes, on_loaded=_enable_collector)
    if isinstance(ending.error, OSError):
        from eml_interp.host.stdout import is_failure_of_stdout

        if is_failure_of_stdout(ending.error):
            raise ending.error
    return ending.status


def _enable_collector() -> None:
    """Freeze the objects made so far, so that the program's garbage collections skip them."""
    gc.freeze()
    gc.enable()


def exit_status(request: SystemExit) -> int:
    if request.code is None or isinstance(request.code, int):
        return int(request.code or 0)
    report(f"{request.code}\n")
    return 1


def report(text: str) -> None:
    """Writes to stderr, after everything that the program has printed."""
    try:
        sys.stdout.flush()
    except (OSError, ValueError):
        pass
    try:
        sys.stderr.write(text)
    except (OSError, ValueError):
        pass


def _run(
    invocation: Invocation,
    changes: Changes,
    on_loaded: Callable[[], None],
    steps: Steps | None,
    tracer: Tracer | None,
) -> Ending:
    program = invocation.program
    if isinstance(program, str):
        program = read_program(program, invocation.in_memory)

    def ending(status: int, error: BaseException | None = None) -> Ending:
        return Ending(status, error, min(steps.spent, steps.limit) if steps else None)

    debugger = invocation.debugger or (
        _debugger(program) if invocation.engine == "interp" else None
    )
    if debugger and invocation.probes is None:
        invocation = invocation.replacing(probes=debugger)
    make_engine = _engine(invocation, program, steps, tracer)
    on_loaded()
    modules = Modules(program.siblings.get, make_engine)
    modules.main.__file__ = os.path.join(program.folder, os.path.basename(invocation.file))
    if tracer:
        tracer.emit("eml:run:start", statements=len(program.entry.tree.body))
        if isinstance(tracer.failure, BrokenPipeError):
            return ending(1)
    argv = [invocation.name or invocation.file, *invocation.arguments]
    modules.start_script(program.folder, argv, changes)
    if debugger:
        debugger.attach(modules, program.by_file, changes)
    status = 0
    try:
        modules.engine.execute(program.entry, vars(modules.main))
    except CompileError:
        raise
    except SystemExit as request:
        status = exit_status(request)
    except BaseException as error:
        _report_uncaught(error, program, tracer, debugger)
        return ending(INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1, error)
    if tracer:
        counts = {"outputs": tracer.outputs, "anomalies": tracer.anomalies}
        tracer.emit("eml:run:done", ok=status == 0, **counts)
    return ending(status)


def _report_uncaught(
    error: BaseException, program: Program, tracer: Tracer | None, debugger: Debugger | None
) -> None:
    from eml_interp.execution.tracebacks import format_uncaught, message_of, place_of
    from eml_interp.host.stdout import is_failure_of_stdout

    if not is_failure_of_stdout(error):
        if debugger and isinstance(error, Exception):
            debugger.post_mortem(error)
        report(format_uncaught(error, program.by_file))
    if tracer:
        from eml_interp.runtime.tracing import without_addresses

        fields = {"error": type(error).__name__, "message": without_addresses(message_of(error))}
        tracer.emit("eml:run:error", **place_of(error, program.by_file), **fields)


def _debugger(program: Program) -> Debugger | None:
    """Return a debugger if the program names `breakpoint`. Any other is spared its cost."""
    trees = [m.tree for m in program.by_file.values() if "breakpoint" in m.source.text]
    if not any(type(node) is n.Name and node.id == "breakpoint" for node in n.walk(*trees)):
        return None
    from eml_interp.execution.debugger import Debugger

    return Debugger()


def _engine(
    invocation: Invocation, program: Program, steps: Steps | None, tracer: Tracer | None
) -> Callable[[Modules], Engine]:
    if invocation.engine == "cpython":
        from eml_interp.python.engine import CPython, compiled

        code = {file: compiled(module) for file, module in program.by_file.items()}
        return lambda modules: CPython(modules, code)
    from eml_interp.runtime.interpreter import Interpreter

    return lambda modules: Interpreter(modules, steps, tracer, invocation.probes)
