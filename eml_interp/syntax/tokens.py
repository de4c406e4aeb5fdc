"""The places of tokens and nodes in the text as written, for tools that edit source."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from eml_interp.syntax.display import PlainText
from eml_interp.syntax.layout import offset
from eml_interp.syntax.nodes import Module, Node, walk
from eml_interp.syntax.parser import lex, parse
from eml_interp.syntax.source import Position, Source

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
    offset_of = _offsets(written)
    found = []
    for token in lex(plain):
        if token.type == "_NEWLINE":
            continue
        kind = _KINDS.get(token.type, "keyword" if token.isalpha() else "symbol")
        text = str(token) if kind == "string" else "".join(token.split())
        first, last = plain.position(offset(token)), plain.position(offset(token) + len(token))
        found.append(Token(kind, text, offset_of(first), offset_of(last), first.line, first.column))
    return found


def written_spans(written: str, tree: Module) -> dict[Node, tuple[int, int]]:
    """Parse the text again, since spans in the tree would make a cached module slower to load."""
    parsed, spelling = parse(Source.of(written, "<eml>"))
    given, twins = list(walk(*tree.body)), list(walk(*parsed.body))
    if [(type(node), node.at) for node in given] != [(type(twin), twin.at) for twin in twins]:
        raise ValueError("the tree was not parsed from this text")
    offset_of = _offsets(written)
    spans: dict[Node, tuple[int, int]] = {tree: (0, len(written))}
    for node, (first, last) in zip(given, map(spelling.bounds, twins), strict=True):
        spans[node] = offset_of(first), offset_of(last)
    return spans


def _offsets(written: str) -> Callable[[Position], int]:
    """Return a function from a position to its offset in a text that has its BOM and line ends."""
    line_starts = [int(written.startswith("\ufeff"))]
    line_starts += [match.end() for match in re.finditer(r"\r\n?|\n", written)]
    return lambda at: line_starts[at.line - 1] + at.column - 1
