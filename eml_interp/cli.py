"""`eml-interp`. It starts once for every session, so a plain `run` imports only what it needs."""

from __future__ import annotations

import atexit
import gc
import os
import sys

from eml_interp.changes import Changes
from eml_interp.diagnostics import CompileError
from eml_interp.running import INTERRUPTED, Invocation, run_program
from eml_interp.source import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

WRONG_CALL = 2


class CallError(Exception):
    pass


def main(argv: Sequence[str] | None = None) -> int:
    gc.disable()  # Until a program starts, next to nothing that is made is garbage.
    _prepare_streams()
    try:
        status = _status(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError:  # Not even stderr can be written.
        status = WRONG_CALL
    if status:
        from eml_interp.output import drop_what_cannot_be_written

        drop_what_cannot_be_written()
    return status


def start(invocation: Invocation) -> int:
    """Runs a program as all that this process is for."""
    # The program's threads and exit handlers outlive its last statement; this runs after them.
    atexit.register((changes := Changes()).undo)
    ending = run_program(invocation, changes, on_loaded=_hand_over_the_collector)
    if isinstance(ending.error, OSError):
        from eml_interp.output import is_failure_of_stdout

        if is_failure_of_stdout(ending.error):
            raise ending.error
    return ending.status


def complain(error: Exception) -> None:
    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        from eml_interp.output import is_failure_of_stdout

        file = error.filename or ("standard output" if is_failure_of_stdout(error) else None)
        text = f"{file}: {error.strerror}" if file else error.strerror
    print(f"eml-interp: {printable(text)}", file=sys.stderr)


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # As after `>&-`.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif stream.encoding == "ascii" and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # The C locale.


def _status(words: list[str]) -> int:
    try:
        status = _dispatch(words)
        try:  # noqa: SIM105 - contextlib takes too long to import
            sys.stdout.flush()
        except (ValueError, AttributeError):
            pass  # The program may have closed it.
    except BrokenPipeError:
        return 1
    except CompileError as error:
        print(error, file=sys.stderr)
        return WRONG_CALL
    except (OSError, CallError) as error:
        complain(error)
        return WRONG_CALL
    return status


def _dispatch(words: list[str]) -> int:
    # The usual calls are read here, to spare them the import of argparse.
    match words:
        case ["run", file, *arguments] if not file.startswith("-"):
            return start(Invocation(file, arguments, "interp"))
        case ["run", "--engine", "interp" | "cpython" as engine, file, *arguments] if (
            not file.startswith("-")
        ):
            return start(Invocation(file, arguments, engine))
    from eml_interp.commands import run_command

    return run_command(words)


def _hand_over_the_collector() -> None:
    """Frozen, our own objects cost nothing in the program's collections, or in those at exit."""
    gc.freeze()
    gc.enable()
