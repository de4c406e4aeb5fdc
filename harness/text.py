"""Words for reports. Whatever came from a suite or a program goes through `visible`."""

from collections.abc import Sequence


def visible(text: str | bytes) -> str:
    """Text that is safe on a terminal and hides nothing."""
    text = decoded(text) if isinstance(text, bytes) else text
    return text if text.isprintable() else "".join(map(spelled, text))


def decoded(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def is_crlf(text: bytes) -> bool:
    return 0 < text.count(b"\n") == text.count(b"\r\n")


def spelled(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character if character.isprintable() else ascii(character)[1:-1]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def percentage(part: int, whole: int) -> str:
    """Round down, so that only all is 100%."""
    return f"{part * 1000 // whole / 10 if whole else 100:.1f}%"


def common_length(old: Sequence[object], new: Sequence[object]) -> int:
    """Return the length of the common prefix. Bisecting leaves the comparing to slices, in C."""
    start, end = 0, min(len(old), len(new))
    while start < end:
        middle = (start + end + 1) // 2
        if old[start:middle] == new[start:middle]:
            start = middle
        else:
            end = middle - 1
    return start
