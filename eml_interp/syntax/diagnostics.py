"""Errors, warnings and hints that are found without running a program."""

from __future__ import annotations

from eml_interp.records import Record
from eml_interp.syntax.source import Position, Source, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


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
        line, column = where.line, where.column
        return cls(code, message, source.name, line, column, source.line(line), hint)

    @property
    def is_error(self) -> bool:
        return self.code.startswith("E_")

    def __str__(self) -> str:
        from eml_interp.syntax.excerpts import excerpt

        lines = [
            printable(f"{self.file}:{self.line}:{self.column}: {self.code} {self.message}"),
            *(f"    {line}" for line in excerpt(self.source_line, self.column)),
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


class InternalErrors:
    """A context manager that reports a bug of ours, met on `source`, as `E_INTERNAL`."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, CompileError):
            message = f"a fault in eml-interp, not in this program: {type(error).__name__}: {error}"
            hint = "please report it, with this file"
            fault = Diagnostic.at(self._source, Position(1, 1), "E_INTERNAL", message, hint)
            raise CompileError([fault]) from error
