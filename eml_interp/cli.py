"""`eml-interp`. It starts once for every session, so a plain `run` imports only what it needs."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import ExitStack, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from eml_interp.running import Invocation

WRONG_CALL = 2


class CallError(Exception):
    pass


def main(argv: Sequence[str] | None = None) -> int:
    gc.disable()  # Until a program starts, next to nothing that is made is garbage.
    from eml_interp.diagnostics import CompileError
    from eml_interp.running import INTERRUPTED

    words = list(sys.argv[1:] if argv is None else argv)
    try:
        status = _dispatch(words)
        with suppress(ValueError, AttributeError):  # The program may have closed it.
            sys.stdout.flush()
    except BrokenPipeError:
        _abandon_stdout()
        return 1
    except CompileError as error:
        print(error, file=sys.stderr)
        return WRONG_CALL
    except (OSError, CallError) as error:
        complain(error)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_stdout()
        return WRONG_CALL
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def start(invocation: Invocation) -> int:
    """Runs a program as all that this process is for."""
    from eml_interp.running import run_program

    # The program's threads and exit handlers outlive its last statement; this runs after them.
    atexit.register((cleanup := ExitStack()).close)
    return run_program(invocation, cleanup, on_loaded=_hand_over_the_collector).status


def complain(error: Exception) -> None:
    from eml_interp.source import printable

    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"eml-interp: {printable(text)}", file=sys.stderr)


def _dispatch(words: list[str]) -> int:
    from eml_interp.running import Invocation

    # The usual calls are read here, to spare them the import of argparse.
    match words:
        case ["run", file, *arguments] if not file.startswith("-"):
            return start(Invocation(file, arguments, "interp"))
        case ["run", "--engine", "interp" | "cpython" as engine, file, *arguments] if (
            not file.startswith("-")
        ):
            return start(Invocation(file, arguments, engine))
    from eml_interp.commands import run_command

    gc.enable()
    return run_command(words)


def _hand_over_the_collector() -> None:
    """Frozen, our own objects cost nothing in the program's collections, or in those at exit."""
    gc.freeze()
    gc.enable()


def _abandon_stdout() -> None:
    """Or Python's own flush at exit fails too, and says so."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
