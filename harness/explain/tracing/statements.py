"""A source file as tokens and statements, in the terms that EML and Python have in common."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<space>\#[^\n]*|\\\n|[^\S\n]+)
      | (?P<string>[A-Za-z]{0,2}(?P<quote>'''|\"\"\"|'|")(?:\\.|[^\\])*?(?P=quote))
      | (?P<number>0[xob]\w+|\d[\d_]*(?:\.\d+)?(?:e[-+]?\d+)?)
      | (?P<name>[A-Za-z_]\w*)
      | (?P<sign>=>|->|:=|(?://|\*\*|<<|>>|[-+*/%<>=!])=?|.)""",
    re.VERBOSE | re.DOTALL,
)
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")


class Location(NamedTuple):
    """A statement, by its file's absolute path and its first line."""

    file: str
    line: int


class Token(NamedTuple):
    kind: str
    """`string`, `number`, `name` or `sign`."""
    text: str
    start: int
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, eq=False)
class Statement:
    """A logical line. The header of a block is a statement of its own."""

    tokens: tuple[Token, ...]
    indent: int
    header: "Statement | None"
    """The statement whose block it is in. An `else` block counts as part of the arm before it."""

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def lines(self) -> range:
        return range(self.line, self.tokens[-1].line + 1)

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def keyword(self) -> str:
        return self.tokens[0].text

    @property
    def is_branch(self) -> bool:
        return self.keyword in ("if", "elif", "while", "for", "case", "except")

    @property
    def function(self) -> "Statement | None":
        return self if self.keyword in ("def", "async") else self.header and self.header.function


@dataclass(frozen=True)
class SourceText:
    text: str
    statements: tuple[Statement, ...]
    by_line: dict[int, Statement]

    @property
    def tokens(self) -> Iterator[Token]:
        return (token for statement in self.statements for token in statement.tokens)

    def margin(self, statement: Statement) -> str:
        return self.text[statement.start - statement.indent : statement.start]

    def written(self, first: Token | Statement, last: Token | Statement | None = None) -> str:
        """Return the text of a token or a statement, or all from the first to the last."""
        return self.text[first.start : (last or first).end]


def read_source(file: str) -> SourceText:
    return split_source(decode_source(Path(file).read_bytes()))


@lru_cache(maxsize=64)
def split_source(text: str) -> SourceText:
    statements: list[Statement] = []
    blocks: list[Statement] = []
    tokens: list[Token] = []
    line, depth = 1, 0
    for match in _TOKEN.finditer(text + "\n"):
        word = match[0]
        if word == "\n" and tokens and depth <= 0:
            indent = tokens[0].start - text.rfind("\n", 0, tokens[0].start) - 1
            while blocks and blocks[-1].indent >= indent + (tokens[0].text in ("elif", "else")):
                blocks.pop()
            statements.append(Statement(tuple(tokens), indent, blocks[-1] if blocks else None))
            if tokens[0].text != "else":
                blocks.append(statements[-1])
            tokens, depth = [], 0
        elif word != "\n" and match.lastgroup != "space":
            tokens.append(Token(match.lastgroup or "", word, match.start(), line))
            depth += (word in OPENING) - (word in CLOSING)
        line += word.count("\n")
    return SourceText(text, tuple(statements), {n: each for each in statements for n in each.lines})
