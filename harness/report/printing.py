"""The console, as every command sees it."""

import os
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with status 1, which here means a divergence."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    """Under `NO_COLOR`, or away from a terminal, it writes no escape sequence for any style."""
    is_plain = bool(os.environ.get("NO_COLOR"))
    return _Console(stderr=stderr, soft_wrap=True, color_system=None if is_plain else "auto")


def print_lines(lines: Iterable[Text]) -> None:
    out = console()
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
        gaps = (" " * (width + 2 - cell.cell_len) for cell, width in zip(row, widths, strict=True))
        line = Text().join(map(Text.assemble, row, gaps))
        line.rstrip()
        yield line


def plain(lines: Iterable[Text]) -> str:
    return "\n".join(line.plain for line in lines)
