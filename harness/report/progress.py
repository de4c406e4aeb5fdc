"""How far a command has come, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.text import Text

from harness.report.printing import console
from harness.run.pool import OnProgress


@contextmanager
def progress(log_seconds: float = 30) -> Iterator[OnProgress]:
    """Show a bar at a terminal. In a log, print the words at most every `log_seconds`, if new."""
    errors = console(stderr=True)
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
