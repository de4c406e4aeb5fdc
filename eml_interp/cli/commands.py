"""The commands of `eml-interp`, and their options."""

import argparse
import gc
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from eml_interp.cache.files import write_atomically
from eml_interp.cli import check
from eml_interp.cli.errors import UsageError, print_error
from eml_interp.execution import ENGINES, NOT_RUN, Invocation, exit_status, run_as_process
from eml_interp.syntax.source import Source


def run_command(words: Sequence[str]) -> int:
    try:
        options = _parser().parse_args(words)
    except SystemExit as request:  # After --help, which has yet to be flushed.
        return exit_status(request)
    try:
        status: int = options.command(options)
    except UsageError as error:
        print_error(error)
        return NOT_RUN
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="eml-interp", description="Run and check EML programs.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run a program",
        usage="%(prog)s [--engine interp|cpython] [--max-steps N] [--trace FILE] FILE [ARG...]",
    )
    run.add_argument(
        "--engine",
        choices=ENGINES,
        default="interp",
        help="the interpreter (default), or CPython on the program's expansion",
    )
    run.add_argument("--max-steps", type=_count, metavar="N", help="stop after N statements")
    run.add_argument("--trace", type=Path, metavar="FILE", help="write eml-trace-v1 events to FILE")
    run.add_argument(
        "program", nargs=argparse.REMAINDER, metavar="FILE", help="the program, then its arguments"
    )
    run.set_defaults(command=_run)

    check.add_arguments(
        commands.add_parser("check", help="report errors, warnings and hints; run nothing")
    )

    transpile = commands.add_parser("transpile", help="write a module's Python expansion")
    transpile.add_argument("file", type=Path, metavar="FILE")
    transpile.add_argument("-o", "--output", type=Path, metavar="OUT", help="default: stdout")
    transpile.set_defaults(command=_transpile)

    commands.add_parser("repl", help="run statements as you type").set_defaults(command=_repl)
    return parser


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _run(options: argparse.Namespace) -> int:
    words = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not words:
        raise UsageError("run needs the FILE of a program")
    if options.engine != "interp" and (options.trace or options.max_steps is not None):
        raise UsageError("--trace and --max-steps need --engine interp")
    file, *arguments = words
    trace = None
    if options.trace:
        _protect_sources(options.trace, Path(file))
        trace = options.trace.open("w", encoding="utf-8")

    try:
        return run_as_process(Invocation(file, arguments, options.engine, options.max_steps, trace))
    finally:
        # Every event is flushed, so closing can only repeat a failure that is already raised.
        with suppress(OSError):
            if trace:
                trace.close()


def _transpile(options: argparse.Namespace) -> int:
    from eml_interp.api import transpile

    source = Source.read(str(options.file))
    expansion = transpile(source.text, source.name).encode()
    if options.output:
        _protect_sources(options.output, options.file)
        write_atomically(options.output, expansion)
    else:
        sys.stdout.buffer.write(expansion)
    return 0


def _repl(_options: argparse.Namespace) -> int:
    from eml_interp.cli.repl import interact

    gc.enable()
    return interact()


def _protect_sources(output: Path, program: Path) -> None:
    """`run --trace main.eml input.txt` is an easy slip, and would cost the program."""
    program.stat()
    if output.exists() and (output.suffix == ".eml" or output.samefile(program)):
        raise UsageError(f"{output}: this is EML source, and will not be overwritten")
