"""From the content of a `.in` file to the lines that are typed."""

import codecs
import re
from dataclasses import replace

from harness.suite.documents import as_utf8
from harness.suite.errors import SuiteError
from harness.suite.model import END_OF_FILE, Input
from harness.text import decoded, encoded, is_crlf

LONGEST_LINE = 4095
"""A terminal echoes a longer line whole, and silently cuts it for the program."""

_MOST_LINES = 1_000_000
_ESCAPES = {b"r": b"\r", b"t": b"\t", b"e": b"\x1b", b"\\": b"\\"}
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|.?)", re.DOTALL)
_SPELLINGS = {key.decode(): f"\\{letter.decode()}" for letter, key in _ESCAPES.items()}


def with_typed(given: Input, content: bytes, origin: str, screen: bytes | None = None) -> Input:
    """Return the input with the lines, or the keys, of a `.in` file or of text that is piped in.

    Blank lines and spaces always stay. A last line without a newline is entered all the same.
    `screen` is the recording, if the lines have one. Only then can a CR end a line and be typed.
    A piped input takes every byte as it is.
    """
    if max(content.count(b"\n"), content.count(b"\r")) > _MOST_LINES:
        raise SuiteError(f"{origin}: more than the limit of {_MOST_LINES:,} typed lines")
    if given.is_piped:
        return replace(given, keystrokes=tuple(re.findall(rb"[^\n]*\n|[^\n]+", content)))
    text = as_utf8(content)
    if screen is None or given.is_keys or is_crlf(text) or b"\n" not in text:
        text = text.replace(b"\r\n" if b"\n" in text else b"\r", b"\n")
    lines = text.removesuffix(b"\n").split(b"\n") if text else []
    for number, line in enumerate(lines, start=1):
        if reason := _untypeable(line, screen):
            raise SuiteError(f"{origin}:{number}: {reason}")
    if not given.is_keys:
        return given.with_lines(lines)
    keys = (_keys(line, f"{origin}:{number}") for number, line in enumerate(lines, start=1))
    return given.with_lines([*keys, *given.lines])


def typed_text(given: Input) -> bytes:
    """Return the content of the input's `.in` file.

    If the lines themselves look like the work of an editor, the file gets that once more.
    """
    if given.is_piped:
        return b"".join(given.keystrokes)
    text = b"".join((_spelled(each) if given.is_keys else each) + b"\n" for each in given.lines)
    if is_crlf(text):
        text = text.replace(b"\n", b"\r\n")
    return text if as_utf8(text) == text else codecs.BOM_UTF8 + text


def _untypeable(line: bytes, screen: bytes | None) -> str | None:
    """Say why a terminal would not hand over the line as it is, or why it looks damaged."""
    if len(line) > LONGEST_LINE:
        return f"the line has {len(line)} bytes, and a terminal takes at most {LONGEST_LINE}"
    if END_OF_FILE in line:
        return 'Ctrl-D cannot be part of a line; to type end of file, set end = "eof"'
    if b"\0" in line and line + b"\n" not in (screen or b""):
        return "the line holds a NUL byte, as UTF-16 does; save the file as UTF-8"
    if line.endswith(b"\r") and screen is not None and line + b"\n" not in screen:
        return "this line ends in CRLF, and others in LF; save the file with one kind of line end"
    return None


def _keys(line: bytes, place: str) -> bytes:
    def unescaped(match: re.Match[bytes]) -> bytes:
        if len(match[1]) == 3:
            return bytes.fromhex(match[1][1:].decode())
        if match[1] not in _ESCAPES:
            known = r"\r (Enter), \t, \e, \xNN and \\"
            raise SuiteError(f"{place}: {decoded(match[0])} is no escape; there are {known}")
        return _ESCAPES[match[1]]

    if not line:
        raise SuiteError(rf"{place}: an empty line sends no key; Enter is written \r")
    return _ESCAPE.sub(unescaped, line)


def _spelled(keys: bytes) -> bytes:
    """Escape what an editor would hide or trim, the space included."""

    def spelled(character: str) -> str:
        if character.isprintable() and character != " ":
            return character
        return "".join(f"\\x{byte:02x}" for byte in encoded(character))

    return "".join(_SPELLINGS.get(each) or spelled(each) for each in decoded(keys)).encode()
