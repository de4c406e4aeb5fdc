"""Measuring a Python port, with coverage.py."""

import ast
import json
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import coverage

from harness.coverage.model import Item, SourceFile, Subject
from harness.coverage.port_modules import port_modules
from harness.run.model import Job, Transcript
from harness.run.runner import Runner
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_STOP_SIGNAL = signal.SIGURG
"""Asks a port that is left waiting to save its data. Other processes ignore it."""
_MAIN_GUARD = r"""^if __name__ == ["']__main__["']:"""
"""In the entry it is always true, and elsewhere its block shows up as missed."""


def entry_of(implementation: Implementation) -> Path | None:
    """Return the script that an implementation hands to Python, if that is what it does."""
    if source := implementation.source:
        return source.absolute() if source.suffix == ".py" else None
    program, *words = implementation.command
    if program != sys.executable and not _PYTHON.fullmatch(Path(program).name):
        return None
    script = next((word for word in words if word.endswith(".py")), "")
    return Path(script) if Path(script).is_absolute() and not {"-c", "-m"} & set(words) else None


def source_files(entry: Path, shown_in: Path) -> Iterator[SourceFile]:
    for path, text, tree in port_modules(entry):
        name = str(shown_in / path.relative_to(entry.parent))
        yield SourceFile(path, name, text, tuple(_items(path, tree)))


def run(subject: Subject, job: Job, runner: Runner) -> tuple[Transcript, list[list[int]] | None]:
    """Run a job, and return for each file which of its items ran, or `None` without any data."""
    with tempfile.TemporaryDirectory(prefix="eml-coverage-") as scratch:
        data_file = Path(scratch, "data")
        library = str(Path(coverage.__file__).parent.parent)
        folders = list({str(file.path.resolve().parent): None for file in subject.files})
        arguments = (library, folders, str(data_file), int(_STOP_SIGNAL))
        hook = (str(Path(__file__).with_name("startup.py")), arguments)
        job = replace(job, hooks=(hook,), writable=(Path(scratch),))
        transcript = runner.run(replace(job, stop_signal=_STOP_SIGNAL))
        if not data_file.exists():
            return transcript, None
        data = coverage.CoverageData(str(data_file))
        data.read()
        arcs = [data.arcs(str(file.path.resolve())) or [] for file in subject.files]
        data.close()
    return transcript, list(map(_ran, subject.files, arcs)) if any(arcs) else None


def _items(path: Path, tree: ast.Module) -> Iterator[Item]:
    ends: dict[int, int] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            ends.setdefault(node.lineno, node.end_lineno or node.lineno)
    nothing_run = _analysis(path, [])
    for line in nothing_run["missing_lines"]:
        yield Item(line, ends.get(line, line), (line,))
    for line, target in sorted(nothing_run["missing_branches"]):
        place = f"line {target}" if target > 0 else "the exit"
        yield Item(line, line, (line, target), f"never went on to {place}", decision=line)


def _ran(file: SourceFile, arcs: Sequence[tuple[int, int]]) -> list[int]:
    analysis = _analysis(file.path, arcs)
    ran = {*zip(analysis["executed_lines"]), *map(tuple, analysis["executed_branches"])}
    return [int(item.key in ran) for item in file.items]


def _analysis(path: Path, arcs: Sequence[tuple[int, int]]) -> Mapping[str, Any]:
    """Return the entry for one file of the JSON report, the public form of coverage.py's data."""
    analyzer, name = coverage.Coverage(None, config_file=False), str(path.resolve())
    analyzer.exclude(_MAIN_GUARD, which="partial")
    data = analyzer.get_data()
    data.add_arcs({name: arcs})
    with tempfile.NamedTemporaryFile() as report, warnings.catch_warnings(action="ignore"):
        try:
            analyzer.json_report([name], outfile=report.name)
        except (coverage.CoverageException, SyntaxError) as error:
            raise SuiteError(f"{path}: cannot be measured: {error}") from None
        finally:
            data.close(force=True)
        [entry] = json.load(report)["files"].values()
    return dict(entry)
