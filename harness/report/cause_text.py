"""One cause in words, as both `explain` and `check --explain` give it."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text

from harness.text import visible

if TYPE_CHECKING:
    from harness.explain.diagnosis import Cause

UNEXPLAINED = "Time ran out before this failure was explained; --seconds gives more."

_WIDTH = 100
_DIFF_STYLES = {"-": "red", "+": "green"}


def cause_lines(cause: "Cause", indent: int) -> Iterator[Text]:
    """Yield the line of source, the evidence against it, and a change that mends it, if any."""
    margin = " " * indent
    yield Text(f"{margin}| {visible(cause.text.expandtabs(4))}", "bold")
    yield from wrapped(cause.evidence, indent)
    if cause.patch:
        yield Text(f"{margin}A candidate, which was not applied:")
        for line in patch_lines(cause.patch):
            yield Text(f"{margin}  {line}", _DIFF_STYLES.get(line[:1], "dim"))


def patch_lines(patch: str) -> list[str]:
    return [visible(line.removesuffix("\r").expandtabs(4)) for line in patch.split("\n")[:-1]]


def wrapped(sentences: str, indent: int) -> Iterator[Text]:
    lines = textwrap.wrap(
        visible(sentences), _WIDTH - indent, break_long_words=False, break_on_hyphens=False
    )
    return (Text(" " * indent + line) for line in lines)
