"""From the content of a `.in` file to the lines that are typed."""

import re

from harness.suite.encodings import as_utf8
from harness.suite.errors import SuiteError
from harness.suite.model import END_OF_FILE, Input
from harness.text import decoded

LONGEST_LINE = 4095
"""A terminal echoes a longer line whole, and silently cuts it for the program."""

_MOST_LINES = 1_000_000
_ESCAPES = {b"r": b"\r", b"t": b"\t", b"e": b"\x1b", b"\\": b"\\"}
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|.?)", re.DOTALL)
_SPELLINGS = {key.decode(): f"\\{letter.decode()}" for letter, key in _ESCAPES.items()}


def with_typed(given: Input, content: bytes, origin: str, screen: bytes = b"") -> Input:
    """Return the input with the lines, or the keys, that a `.in` file holds."""
    if not given.is_keys:
        return given.with_lines(typed_lines(content, origin, screen))
    lines = enumerate(typed_lines(content, origin), start=1)
    return given.with_lines([*(_keys(line, f"{origin}:{n}") for n, line in lines), *given.lines])


def typed_lines(content: bytes, origin: str, screen: bytes = b"") -> tuple[bytes, ...]:
    """Return a file's lines. A BOM, UTF-16 and CRLF are undone, unless `screen` echoes them.

    Blank lines and spaces always stay. A last line without a newline is entered all the same.
    """
    if max(content.count(b"\n"), content.count(b"\r")) > _MOST_LINES:
        raise SuiteError(f"{origin}: more than the limit of {_MOST_LINES:,} typed lines")
    literal, text = _split(content), as_utf8(content)
    line_end = b"\r\n" if b"\n" in text else b"\r"
    lines = _split(text.replace(line_end, b"\n"))
    if lines != literal and _are_echoed(literal, screen):
        lines = literal
    for number, line in enumerate(lines, start=1):
        if reason := _untypeable(line):
            raise SuiteError(f"{origin}:{number}: {reason}")
    return tuple(lines)


def typed_text(given: Input) -> bytes:
    """Return the content of the input's `.in` file."""
    return b"".join((_spelled(each) if given.is_keys else each) + b"\n" for each in given.lines)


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
        return "".join(f"\\x{byte:02x}" for byte in character.encode("utf-8", "surrogateescape"))

    return "".join(_SPELLINGS.get(each) or spelled(each) for each in decoded(keys)).encode()


def _untypeable(line: bytes) -> str | None:
    """Say why a terminal would not hand `line` to a program as it is."""
    if len(line) > LONGEST_LINE:
        return f"the line has {len(line)} bytes, and a terminal takes at most {LONGEST_LINE}"
    if END_OF_FILE in line:
        return 'Ctrl-D cannot be part of a line; to type end of file, set end = "eof"'
    return None


def _split(content: bytes) -> list[bytes]:
    return content.removesuffix(b"\n").split(b"\n") if content else []


def _are_echoed(lines: list[bytes], screen: bytes) -> bool:
    position = 0
    for line in lines:
        if (position := screen.find(line + b"\n", position)) < 0:
            return False
        position += len(line) + 1
    return True
