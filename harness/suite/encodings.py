"""Text files as Windows tools save them."""

import codecs

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # First, as UTF-16's mark is the start of it.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def wide_encoding(content: bytes) -> str | None:
    """Recognize UTF-16 or UTF-32 by its BOM, or by the NUL beside each ASCII character."""
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:256]
    for encoding, high, low in (
        ("utf-16-le", start[1::2], start[::2]),
        ("utf-16-be", start[::2], start[1::2]),
    ):
        if high.count(0) * 2 > len(high) and 0 not in low:
            return encoding
    return None


def as_utf8(content: bytes) -> bytes:
    """Convert valid UTF-16 or UTF-32 to UTF-8, and drop a byte order mark."""
    try:
        if encoding := wide_encoding(content):
            return content.decode(encoding).encode()
    except UnicodeError:
        return content
    return content.removeprefix(codecs.BOM_UTF8)
