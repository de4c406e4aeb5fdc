"""The files that a command is told to write its report to."""

from pathlib import Path

import click

from harness import files
from harness.suite.bundle import is_bundle
from harness.suite.model import SuiteError

_SOURCES = (".eml", ".py", ".in", ".screen", ".toml")


def vet(file: Path, *, may_be_bundle: bool = False) -> None:
    """Refuse a destination before the runs, so that `--json BUNDLE` costs no time and no file."""
    if file.is_file() and (file.suffix in _SOURCES or (not may_be_bundle and is_bundle(file))):
        kind = "part of a suite" if file.suffix in _SOURCES else "a bundle"
        raise SuiteError(f"{file}: this is {kind}, and will not be overwritten")
    if not file.parent.is_dir():
        raise SuiteError(f"{file}: the folder {file.parent} does not exist")


def deliver(file: Path, text: str) -> None:
    """Write atomically, unless `file` is a pipe, a device, or `-` for standard output."""
    content = text.encode(errors="backslashreplace")
    if str(file) != "-" and (file.is_file() or not file.exists()):
        files.write({file: content})
        return
    try:
        with click.open_file(file, "wb") as stream:
            stream.write(content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None
