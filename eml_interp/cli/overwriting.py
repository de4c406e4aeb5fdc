"""Keeping a trace or an expansion from replacing a file that cannot be made again."""

import os
from collections.abc import Sequence
from pathlib import Path

from eml_interp.cli.errors import UsageError
from eml_interp.cli.sources import Sources, find_sources

_SUITE_SUFFIXES = (".in", ".screen", ".toml")
_SUITE_FOLDERS = ("corpus", "reference", "sessions")
_TRACE_START = b'{"stream": "eml"'


def refuse_to_overwrite(output: Path, sources: Sources, also: Sequence[str] = ()) -> None:
    """Raise `UsageError` if `output` is, or links to, source code or a part of a suite.

    `also` holds further suffixes of source code. `run --trace main.eml input.txt` is an easy slip.
    """
    if not output.is_file():
        return
    for file in (Path(os.path.abspath(output)), output.resolve()):  # noqa: PTH100 - keeps links
        if kind := _kind(file, sources, also):
            raise UsageError(f"{output}: this is {kind}, and will not be overwritten")


def _kind(file: Path, sources: Sources, also: Sequence[str]) -> str | None:
    suffix = file.suffix.lower()
    entry = Path(sources.entry or "")
    if suffix == ".eml" or (entry.is_file() and file.samefile(entry)):
        return "EML source"
    if suffix in also:
        return "source code"
    if suffix == ".json" and _is_bundle(file):
        return "a bundle"
    if suffix in _SUITE_SUFFIXES or (_is_in_suite(file) and not _is_trace(file)):
        return "part of a suite"
    return None


def _is_bundle(file: Path) -> bool:
    try:
        return bool(find_sources(file))
    except UsageError:
        return False


def _is_in_suite(file: Path) -> bool:
    return any(
        folder.name in _SUITE_FOLDERS and (folder.parent / "sessions").is_dir()
        for folder in file.parents
    )


def _is_trace(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(_TRACE_START)) == _TRACE_START
