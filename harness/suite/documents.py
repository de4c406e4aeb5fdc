"""Reading TOML and JSON, with errors that name the file, the place and the cause."""

import codecs
import difflib
import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import eml_interp
from harness.suite.errors import SuiteError
from harness.suite.model import LARGEST_SCREEN, unusable

_LARGEST_TOML = 4 * 2**20  # Its parser is written in Python.
_LONGEST_KEY, _MOST_KEY_PARTS = 200, 100
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# The parser's time grows with the square of a dotted key's parts.
_DEEP_KEY = re.compile(
    rf"(?m)(?:^|[\[{{,])[ \t]*+{_KEY_PART}(?:[ \t]*+\.[ \t]*+{_KEY_PART}){{{_MOST_KEY_PARTS}}}"
)
_VERSION = 1
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # First, as UTF-16's mark is the start of it.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_Value = TypeVar("_Value")
_KINDS = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
}
_TOML_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)")
_LAST_COMMA = re.compile(r",\s*[]}]")
# What editors and copying do to a file. Each is matched where the parser stopped.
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


def read_bytes(path: Path, limit: int = LARGEST_SCREEN) -> bytes:
    try:
        return eml_interp.files.read(path, limit)
    except OSError as error:
        raise SuiteError(f"{path}: {error.strerror}") from None


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, never take a folder that cannot be searched for an empty one."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise SuiteError(f"{path}: {error.strerror}") from None
    return True


def as_utf8(content: bytes) -> bytes:
    """Drop a byte order mark, and convert from the encoding that it names."""
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            with suppress(UnicodeError):
                return content.decode(encoding).encode()
    return content.removeprefix(codecs.BOM_UTF8)


def text_of(content: bytes, file: Path) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SuiteError(f"{file}:{line}: not UTF-8; save the file as UTF-8") from None


def read_text(file: Path, limit: int = LARGEST_SCREEN) -> str:
    return text_of(as_utf8(read_bytes(file, limit)), file)


def suggestion(name: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(name[:_LONGEST_KEY], choices, n=1):
        return f"; did you mean '{close[0]}'?"
    return f"; there is {', '.join(choices)}" if 0 < len(choices) <= 12 else ""


def _syntax_hint(text: str, error: Exception) -> str | None:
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


def _read_json(file: Path) -> Any:
    try:
        return eml_interp.bundles.read_json(file)
    except eml_interp.bundles.BundleError as error:
        slip = error.__cause__
        hint = _syntax_hint(slip.doc, slip) if isinstance(slip, json.JSONDecodeError) else None
        raise SuiteError(": ".join(filter(None, (str(error), hint)))) from None


def _read_toml(file: Path) -> Any:
    text = read_text(file, _LARGEST_TOML)
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.end()) + 1
        cause = f"nested too deeply: a key may have {_MOST_KEY_PARTS} parts"
        raise SuiteError(f"{file}:{line}: {cause}")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise SuiteError(f"{file}: nested too deeply to be read") from None
    except ValueError as error:
        cause = ": ".join(filter(None, (str(error), _syntax_hint(text, error))))
        raise SuiteError(f"{file}: not valid TOML: {cause}") from None


@dataclass(frozen=True)
class Table:
    """A TOML table or a JSON object, which knows where it is."""

    file: Path
    place: str
    fields: dict[str, Any]

    @classmethod
    def read(cls, file: Path, parse: Callable[[Path], Any] = _read_json) -> "Table":
        fields = parse(file)
        if not isinstance(fields, dict):
            raise SuiteError(f"{file}: expected an object at the top level")
        return cls(file, "", fields)

    @classmethod
    def read_if_present(cls, file: Path) -> "Table":
        parse = _read_toml if file.suffix == ".toml" else _read_json
        return cls.read(file, parse) if exists(file) else cls(file, "", {})

    def error(self, key: str, cause: str) -> SuiteError:
        place = f"{self.place}{key}"
        place = place if len(place) <= _LONGEST_KEY else f"{place[:_LONGEST_KEY]}..."
        return SuiteError(f"{self.file}: {place}: {cause}")

    def require_version(self) -> None:
        """Refuse another version of the format. Call this first, or its keys look like typos."""
        if (version := self.get("version", int, _VERSION)) != _VERSION:
            cause = f"this eml-conformance reads version {_VERSION} of the format, not {version}"
            raise self.error("version", cause)

    def allow_only(self, *keys: str) -> None:
        for key in self.fields:
            if key not in keys:
                raise self.error(key, f"unknown key{suggestion(key, keys)}")

    def get(self, key: str, kind: type[_Value], default: _Value | None = None) -> _Value:
        """Return the value of a key, which is required unless there is a default."""
        if key in self.fields:
            return self._checked(key, self.fields[key], kind)
        if default is None:
            raise self.error(key, f"missing; expected {_KINDS[kind]}")
        return default

    def optional(self, key: str, kind: type[_Value]) -> _Value | None:
        return self.get(key, kind) if key in self.fields else None

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """Return one of the choices, by default the first."""
        if (value := self.get(key, str, choices[0])) not in choices:
            *others, last = (f'"{each}"' for each in choices)
            raise self.error(key, f"expected {', '.join(others)} or {last}, not {value!r:.60}")
        return value

    def variables(self, key: str) -> dict[str, str]:
        """Return a table of environment variables."""
        table = self.table(key)
        for name in table.fields:
            if not name or "=" in name or "\0" in name:
                raise table.error(name, "not a name that an environment variable can have")
        return {name: table.word(name) for name in table.fields}

    def word(self, key: str) -> str:
        """A string that can be handed to a process."""
        return self._word(key, self.get(key, str))

    def name(self, key: str) -> str:
        """A string that is safe to use in a path."""
        if reason := unusable(name := self.get(key, str)):
            raise self.error(key, f"{name!r:.120} {reason}")
        return name

    def words(self, key: str) -> tuple[str, ...]:
        places = self._items(key)
        return tuple(self._word(place, self._checked(place, item, str)) for place, item in places)

    def table(self, key: str) -> "Table":
        table = Table(self.file, f"{self.place}{key}.", self.get(key, dict, {}))
        for name in table.fields:
            table._checked(name, name, str)
        return table

    def tables(self, key: str) -> Iterator["Table"]:
        for place, item in self._items(key):
            yield Table(self.file, f"{self.place}{place}.", self._checked(place, item, dict))

    def _items(self, key: str) -> Iterator[tuple[str, Any]]:
        return ((f"{key}[{index}]", item) for index, item in enumerate(self.get(key, list, [])))

    def _word(self, place: str, text: str) -> str:
        if "\0" in text:
            raise self.error(place, "a process cannot be given a NUL character")
        return text

    def _checked(self, place: str, value: Any, kind: type[_Value]) -> _Value:
        if kind is float and type(value) is int and abs(value) < 2**63:
            value = float(value)
        if type(value) is not kind:
            raise self.error(place, f"expected {_KINDS[kind]}, not {value!r:.60}")
        if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
            raise self.error(place, "holds half of a surrogate pair, which is not text")
        checked: _Value = value
        return checked
