"""The files that a command is told to write its report to."""

import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from pathlib import Path

import click

from harness import files
from harness.suite.bundle import is_bundle
from harness.suite.errors import SuiteError
from harness.suite.folder import PARTS

_SUITE_SUFFIXES = (".eml", ".py", ".in", ".screen", ".toml")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".rb", ".rs", ".sh")
_REPORT_SUFFIXES = (".html", ".info", ".json", ".lcov", ".md", ".xml")


def vet(file: Path, *, may_be_bundle: bool = False) -> None:
    """Refuse a destination that is, or links to, a file that cannot be made again.

    Commands call this before their runs, so that a slip such as `--json BUNDLE` costs no time.
    """
    if str(file) != "-" and file.is_file():
        for path in (Path(os.path.normpath(file.absolute())), file.resolve()):
            if kind := _protected_kind(path, may_be_bundle):
                raise SuiteError(f"{file}: this is {kind}, and will not be overwritten")
    if not file.parent.is_dir():
        raise SuiteError(f"{file}: the folder {file.parent} does not exist")


def deliver(file: Path, text: str) -> None:
    """Write atomically, unless `file` is standard output, a pipe or a device."""
    content = text.encode(errors="backslashreplace")
    target = Path("-") if is_standard_output(file) else file
    if str(target) != "-" and (file.is_file() or not file.exists()):
        files.write({file: content})
        return
    try:
        with click.open_file(target, "wb") as stream:
            stream.write(content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None


def is_standard_output(file: Path) -> bool:
    """Say whether `file` is `-`, or another name for standard output, such as /dev/stdout."""
    with suppress(OSError, ValueError):
        if str(file) not in ("-", os.devnull):
            return os.path.samestat(file.stat(), os.fstat(1))
    return str(file) == "-"


def console_beside(reports: Iterable[Path]) -> AbstractContextManager[object]:
    """Send what is printed to standard error, if one of the reports takes standard output."""
    return redirect_stdout(sys.stderr) if any(map(is_standard_output, reports)) else nullcontext()


def _protected_kind(file: Path, may_be_bundle: bool) -> str | None:
    suffix = file.suffix.lower()
    is_in_suite = any(
        folder.name in PARTS and (folder.parent / "sessions").is_dir() for folder in file.parents
    )
    is_case_file = any(folder.suffix in (".before", ".after") for folder in file.parents)
    if suffix in _SUITE_SUFFIXES or (
        is_in_suite and (is_case_file or suffix not in _REPORT_SUFFIXES)
    ):
        return "part of a suite"
    if suffix in _SOURCE_SUFFIXES:
        return "source code"
    return "a bundle" if not may_be_bundle and is_bundle(file) else None
