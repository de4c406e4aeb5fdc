"""The parser. Any text gives either a tree or a `CompileError` with a position."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from lark import Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from eml_interp.syntax import nodes
from eml_interp.syntax.diagnostics import CompileError, Diagnostic
from eml_interp.syntax.display import PlainText
from eml_interp.syntax.hints import hint_for, is_email, is_python_keyword
from eml_interp.syntax.layout import Layout, offset
from eml_interp.syntax.limits import MAX_ERRORS, find_excess
from eml_interp.syntax.literals import number_value
from eml_interp.syntax.recovery import Recovery
from eml_interp.syntax.reductions import Reductions
from eml_interp.syntax.source import MAX_CHARACTERS, Position, Source
from eml_interp.syntax.spelling import Spelling
from eml_interp.syntax.tables import lalr_parser

_DESCRIPTIONS = {
    "_NEWLINE": "end of line",
    "_INDENT": "indentation",
    "_DEDENT": "end of block",
    "$END": "end of file",
    "STRING": "string",
}
_WORTH_EXPECTING = (
    ("_INDENT", "an indented block"),
    ("DEF", "a statement"),
    ("EXCEPT", "'except' or 'finally'"),
    ("STRING", "an expression"),
    ("NAME", "a name"),
    ("NUMBER", "a number"),
)
# With a byte order mark, and without.
_WIDE_STARTS = {
    "UTF-32": "\udcff\udcfe\0\0|\0\0\udcfe\udcff|([^\0]\0{3}){2}|(\0{3}[^\0]){2}",
    "UTF-16": "\udcff\udcfe|\udcfe\udcff|([^\0]\0){2}|(\0[^\0]){2}",
}


class IncompleteError(CompileError):
    """The text stops in the middle of something, so more lines could mend it."""


def parse(source: Source) -> tuple[nodes.Module, Spelling]:
    """Return a module's tree, or raise `CompileError` with all of its syntax errors."""
    if len(source.text) > MAX_CHARACTERS:
        message = f"the file has more than {MAX_CHARACTERS:,} characters"
        hint = "split it into modules, or read its data from a file"
        raise CompileError([Diagnostic.at(source, Position(1, 1), "E_LEX", message, hint)])
    plain = PlainText(source)
    errors: list[Diagnostic] = []
    try:
        module, spelling = _module(plain, errors)
    except CompileError as error:
        if is_email(source.text):
            message = "this is an e-mail message, not an EML program"
            hint = "EML (Efficient New Language) shares only the extension .eml with e-mail"
            raise plain.error(0, "E_PARSE", message, hint) from None
        _require_utf8(plain)  # Text in another encoding has no further errors worth reading.
        kind = CompileError if errors else type(error)
        _recover(source, error, errors)
        raise kind(_listed(errors)) from None
    if errors:
        raise CompileError(_listed(errors))
    if excess := find_excess(module):
        raise CompileError([Diagnostic.at(source, excess[0], "E_PARSE", excess[1])])
    return module, spelling


def _recover(source: Source, error: CompileError | None, errors: list[Diagnostic]) -> None:
    """Add the error that stopped the parser to `errors`, then those of the text after it."""
    recovery = Recovery(source)
    while error and len(errors) <= MAX_ERRORS:
        cause, beginnings = recovery.skip(error.diagnostics[0], isinstance(error, IncompleteError))
        error, lesser = _next_errors(beginnings)
        errors += [cause, *lesser]


def _next_errors(beginnings: Iterable[PlainText]) -> tuple[CompileError | None, list[Diagnostic]]:
    """Return the error that stops the parser, if any, and those before it that do not."""
    stop, lesser = None, list[Diagnostic]()
    for plain in beginnings:
        stop, lesser = None, []
        try:
            _module(plain, lesser)
        except IncompleteError as error:
            stop = error
        except CompileError as error:
            return error, lesser
    return stop, lesser


def _listed(errors: list[Diagnostic]) -> list[Diagnostic]:
    ordered = sorted(errors, key=lambda each: (each.line, each.column))
    message = f"there are more errors from here on; only {MAX_ERRORS} are shown"
    more = [each.replacing(message=message, hint=None) for each in ordered[MAX_ERRORS:][:1]]
    return ordered[:MAX_ERRORS] + more


def lex(plain: PlainText) -> Iterator[Token]:
    _require_utf8(plain)
    # `Lark.lex` would build a lexer each time.
    lexer: Any = lalr_parser().parse_interactive(plain.text).lexer_thread
    try:
        yield from lexer.lex(None)
    except UnexpectedCharacters as error:
        raise _bad_character(plain, error.char, error.pos_in_stream or 0) from None


def _require_utf8(plain: PlainText) -> None:
    for encoding, start in _WIDE_STARTS.items():
        if re.match(start, plain.text):
            raise plain.error(0, "E_LEX", f"the file is {encoding}", "save it as UTF-8")
    if bad := re.search("[\ud800-\udfff]", plain.text):
        message = f"byte 0x{ord(bad[0]) & 0xFF:02X} is not UTF-8"
        raise plain.error(bad.start(), "E_LEX", message, "save the file as UTF-8")


def _module(plain: PlainText, errors: list[Diagnostic]) -> tuple[nodes.Module, Spelling]:
    """Raise the first error that stops the parser. Those that do not are added to `errors`."""
    reductions, layout = Reductions(plain, errors), Layout(plain)
    try:
        for token in layout.tokens(lex(plain)):
            _check_token(plain, token)
            if token.type != "$END":
                reductions.feed(token)
        return reductions.finish(token), reductions.spelling
    except UnexpectedToken as error:
        raise _bad_token(plain, error.token, error.expected, layout.brackets) from None


def _check_token(plain: PlainText, token: Token) -> None:
    if token.type == "NAME" and is_python_keyword(token):
        message = f"'{token}' is a Python keyword, which EML neither has nor takes as a name"
        raise _error(plain, offset(token), "E_PARSE", message)
    if token.type == "NUMBER":
        try:
            number_value(token)
        except ValueError as error:
            raise plain.error(offset(token), "E_LEX", str(error)) from None


def _error(plain: PlainText, start: int, code: str, message: str) -> CompileError:
    return plain.error(start, code, message, hint_for(plain.text, start))


def _bad_character(plain: PlainText, character: str, start: int) -> CompileError:
    if character in "\"'":
        is_curly = re.search("[\u2018-\u201f]", plain.text[start:].partition("\n")[0])
        hint = "a curly quote does not close it" if is_curly else None
        error = plain.error(start, "E_LEX", "this string is never closed", hint)
        return IncompleteError(error.diagnostics)
    message = f"unexpected character {character!r}"
    if not character.isascii():
        message += f" ({unicodedata.name(character, 'unnamed')})"
    return _error(plain, start, "E_LEX", message)


def _bad_token(
    plain: PlainText, token: Token, expected: set[str], brackets: list[Token]
) -> CompileError:
    start = offset(token)
    at_end = not token.value and start >= len(plain.text.rstrip())
    if at_end and brackets:
        message = f"this '{brackets[-1]}' is never closed"
        return IncompleteError(plain.error(offset(brackets[-1]), "E_PARSE", message).diagnostics)

    message = "unexpected " + _DESCRIPTIONS.get(token.type, f"'{token.value}'")
    wanted = next((text for kind, text in _WORTH_EXPECTING if kind in expected), None)
    if "DEF" in expected and "NAME" not in expected:
        wanted = "'def'"
    if wanted:
        message += f"; expected {wanted}"
    elif token.type == "_NEWLINE" and "COLON" in expected:
        message += "; is a ':' missing?"
    if (
        brackets
        and (line := plain.position(offset(brackets[-1])).line) < plain.position(start).line
    ):
        message += f" (the '{brackets[-1]}' of line {line} is still open)"
    error = _error(plain, start, "E_PARSE", message)
    return IncompleteError(error.diagnostics) if at_end and token.type != "_NEWLINE" else error
