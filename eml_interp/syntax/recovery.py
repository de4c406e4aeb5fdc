"""Going on after a syntax error, so that all of a module's errors are reported at once.

The statement with the error is skipped. The text after it is parsed afresh, behind a few valid
lines that stand in for that statement and for the headers of the blocks around it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from eml_interp.syntax.diagnostics import Diagnostic
from eml_interp.syntax.display import STRING_OR_COMMENT, PlainText
from eml_interp.syntax.source import Position, Source

_STRUCTURE = re.compile(rf"{STRING_OR_COMMENT.pattern}|[()\[\]{{}}\n]", re.DOTALL)
_LINE_WITH_CODE = re.compile(r"(?m)^([ \t]*+)(?=[^#\n])(\w*)")
_IMPORT = re.compile(r"(?ma)^[ \t]*+(?:import|from)[ \t]+(\w+)")
_LOOKAHEAD = 4000
"""How many characters are read after an error at first, so that each error costs little."""
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")

# A stand-in must admit the clauses that could follow the statement. Most are `if`, even for a
# statement that is no header at all, because it may stand before a wrongly indented `if`.
_IF, _TRY, _OTHER = ("if 1:",), ("try:", " pass", "except E:"), ("while 1:",)
_HEADERS = {"try": _TRY, "except": _TRY, "for": _OTHER, "while": _OTHER}
_HEADER_BEFORE = {"elif": _IF, "else": _IF, "except": _TRY, "finally": _TRY}


class _Statement(NamedTuple):
    start: int
    indent: int
    keyword: str


class Recovery:
    """A reader that moves through one module, from each syntax error to the next."""

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", source.text))]
        self._read = 0
        self._blocks: list[_Statement] = []
        """The statement that was read last, after the headers of the blocks that it is in."""

    def skip(
        self, error: Diagnostic, is_incomplete: bool
    ) -> tuple[Diagnostic, Iterable[PlainText]]:
        """Return what to report for `error`, and the text that is still to be parsed.

        That text comes as ever longer beginnings of it, and the last one is all of it.

        A quote or a bracket that is left open stops the parser only on a later line. Then the
        quote or the bracket is what is reported.
        """
        at = self._line_starts[error.line - 1] + error.column - 1
        if at < self._read or not (statement := self._advance(at)):
            return error, ()
        if (quote := self._open_quote(statement, at)) is not None:
            if quote < self._line_starts[error.line - 1]:
                error = self._error(quote, "E_LEX", "this string is not closed on its line")
            end = self._end_by_layout(statement, quote, lists_go_on=False)
        elif is_incomplete:
            return error, ()
        else:
            before = max(statement.start, self._line_starts[error.line - 1] - 1)
            _, bracket = self._end_by_brackets(statement.start, at + _LOOKAHEAD)
            limit = self._end_by_layout(statement, before, lists_go_on=bracket is None)
            end, bracket = self._end_by_brackets(statement.start, limit)
            if bracket is not None and end <= at:
                message = f"this '{self._text[bracket]}' is never closed"
                error = self._error(bracket, "E_PARSE", message)
        self._read = end
        return error, self._rest()

    def _advance(self, at: int) -> _Statement | None:
        """Read up to the statement that holds the offset `at`, and return it."""
        while (statement := self._statement_from(self._read)) and statement.start <= at:
            while self._blocks and self._blocks[-1].indent >= statement.indent:
                self._blocks.pop()
            self._blocks.append(statement)
            self._read, _ = self._end_by_brackets(statement.start, at + 1)
            if self._read > at or not self._statement_from(self._read):
                return statement
        return None

    def _statement_from(self, offset: int) -> _Statement | None:
        match = _LINE_WITH_CODE.search(self._text, offset)
        return match and _Statement(match.start(), len(match[1]), match[2])

    def _end_by_brackets(self, start: int, limit: int) -> tuple[int, int | None]:
        """Return the end of the statement at `start`, and any bracket that it leaves open.

        From `limit` on, a line end ends the statement even inside brackets.
        """
        brackets = []
        for match in _STRUCTURE.finditer(self._text, start):
            if match[0] in _OPENERS:
                brackets.append(match.start())
            elif match[0] in _CLOSERS:
                del brackets[-1:]
            elif match[0] == "\n" and (not brackets or match.end() >= limit):
                return match.end(), brackets[-1] if brackets else None
        return len(self._text), brackets[-1] if brackets else None

    def _end_by_layout(self, statement: _Statement, offset: int, lists_go_on: bool) -> int:
        """Return the first line after `offset` that looks like the start of another statement."""
        previous = self._code_on_line(offset)
        for match in _LINE_WITH_CODE.finditer(self._text, offset + 1):
            line = self._code_on_line(match.start())
            is_outdented = len(match[1]) <= statement.indent and not line.startswith(_CLOSERS)
            is_item = lists_go_on and previous.endswith((",", *_OPENERS))
            if (is_outdented and not is_item) or previous.endswith(":"):
                return match.start()
            previous = line
        return len(self._text)

    def _open_quote(self, statement: _Statement, at: int) -> int | None:
        """Return the quote, at or before `at`, of a string that was meant to end on its line.

        A string may span lines. It was not meant to if the line where it ends has its own quotes
        in pairs, or if it never ends.
        """
        for match in STRING_OR_COMMENT.finditer(self._text, statement.start, at + _LOOKAHEAD):
            if match.start() > at:
                break
            if match["quotes"] in ("'", '"') and "\n" in match[0]:
                own = STRING_OR_COMMENT.finditer(self._line(match.end() - 1))
                if _is_open(match) or not any(map(_is_open, own)):
                    return match.start()
        return None

    def _rest(self) -> Iterator[PlainText]:
        if not (following := self._statement_from(self._read)):
            return
        stand_ins = [] if self._blocks[0].indent == 0 else [*_OTHER]
        for statement in self._blocks:
            header = _HEADERS.get(statement.keyword, _IF)
            if statement is self._blocks[-1] and following.indent <= statement.indent:
                header = (*_HEADER_BEFORE.get(following.keyword, _OTHER), " pass")
            stand_ins += [" " * statement.indent + line for line in header]
        first_line = self._position(following.start).line - len(stand_ins)
        end, length = 0, _LOOKAHEAD
        while end < len(self._text):
            end = self._text.find("\n", following.start + length) + 1 or len(self._text)
            part = "\n".join([*stand_ins, self._text[following.start : end]])
            yield PlainText(self._source, part, first_line)
            length *= 4

    def _position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def _line(self, offset: int) -> str:
        return self._source.line(self._position(offset).line)

    def _code_on_line(self, offset: int) -> str:
        return self._line(offset).partition(" #")[0].strip()

    def _error(self, offset: int, code: str, message: str) -> Diagnostic:
        return Diagnostic.at(self._source, self._position(offset), code, message)


def scan_imports(source: Source) -> tuple[str, ...]:
    """Return the modules that a text seems to import, for text that does not parse."""
    return tuple(_IMPORT.findall(source.text))


def _is_open(match: re.Match[str]) -> bool:
    return bool(match["quotes"]) and not match["closing"]
