"""`eml-interp transpile`: write the Python expansion of a module, a folder or a bundle."""

import argparse
import sys
from pathlib import Path

from eml_interp.cli.errors import UsageError
from eml_interp.cli.sources import Sources, find_sources
from eml_interp.syntax.diagnostics import CompileError, Diagnostic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="FILE|FOLDER|BUNDLE")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="a file (default: stdout); for a folder or a bundle, a folder",
    )
    parser.set_defaults(command=_transpile)


def _transpile(options: argparse.Namespace) -> int:
    from eml_interp.files import require_replaceable, write_noted

    path, output = options.path, options.output
    sources = find_sources(path)
    is_one_file = sources.files == (str(path),)
    if output is None and not is_one_file:
        raise UsageError(f"{path}: give -o FOLDER, which gets a .py file for each module")
    expansions = _expansions(sources)
    if output is None:
        sys.stdout.buffer.write(expansions[str(path)])
        return 0

    if is_one_file:
        files = {output / f"{path.stem}.py" if output.is_dir() else output: expansions[str(path)]}
    else:
        files = {
            output / Path(file).relative_to(path).with_suffix(".py"): expansion
            for file, expansion in expansions.items()
        }
    for file, expansion in files.items():
        if not (file.is_file() and file.read_bytes() == expansion):
            require_replaceable(file, "an expansion")
    for file, expansion in files.items():
        if not is_one_file:
            file.parent.mkdir(parents=True, exist_ok=True)
        write_noted(file, expansion)
    return 0


def _expansions(sources: Sources) -> dict[str, bytes]:
    """Return every module's expansion, or raise `CompileError` with the errors of them all."""
    from eml_interp.api import transpile

    expansions: dict[str, bytes] = {}
    errors: list[Diagnostic] = []
    for file in sources.files:
        try:
            expansions[file] = transpile(sources.read(file).text, file).encode()
        except CompileError as error:
            errors += error.diagnostics
    if errors:
        raise CompileError(errors)
    return expansions
