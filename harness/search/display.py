"""How far a search has come, and what share of something it reached."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from harness.report import printing

Meter: TypeAlias = Callable[[float, str], None]
"""Takes the share of the work that is done, and a few words on it."""

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def meter() -> Iterator[Meter]:
    """A bar on stderr if that is a terminal; otherwise, as for a log, a line now and then."""
    console = printing.console(stderr=True)
    is_live = console.file.isatty()
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not is_live) as bar:
        task, last_line = bar.add_task("", total=1), bar.get_time()

        def show(share: float, words: str) -> None:
            nonlocal last_line
            bar.update(task, completed=min(share, 0.999), description=words)
            if not is_live and bar.get_time() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = bar.get_time()
                console.print(Text(f"eml-harness: {words}"))

        yield show


def percentage(part: int, whole: int) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{part * 1000 // whole / 10 if whole else 100:.1f}%"
