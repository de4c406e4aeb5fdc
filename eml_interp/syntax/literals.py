"""The values of number and string tokens."""

import re

from eml_interp.syntax.limits import MAX_DIGITS

_NUMBER = re.compile(r"[0-9]*(\.[0-9]*)?([eE][-+]?[0-9]+)?")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\\": "\\", '"': '"', "'": "'"}


def number_value(text: str) -> int | float:
    """Raises `ValueError`, worded for the program's author, if `text` is no number."""
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"'{text}' is not a number; numbers look like 100, 3.14, .5 and 1e9")
    if not text.isdigit():
        return float(text)
    if text.startswith("0") and text.strip("0"):
        raise ValueError("an integer cannot have a leading zero")
    if len(text) > MAX_DIGITS:
        raise ValueError(f"an integer literal has at most {MAX_DIGITS:,} digits")
    return int(text)


def string_value(text: str) -> str:
    quotes = 3 if text.startswith(('"""', "'''")) else 1
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text[quotes:-quotes])
