"""`eml-interp check`: report diagnostics without running anything."""

from __future__ import annotations

import argparse
import gc
import io
import sys
from pathlib import Path

from eml_interp.cli.errors import UsageError, print_error
from eml_interp.cli.sources import find_sources
from eml_interp.execution import NOT_RUN
from eml_interp.program import diagnose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE|FOLDER|BUNDLE")
    parser.set_defaults(command=_check)


def _check(options: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status, seen = 0, set()
    for path in options.files:
        gc.collect(0)  # The collector is off, or it would walk a large tree again and again.
        try:
            sources = find_sources(path)
            reports = [each for file in sources.files for each in diagnose(file, sources.in_memory)]
        except (OSError, UsageError) as error:
            print_error(error)
            status = NOT_RUN
            continue
        for file, diagnostics in reports:
            for diagnostic in () if Path(file).resolve() in seen else diagnostics:
                print(diagnostic)
                status = NOT_RUN if diagnostic.is_error else status
            seen.add(Path(file).resolve())
    return status
