"""`eml-interp check`: report diagnostics without running anything."""

from __future__ import annotations

import argparse
import gc
import io
import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eml_interp.analysis import Analysed
from eml_interp.cli.errors import UsageError, print_error
from eml_interp.cli.sources import find_sources
from eml_interp.execution import NOT_RUN
from eml_interp.program import read_modules
from eml_interp.syntax.diagnostics import CompileError, Diagnostic

_FAILED = 1
_SEVERITIES = {"E": "error", "W": "warning", "H": "hint"}


class _File(NamedTuple):
    """A module's identity, whichever path led to it."""

    folder: Path
    name: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE|FOLDER|BUNDLE")
    for flag, text in {
        "--strict": "exit with status 1 if there is a warning or a hint",
        "--portable": "also name, and fail on, what upstream would reject or run differently",
        "--json": "print the diagnostics as JSON",
    }.items():
        parser.add_argument(flag, action="store_true", help=text)
    parser.set_defaults(command=_check)


def _check(options: argparse.Namespace) -> int:
    modules: dict[_File, Analysed | CompileError] = {}
    is_all_read = True
    for path in options.files:
        try:
            sources = find_sources(path)
            for file, module in read_modules(sources.files, sources.in_memory, options.portable):
                modules.setdefault(_File(Path(file).parent.resolve(), Path(file).name), module)
                gc.collect(0)  # The collector is off, or it would walk a large tree repeatedly.
        except (OSError, UsageError) as error:
            print_error(error)
            is_all_read = False

    diagnostics = _diagnostics(modules)
    status = _status(diagnostics, options.strict) if is_all_read else NOT_RUN
    if options.json:
        report = {"version": 1, "ok": status == 0, "diagnostics": [*map(_as_json, diagnostics)]}
        print(json.dumps(report, indent=2))
        return status
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for diagnostic in diagnostics:
        print(diagnostic)
    return status


def _diagnostics(modules: Mapping[_File, Analysed | CompileError]) -> list[Diagnostic]:
    """Return each module's own diagnostics, merged with the hints that need its neighbours."""
    from eml_interp.analysis.mistakes import find_mistakes  # Other commands load this module too.

    found = {file: list(module.diagnostics) for file, module in modules.items()}
    folders: dict[Path, dict[str, Analysed]] = defaultdict(dict)
    for file, module in modules.items():
        if isinstance(module, Analysed):
            folders[file.folder][file.name] = module
    for folder, parsed in folders.items():
        files = {file.name for file in modules if file.folder == folder}
        with suppress(OSError):  # A bundle is not a folder.
            files.update(each.name for each in folder.iterdir())
        for name, hint in find_mistakes(parsed, files):
            found[_File(folder, name)].append(hint)
    return [d for each in found.values() for d in sorted(each, key=lambda d: (d.line, d.column))]


def _status(diagnostics: list[Diagnostic], is_strict: bool) -> int:
    if any(each.is_error for each in diagnostics):
        return NOT_RUN
    failing = [each for each in diagnostics if is_strict or each.code.startswith("W_UPSTREAM_")]
    return _FAILED if failing else 0


def _as_json(diagnostic: Diagnostic) -> dict[str, object]:
    fields = ("file", "line", "column", "code", "message", "hint")
    severity = _SEVERITIES[diagnostic.code[0]]
    return {field: getattr(diagnostic, field) for field in fields} | {"severity": severity}
