"""`eml-interp run`, with its options."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from eml_interp.cli.errors import UsageError
from eml_interp.cli.sources import Sources, find_sources
from eml_interp.execution import ENGINES, Invocation, run_as_process
from eml_interp.syntax.source import Source

USAGE = """%(prog)s [OPTION...] FILE|FOLDER|BUNDLE|- [ARG...]
       %(prog)s [OPTION...] -c TEXT [ARG...]"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="interp",
        help="the interpreter (default), or CPython on the program's expansion",
    )
    parser.add_argument("--max-steps", type=_count, metavar="N", help="stop after N steps")
    parser.add_argument(
        "--trace",
        metavar="FILE",
        help="write eml-trace-v1 events to FILE. With -, they go to stdout, "
        "and what the program prints goes to stderr",
    )
    parser.add_argument(
        "-c", dest="text", nargs=argparse.REMAINDER, help="run the next word as a program"
    )
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="FILE",
        help="the program, or - to read it from stdin; then its arguments",
    )
    parser.set_defaults(command=_run)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _run(options: argparse.Namespace) -> int:
    is_traced = options.trace is not None
    if options.engine != "interp" and (is_traced or options.max_steps is not None):
        raise UsageError("--trace and --max-steps need --engine interp")
    if is_traced:
        _restart_with_fixed_hashes(options.words[1:])
    sources, (name, *arguments) = _program(options)
    if sources.entry is None:
        raise UsageError(f"{name}: this folder has no main.eml; name the module to run")
    trace = _open_trace(options.trace) if is_traced else None
    invocation = Invocation(
        sources.entry,
        arguments,
        options.engine,
        options.max_steps,
        trace,
        in_memory=sources.in_memory,
        name=name if sources.in_memory else None,
    )
    try:
        return run_as_process(invocation)
    finally:
        # Every event is flushed, so closing can only repeat a failure that is already raised.
        with suppress(OSError):
            if trace:
                trace.close()


def _program(options: argparse.Namespace) -> tuple[Sources, list[str]]:
    """Return the modules to run, and the program's `sys.argv`."""
    if options.text is not None:
        words = [*options.text, *options.program]  # argparse parts them at a `--`.
        if not words:
            raise UsageError("-c needs the TEXT of a program")
        return Sources.of(Source.of(words[0], "<command>")), ["-c", *words[1:]]
    words = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not words or not words[0]:
        raise UsageError("run needs the FILE of a program")
    if words[0] == "-":
        return Sources.of(Source.from_stream(sys.stdin.buffer, "<stdin>")), words
    if words[0].isalpha() and not os.path.lexists(words[0]):
        raise UsageError(f"{words[0]}: No such file or command; see `eml-interp --help`")
    sources = find_sources(Path(words[0]))
    # A Path drops a leading `./`, which `sys.argv` keeps.
    is_file = sources.entry == str(Path(words[0]))
    return sources._replace(entry=words[0]) if is_file else sources, words


def _restart_with_fixed_hashes(words: list[str]) -> None:
    """Start this process again with PYTHONHASHSEED set, so that sets have one order in all traces.

    Python takes the seed only as it starts. A seed that the user has chosen is kept.
    """
    is_whole_process = sys.orig_argv[-len(words) :] == words
    if is_whole_process and not os.environ.get("PYTHONHASHSEED"):
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def _open_trace(name: str) -> TextIO:
    if name == "-":
        trace = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        return trace
    from eml_interp.files import require_replaceable  # Other runs do without its imports.

    file = Path(name)
    require_replaceable(file, "a trace", lambda start: start.startswith(b'{"stream": "eml"'))
    if file.is_file() and file.stat().st_nlink > 1:
        file.resolve().unlink()  # Its other names keep their content.
    return file.open("w", encoding="utf-8")
