"""What editors and git do to a `.screen`. It is named and never forgiven: the run still fails."""

import codecs
from collections.abc import Callable
from typing import NamedTuple

from harness.suite.documents import as_utf8
from harness.text import common_length, is_crlf, listed


class _Damage(NamedTuple):
    cause: str
    cure: str
    erase: Callable[[bytes], bytes]
    """Removes the distinction, from either side."""


def _from_code_page(content: bytes) -> bytes:
    try:
        content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace").encode()
    return content


_CRLF = _Damage(
    "CRLF line ends",
    "save it with LF, and mark `*.screen`, `*.in` and `*.stderr` as `-text` in .gitattributes",
    lambda content: content.replace(b"\r\n", b"\n").replace(b"\r", b"\n"),
)
_DAMAGES = (
    _Damage(
        "being saved as UTF-16 or UTF-32",
        "save it as UTF-8",
        lambda content: content if content.startswith(codecs.BOM_UTF8) else as_utf8(content),
    ),
    _Damage(
        "a byte order mark (BOM)",
        "save it as UTF-8 without a BOM",
        lambda content: content.removeprefix(codecs.BOM_UTF8),
    ),
    _Damage("being saved in a Windows code page", "save it as UTF-8", _from_code_page),
    _CRLF,
    _Damage(
        "trailing spaces",
        "keep editors and commit hooks from trimming trailing whitespace in it",
        lambda content: b"\n".join(line.rstrip(b" \t") for line in content.split(b"\n")),
    ),
    _Damage(
        "its final newline",
        "keep editors and commit hooks from adding or removing a final newline",
        lambda content: content.rstrip(b"\n"),
    ),
)


def recording_damage(recording: bytes, output: bytes) -> str | None:
    """Give the cause and the cure, if how the recording was saved explains the difference."""
    if recording == output:
        return None
    if b"\r" not in recording and recording == output.replace(b"\r\n", b"\n"):
        cure = "if git took the CRs out of the recording, put `*.screen -text` in .gitattributes"
        return f"The program prints CRLF line ends where the recording has LF; {cure}."
    if _erased(recording, _DAMAGES) == _erased(output, _DAMAGES):
        needed = list(_DAMAGES)
        for each in reversed(_DAMAGES):
            rest = tuple(other for other in needed if other is not each)
            if _erased(recording, rest) == _erased(output, rest):
                needed.remove(each)
        causes = listed([each.cause for each in needed])
        cures = "; ".join(dict.fromkeys(each.cure for each in needed))
        return f"The recording differs only by {causes}. Run `eml-harness update`, or {cures}."
    # If the .in went the same way, its CRs were typed, and the program has gone another way too.
    if is_crlf(recording) and not is_crlf(output) and _diverges_at_cr(recording, output):
        return f"The recording has {_CRLF.cause} throughout; {_CRLF.cure}."
    return None


def _erased(content: bytes, damages: tuple[_Damage, ...]) -> bytes:
    for each in damages:
        content = each.erase(content)
    return content


def _diverges_at_cr(recording: bytes, output: bytes) -> bool:
    start = common_length(recording, output)
    return recording.startswith(b"\r", start) or output.startswith(b"\r", start)
