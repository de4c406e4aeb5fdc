"""A line of a program, with a caret under one of its characters."""

import unicodedata

from eml_interp.syntax.source import printable

_CHARACTERS_EACH_SIDE = 100


def excerpt(line: str, column: int) -> tuple[str, str]:
    split = column - 1
    before = printable(line[max(split - _CHARACTERS_EACH_SIDE, 0) : split])
    after = printable(line[split : split + _CHARACTERS_EACH_SIDE])
    return f"{before}{after}", f"{blank(before)}^"


def blank(text: str) -> str:
    """Return white space that is as wide on a terminal as `text`."""
    return "".join(map(_blank, text))


def _blank(character: str) -> str:
    if character == "\t":
        return character
    if unicodedata.combining(character):
        return ""
    return "  " if unicodedata.east_asian_width(character) in "WF" else " "
