"""Line ends and indentation, turned into the tokens that the grammar speaks of.

Lark's own `Indenter` is not used: it counts a tab as eight columns where EML counts one, and its
errors have no position.
"""

from collections.abc import Iterable, Iterator

from lark import Token

from eml_interp.syntax.display import PlainText
from eml_interp.syntax.limits import MAX_BRACKETS, MAX_INDENTS


def offset(token: Token) -> int:
    assert token.start_pos is not None
    return token.start_pos


class Layout:
    """One pass over one module's tokens. `brackets` are those open before the current token."""

    def __init__(self, plain: PlainText) -> None:
        self.brackets: list[Token] = []
        self._plain = plain
        self._indents = [0]

    def tokens(self, lexed: Iterable[Token]) -> Iterator[Token]:
        line_is_empty = True
        for token in lexed:
            if token.type == "_NEWLINE":
                if not (line_is_empty or self.brackets):
                    yield token
                    line_is_empty = True
                continue
            if line_is_empty:
                yield from self._indentation(token)
                line_is_empty = False
            yield token
            self._track_bracket(token)

        end = len(self._plain.text.rstrip())
        if not line_is_empty:
            yield Token("_NEWLINE", "", end)
        for _ in self._indents[1:]:
            yield Token("_DEDENT", "", end)
        yield Token("$END", "", end)

    def _indentation(self, first: Token) -> Iterator[Token]:
        start = offset(first)
        width = self._plain.position(start).column - 1
        if width > self._indents[-1]:
            if len(self._indents) > MAX_INDENTS:
                message = f"blocks are indented more than {MAX_INDENTS} deep here"
                raise self._plain.error(start, "E_PARSE", message)
            self._indents.append(width)
            yield Token("_INDENT", "", start)
        elif width not in self._indents:
            hint = "a tab counts as one column" if "\t" in self._plain.text[:start] else None
            message = "this indentation matches no enclosing block"
            raise self._plain.error(start, "E_LEX", message, hint)
        while width < self._indents[-1]:
            self._indents.pop()
            yield Token("_DEDENT", "", start)

    def _track_bracket(self, token: Token) -> None:
        if token.value in ("(", "[", "{"):
            if len(self.brackets) == MAX_BRACKETS:
                message = f"brackets are nested more than {MAX_BRACKETS} deep here"
                raise self._plain.error(offset(token), "E_PARSE", message)
            self.brackets.append(token)
        elif token.value in (")", "]", "}"):
            self.brackets.pop()  # The parser took the token, so there is one to close.
