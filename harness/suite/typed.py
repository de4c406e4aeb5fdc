"""From the content of a `.in` file to the lines that are typed."""

from harness.suite.encodings import as_utf8
from harness.suite.model import END_OF_FILE, SuiteError

LONGEST_LINE = 4095
"""A terminal echoes a longer line whole, and silently cuts it for the program."""

_MOST_LINES = 1_000_000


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


def typed_text(lines: tuple[bytes, ...]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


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
