"""Where two byte strings first differ, and how two folders do."""

import codecs
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.suite.model import Executable, Files
from harness.suite.rules import Rules
from harness.text import common_length

STDERR = "/dev/stderr"
"""The name under which a piped run's standard error is shown among its files."""


@dataclass(frozen=True)
class Divergence:
    offset: int
    """Of the first byte that differs, from 0."""
    line: int
    column: int
    """In characters. Both count from 1."""
    typed_number: int | None = None
    """Which line was typed last before it, from 1."""
    typed_line: bytes | None = None


def first_divergence(
    expected: bytes, actual: bytes, lines: Sequence[bytes] = (), typed_at: Sequence[int] = ()
) -> Divergence | None:
    if expected == actual:
        return None
    common = expected[: common_length(expected, actual)]
    line = common.count(b"\n") + 1
    # Two characters can share their first bytes; the column is that of the whole character.
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    column = len(decoder.decode(common.rpartition(b"\n")[2])) + 1
    typed = bisect_right(typed_at, len(common))
    is_at_echo = 0 < typed <= len(lines) and typed_at[typed - 1] == len(common)
    if is_at_echo and actual.startswith(lines[typed - 1], len(common)):
        typed -= 1  # Its own echo is what differs.
    if typed := min(typed, len(lines)):
        return Divergence(len(common), line, column, typed, lines[typed - 1])
    return Divergence(len(common), line, column)


@dataclass(frozen=True)
class FileDifference:
    name: str
    """The path within the working folder. That of an empty folder ends in `/`."""
    expected: bytes | str | None
    actual: bytes | str | None
    """`None` where there is no such file, and words for what is not a plain file."""
    rules: Rules = field(default_factory=Rules)
    """What is excused, which in a file is nothing."""

    @property
    def kind(self) -> str:
        if self.expected is None:
            return "extra"
        return "missing" if self.actual is None else "different"

    @property
    def divergence(self) -> Divergence | None:
        """Where the contents first differ, if both are plain files."""
        if not (isinstance(self.expected, bytes) and isinstance(self.actual, bytes)):
            return None
        old, new = bytes(self.expected), bytes(self.actual)
        return first_divergence(self.rules.reconcile(old, new).expected, new)

    def __str__(self) -> str:
        what = f"{'folder' if self.name.endswith('/') else 'file'} {self.name}"
        what = "standard error" if self.name == STDERR else what
        if isinstance(self.actual, str):
            return f"{what} is {self.actual}"
        if at := self.divergence:
            return f"{what} differs at byte {at.offset} (line {at.line}, column {at.column})"
        if isinstance(self.expected, bytes) and self.actual is not None:
            return f"{what} is {'' if isinstance(self.actual, Executable) else 'not '}executable"
        return f"{what} is {self.kind}"


def stderr_differences(old: bytes, new: bytes, rules: Rules) -> tuple[FileDifference, ...]:
    is_same = rules.reconcile(old, new).expected == new
    return () if is_same else (FileDifference(STDERR, old, new, rules),)


def file_differences(expected: Files | None, actual: Files | None) -> tuple[FileDifference, ...]:
    """Compare two folders, if both are known. A folder that has gained files is not named."""
    if expected is None or actual is None:
        return ()
    names = sorted(n for n in expected.keys() | actual.keys() if expected.get(n) != actual.get(n))
    return tuple(
        FileDifference(name, expected.get(name), actual.get(name))
        for name, following in zip(names, [*names[1:], ""], strict=False)
        if not (name.endswith("/") and following.startswith(name))
    )
