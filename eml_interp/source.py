"""Program text, and places in it."""

import codecs
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Position(NamedTuple):
    """A place in the text as written. Both count characters from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Source:
    """One module's text, without a BOM and with `\\n` as its only line end.

    Bytes that are not UTF-8 are kept as lone surrogates, so the lexer can say where they are.
    """

    name: str
    text: str

    @classmethod
    def of(cls, content: str | bytes, name: str) -> "Source":
        if isinstance(content, bytes):
            content = content.decode("utf-8", "surrogateescape")
        text = content.removeprefix(codecs.BOM_UTF8.decode())
        return cls(name, text.replace("\r\n", "\n").replace("\r", "\n"))

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""


def printable(text: str) -> str:
    """`text` with everything that a terminal would act on, or hide, spelled as an escape."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)
