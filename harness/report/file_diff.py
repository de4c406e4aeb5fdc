"""The diff of one file that a run left."""

from collections.abc import Iterator
from itertools import islice

from rich.text import Text

from harness.report.diff import LINES_SHOWN, diff
from harness.text import common_length
from harness.verdict.divergence import first_divergence
from harness.verdict.file_differences import FileDifference

_ROW = 16
_AS_TEXT = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))


def contents(difference: FileDifference) -> tuple[bytes, bytes]:
    """Return the expected and the actual bytes. What is missing, or no plain file, is empty."""
    old, new = (
        bytes(each) if isinstance(each, bytes) else b""
        for each in (difference.expected, difference.actual)
    )
    return old, new


def is_binary(difference: FileDifference) -> bool:
    return any(b"\0" in content for content in contents(difference))


def file_diff(difference: FileDifference, shown: int = LINES_SHOWN) -> Iterator[Text]:
    """Yield about `shown` differing lines. A binary file is shown in hexadecimal."""
    old, new = contents(difference)
    if divergence := first_divergence(old, new):
        is_hex = is_binary(difference)
        lines = _hex_diff(old, new, shown) if is_hex else diff(old, new, divergence.line, shown)
        yield from (Text.assemble("    ", line) for line in lines)


def _hex_diff(old: bytes, new: bytes, shown: int) -> Iterator[Text]:
    first = common_length(old, new) // _ROW * _ROW
    rows = (slice(at, at + _ROW) for at in range(first, max(len(old), len(new)), _ROW))
    differing = (row for row in rows if old[row] != new[row])
    for row in islice(differing, shown):
        for sign, content, style in (("-", old[row], "red"), ("+", new[row], "green")):
            digits = content.hex(" ") or "(no more bytes)"
            text = content.translate(_AS_TEXT).decode()
            yield Text(f"{sign} {row.start:08x} | {digits:{3 * _ROW}} {text}".rstrip(), style)
    if next(differing, None):
        yield Text("  ... and further differences", "dim")
