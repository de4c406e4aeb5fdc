"""The diff of one file that a run left."""

from collections.abc import Iterator

from rich.text import Text

from harness.report.diff import diff
from harness.verdict.divergence import first_divergence
from harness.verdict.file_differences import FileDifference

_ROW = 16


def file_diff(difference: FileDifference, shown: int = 7) -> Iterator[Text]:
    """Yield at most about `shown` lines. A binary file is shown in hexadecimal."""
    old, new = (
        each if isinstance(each, bytes) else b""
        for each in (difference.expected, difference.actual)
    )
    if not (divergence := first_divergence(old, new)):
        return
    if b"\0" not in old and b"\0" not in new:
        yield from (Text.assemble("    ", line) for line in diff(old, new, divergence.line, shown))
        return
    start = divergence.offset - divergence.offset % _ROW
    for sign, content, style in (("-", old, "red"), ("+", new, "green")):
        row = content[start : start + _ROW].hex(" ") or "(no more bytes)"
        yield Text(f"    {sign} {start:08x} | {row}", style)
