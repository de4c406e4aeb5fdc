"""`eml-interp`. It starts once for every session, so a plain `run` imports only what it needs."""

from __future__ import annotations

import gc
import os
import sys

from eml_interp.execution import INTERRUPTED, NOT_RUN, Invocation, run_as_process
from eml_interp.syntax.diagnostics import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_NOT_PROGRAMS = ("run", "check", "transpile", "repl", "-h", "--help", "--version")


def main(argv: Sequence[str] | None = None) -> int:
    gc.disable()  # Until a program starts, next to nothing that is made is garbage.
    _prepare_streams()
    try:
        status = _status(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError:  # Not even stderr can be written.
        status = NOT_RUN
    if status:
        from eml_interp.host.stdout import drop_what_cannot_be_written

        drop_what_cannot_be_written()
    return status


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
        return NOT_RUN
    except OSError as error:
        from eml_interp.cli.errors import print_error

        print_error(error)
        return NOT_RUN
    return status


def _dispatch(words: list[str]) -> int:
    if not words:
        words = ["repl"]
    elif words[0] not in _NOT_PROGRAMS:
        words = ["run", *words]
    # The usual calls are read here, to spare them the import of argparse.
    match words:
        case ["run", file, *arguments] if _is_module(file):
            return run_as_process(Invocation(file, arguments, "interp"))
        case ["run", "--engine", "interp" | "cpython" as engine, file, *arguments] if _is_module(
            file
        ):
            return run_as_process(Invocation(file, arguments, engine))
    from eml_interp.cli.commands import run_command

    return run_command(words)


def _is_module(word: str) -> bool:
    is_file = os.path.isfile(word)  # noqa: PTH113 - pathlib takes too long to import
    return is_file and not word.startswith("-") and not word.lower().endswith(".json")
