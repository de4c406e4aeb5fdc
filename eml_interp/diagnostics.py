"""What can be said about a program without running it."""

from __future__ import annotations

from contextlib import contextmanager

from eml_interp.records import Record
from eml_interp.source import Position, Source, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_EXCERPT_REACH = 100


class Diagnostic(Record):
    """An error (`E_…`), a warning (`W_…`), or a `HINT` about valid EML that reads like Python."""

    code: str
    message: str
    file: str
    line: int
    column: int
    source_line: str
    hint: str | None = None

    @classmethod
    def at(
        cls, source: Source, where: Position, code: str, message: str, hint: str | None = None
    ) -> Diagnostic:
        return cls(code, message, source.name, *where, source.line(where.line), hint)

    @property
    def is_error(self) -> bool:
        return self.code.startswith("E_")

    def __str__(self) -> str:
        split = self.column - 1
        before = printable(self.source_line[max(split - _EXCERPT_REACH, 0) : split])
        after = printable(self.source_line[split : split + _EXCERPT_REACH])
        lines = [
            printable(f"{self.file}:{self.line}:{self.column}: {self.code} {self.message}"),
            f"    {before}{after}",
            f"    {''.join(map(_blank, before))}^",
        ]
        if self.hint:
            lines.append(f"    hint: {self.hint}")
        return "\n".join(lines)


class CompileError(Exception):
    """The program cannot run. `diagnostics` holds the errors, in source order."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


@contextmanager
def reporting_own_faults(source: Source) -> Iterator[None]:
    """Around work on `source` that runs none of it, where any surprise is a bug of ours."""
    try:
        yield
    except CompileError:
        raise
    except Exception as error:
        message = f"a fault in eml-interp, not in this program: {type(error).__name__}: {error}"
        hint = "please report it, with this file"
        fault = Diagnostic.at(source, Position(1, 1), "E_INTERNAL", message, hint)
        raise CompileError([fault]) from error


def _blank(character: str) -> str:
    """White space as wide on a terminal as `character`."""
    import unicodedata

    if character == "\t":
        return character
    if unicodedata.combining(character):
        return ""
    return "  " if unicodedata.east_asian_width(character) in "WF" else " "
