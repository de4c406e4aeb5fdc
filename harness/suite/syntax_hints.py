"""What editors and copying do to TOML and JSON, where the parser would only say "invalid"."""

import json
import re

_TOML_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)")
_LAST_COMMA = re.compile(r",\s*[]}]")
# Each is matched where the parser stopped.
_HINTS = {
    r"\A\s*\Z": "the file is empty",
    r"(?s).?\0": "there are NUL bytes, as in UTF-16; save the file as UTF-8",
    r"```": "this is a Markdown fence; remove it",
    r"(<{7}|={7}|>{7})": "this is a marker of a merge conflict",
    r"\r(?!\n)": "a line ends in CR alone; save the file with LF or CRLF",
    r"[\xa0\u2007\u202f]": "this is a no-break space; use a plain one",
    r"[\u200b-\u200f\u2060\ufeff]": "an invisible character is here; remove it",
    r"[\u2018-\u201e]": "this is a curly quote; use a straight one",
}
_JSON_HINTS = {
    r"(//|/\*|#)": "JSON has no comments",
    r"'": "JSON takes double quotes only",
}


def syntax_hint(text: str, error: Exception) -> str | None:
    """The cause of a parser's error, if it is a familiar one."""
    hints = _HINTS
    if isinstance(error, json.JSONDecodeError):
        offset, hints = error.pos if text.strip() else 0, _HINTS | _JSON_HINTS
        # Python 3.13 stops at such a comma, and earlier ones at the bracket.
        if _LAST_COMMA.match(text, offset) or _LAST_COMMA.match(
            text, len(text[:offset].rstrip()) - 1
        ):
            return "JSON takes no comma after the last item"
    elif place := _TOML_PLACE.search(str(error)):
        line, column = map(int, place.groups())
        offset = len(text) - len(text.split("\n", line - 1)[-1]) + column - 1
    else:
        return None
    return next(
        (why for shape, why in hints.items() if re.compile(shape).match(text, offset)), None
    )
