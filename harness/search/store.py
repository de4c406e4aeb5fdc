"""What a command keeps between its runs, in the user's cache folder.

The cache is only a shortcut. An entry that is missing, damaged or cannot be written is no error.
"""

import dataclasses
import hashlib
import json
import os
import re
import sys
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import eml_interp

_MOST_ENTRIES = 200


def folder() -> Path:
    return Path(eml_interp.cache_folder(), "harness")


def fingerprint(*values: object) -> str:
    """Return a digest of plain values and dataclasses. A path stands for what its files hold."""
    return hashlib.sha256(ascii(_plain(values)).encode()).hexdigest()[:32]


def read(key: str) -> Any:
    """Return what this same version of the harness wrote under a key, or else `None`."""
    with suppress(OSError):
        file = _file(key)
        checksum, _, content = file.read_text("ascii", "replace").partition("\n")
        if checksum == fingerprint(content) and file.stat().st_uid == os.geteuid():
            return json.loads(content)
    return None


def write(key: str, value: object) -> None:
    """Keep a value that JSON can hold, and drop the entries that were written longest ago."""
    content = json.dumps(value)
    with suppress(OSError):
        for each in (folder().parent, folder()):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        eml_interp.files.write(_file(key), f"{fingerprint(content)}\n{content}".encode())
        entries = sorted(folder().glob("*.json"), key=lambda entry: entry.stat().st_mtime)
        for entry in entries[:-_MOST_ENTRIES]:
            entry.unlink()


def _file(key: str) -> Path:
    return folder() / f"{fingerprint(_version(), key)}.json"


@cache
def _version() -> str:
    packages = (Path(__file__).parents[1], Path(eml_interp.__file__).parent)
    return fingerprint(sys.version, [sorted(package.rglob("*.py")) for package in packages])


def _plain(value: object) -> object:
    match value:
        case Path():
            return _contents(value)
        case re.Pattern():
            return value.pattern, value.flags
        case Mapping():
            return _plain(list(value.items()))
        case Set():
            return sorted(map(fingerprint, value))
        case list() | tuple():
            return list(map(_plain, value))
    if dataclasses.is_dataclass(value):
        return [_plain(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return value


def _contents(path: Path) -> list[tuple[str, str]]:
    """Return the name and a digest of a file, or of each file in a folder."""
    digests = []
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        with suppress(OSError):
            if file.is_file() and "__pycache__" not in file.parts:
                with file.open("rb") as stream:
                    digest = hashlib.file_digest(stream, "sha256").hexdigest()
                digests.append((str(file.relative_to(path.parent)), digest))
    return digests
