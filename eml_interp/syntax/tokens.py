"""Tokens with their places in the text as written, for tools that edit source."""

import re
from dataclasses import dataclass
from typing import Literal

from eml_interp.syntax.display import PlainText
from eml_interp.syntax.layout import offset
from eml_interp.syntax.parser import lex
from eml_interp.syntax.source import Source

Kind = Literal["name", "keyword", "number", "string", "symbol"]
_KINDS: dict[str, Kind] = {"NAME": "name", "NUMBER": "number", "STRING": "string"}


@dataclass(frozen=True)
class Token:
    """`text` is the plain spelling of `written[start:end]`. `line` and `column` are a node's `at`.

    A run of superscripts has no caret of its own: in `x²`, the token `^` is empty.
    """

    kind: Kind
    text: str
    start: int
    end: int
    line: int
    column: int


def written_tokens(written: str, filename: str) -> list[Token]:
    plain = PlainText(Source.of(written, filename))
    line_starts = [int(written.startswith("\ufeff"))]
    line_starts += [match.end() for match in re.finditer(r"\r\n?|\n", written)]

    found = []
    for token in lex(plain):
        if token.type == "_NEWLINE":
            continue
        kind = _KINDS.get(token.type, "keyword" if token.isalpha() else "symbol")
        text = str(token) if kind == "string" else "".join(token.split())
        first, last = plain.position(offset(token)), plain.position(offset(token) + len(token))
        start, end = (line_starts[at.line - 1] + at.column - 1 for at in (first, last))
        found.append(Token(kind, text, start, end, first.line, first.column))
    return found
