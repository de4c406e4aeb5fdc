"""What every command prints with: lines, tables, progress, and commands to paste into a shell."""

import os
import shlex
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.text import Text

from harness.run.pool import OnProgress
from harness.suite.folder import nearest_suite, shipped_suite
from harness.suite.model import Case, Program
from harness.text import visible


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with status 1, which here means a divergence."""
        raise BrokenPipeError


def _console(*, stderr: bool = False) -> Console:
    """Under `NO_COLOR`, or away from a terminal, it writes no escape sequence for any style."""
    is_plain = bool(os.environ.get("NO_COLOR"))
    return _Console(stderr=stderr, soft_wrap=True, color_system=None if is_plain else "auto")


def print_lines(lines: Iterable[Text]) -> None:
    out = _console()
    for line in lines:
        if out.color_system:
            out.print(line)
        else:
            print(line.plain)  # Many times faster, which shows in a suite of thousands.
    out.file.flush()


def table(rows: Sequence[Sequence[Text]]) -> Iterator[Text]:
    """Align columns. rich's `Table` would wrap cells, and is slow for thousands of rows."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        line = Text()
        for cell, width in zip(row, widths, strict=True):
            line.append_text(cell).append(" " * (width + 2 - cell.cell_len))
        line.rstrip()
        yield line


def plain(lines: Iterable[Text]) -> str:
    return "\n".join(line.plain for line in lines)


def indented(lines: Iterable[Text], width: int) -> Iterator[Text]:
    return (Text.assemble(" " * width, line) for line in lines)


@contextmanager
def progress(log_seconds: float = 30) -> Iterator[OnProgress]:
    """Show a bar at a terminal. In a log, print the words at most every `log_seconds`, if new."""
    errors = _console(stderr=True)
    if errors.file.isatty():
        from rich import progress as bars  # It is slow to import.

        words = bars.TextColumn("{task.description}", markup=False)
        columns = (bars.BarColumn(), bars.TimeElapsedColumn(), words)
        with bars.Progress(*columns, console=errors, transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda share, text: bar.update(task, completed=share * 0.999, description=text)
        return
    logged_at, logged = time.monotonic(), ""

    def log(share: float, text: str) -> None:
        nonlocal logged_at, logged
        if text != logged and time.monotonic() - logged_at >= log_seconds:
            logged_at, logged = time.monotonic(), text
            errors.print(Text(f"eml-harness: {text}"))

    yield log


def harness_command(verb: str, program: Program, case: Case, *options: str) -> str:
    """It names the suite unless that is the one that the command would find from here."""
    suite, nearest = program.suite.resolve(), nearest_suite(Path.cwd())
    words = [*options]
    if suite != (nearest and nearest.resolve()):
        words += ["--shipped"] if suite == shipped_suite() else ["--suite", str(program.suite)]
    target = program.target(case)
    words = [*words, "--", target] if target.startswith("-") else [target, *words]
    return shell_words(["eml-harness", verb, *words])


def shell_words(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = word.replace("\\", "\\\\").replace("'", "\\'").encode("utf-8", "surrogateescape")
    return f"$'{visible(escaped.decode('ascii', 'surrogateescape'))}'"
