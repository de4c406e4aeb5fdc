"""Program text, and places in it."""

# pathlib takes too long to import.
# ruff: noqa: PTH123

from __future__ import annotations

from eml_interp.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

MAX_CHARACTERS = 4_000_000
_MAX_BYTES = 4 * (MAX_CHARACTERS + 2)  # So many bytes are too many characters, whatever they are.


class Position(Record):
    """A place in the text as written. Both count characters from 1."""

    line: int
    column: int

    def __lt__(self, other: Position) -> bool:
        return (self.line, self.column) < (other.line, other.column)


class Source(Record):
    """One module's text, without a BOM and with `\\n` as its only line end.

    Bytes that are not UTF-8 are kept as lone surrogates, so the lexer can say where they are.
    """

    name: str
    text: str
    had_bom: bool = False

    @classmethod
    def of(cls, content: str | bytes, name: str) -> Source:
        if isinstance(content, bytes):
            content = content.decode("utf-8", "surrogateescape")
        text = content.removeprefix("\ufeff")
        return cls(name, text.replace("\r\n", "\n").replace("\r", "\n"), text != content)

    @classmethod
    def read(cls, file: str) -> Source:
        with open(file, "rb") as stream:
            return cls.from_stream(stream, file)

    @classmethod
    def from_stream(cls, stream: BinaryIO, name: str) -> Source:
        """Read a module. Of one that is too large, read only enough for the parser to refuse it."""
        return cls.of(stream.read(_MAX_BYTES), name)

    def line(self, number: int) -> str:
        lines = vars(self).get("_lines") or vars(self).setdefault("_lines", self.text.split("\n"))
        return lines[number - 1] if 0 < number <= len(lines) else ""


def printable(text: str) -> str:
    """Return `text` with escapes for the characters that a terminal would act on or hide."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)
