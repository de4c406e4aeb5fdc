"""`eml-harness`: a thin layer over `suite`, `checking` and `report`."""

import io
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import click

from harness import checking
from harness.installation import shipped_suite
from harness.report.as_json import as_json
from harness.report.console import print_programs, print_report, progress
from harness.report.diff import visible
from harness.suite.bundle import is_bundle
from harness.suite.folder import Suite, nearest_suite
from harness.suite.model import Program, SuiteError
from harness.suite.selection import runnable, select
from harness.terminal.script import Pacing

_NONCONFORMING, _WRONG_CALL, _INTERRUPTED = 1, 2, 130

_targets = click.argument("targets", nargs=-1, metavar="[TARGET]...")
_suite = click.option(
    "--suite",
    "root",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Default: the nearest suite at or above this folder, else the one shipped in the package.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eml-conformance")
def main() -> None:
    """Prove that implementations of a terminal program print the recorded bytes."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@main.command()
@_targets
@_suite
@click.option("--impl", "names", multiple=True, metavar="NAME", help="Only this one; repeatable.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Runs at once. Default: one a core.",
)
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    metavar="FILE",
    help="Also write the results to FILE.",
)
@click.option(
    "--pacing",
    type=click.Choice(get_args(Pacing)),
    default="auto",
    help="Type when the process is seen to wait (auto), or where the recording has the line.",
)
def check(
    targets: Sequence[str],
    root: Path | None,
    names: Sequence[str],
    jobs: int | None,
    json_file: Path | None,
    pacing: Pacing,
) -> None:
    """Run every implementation through every session, and compare with the recordings.

    A TARGET is PROGRAM, PROGRAM/CASE or a bundle file. With none, the whole suite is checked.
    """
    with _selected(root, targets) as selected:
        programs = runnable(selected, names)
        if json_file:
            _vet_destination(json_file)
        with progress(checking.run_count(programs)) as advance:
            report = checking.check(programs, jobs or _cores(), pacing, advance)
        try:
            if json_file:
                _write(json_file, as_json(report))
        finally:
            print_report(report)
    sys.exit(0 if report.conforms else _NONCONFORMING)


@main.command("list")
@_targets
@_suite
def list_(targets: Sequence[str], root: Path | None) -> None:
    """Show the programs, their implementations and their cases. Runs nothing."""
    with _selected(root, targets) as programs:
        if not programs:
            raise SuiteError("nothing is selected: the suite has no programs")
        print_programs(programs)


@contextmanager
def _selected(root: Path | None, targets: Sequence[str]) -> Iterator[list[Program]]:
    """The targets' programs, for the length of a command, whose failures become exit statuses."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
            suite = Suite.open(root or _default_suite())
            programs = select(suite, targets, Path(scratch))
            for oversight in suite.oversights(programs):
                _say(f"warning: {oversight}")
            yield programs
    except SuiteError as error:
        for fault in error.args:
            _say(fault)
        sys.exit(_WRONG_CALL)
    except BrokenPipeError:
        raise  # click ends quietly on this one.
    except OSError as error:
        _say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(_WRONG_CALL)
    except KeyboardInterrupt:
        _say("interrupted")
        sys.exit(_INTERRUPTED)


def _default_suite() -> Path:
    if found := nearest_suite(Path.cwd()):
        return Path(os.path.relpath(found))
    _say("no suite at or above this folder; using the suite shipped in the package")
    return shipped_suite()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _vet_destination(file: Path) -> None:
    """Before the runs, so that a slip costs neither their time nor a bundle."""
    if not file.parent.is_dir():
        raise SuiteError(f"{file}: the folder {file.parent} does not exist")
    if file.is_file() and is_bundle(file):
        raise SuiteError(f"{file}: this is a bundle, and --json will not overwrite it")


def _write(file: Path, text: str) -> None:
    """Atomically. click's `atomic=True` would put the file in place even after a failed write."""
    try:
        if str(file) == "-" or (file.exists() and not file.is_file()):
            with click.open_file(file, "w", encoding="utf-8") as stream:
                stream.write(text)
            return
        target = file.resolve()
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_text(text, encoding="utf-8")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise SuiteError(f"{file}: {error.strerror}") from None


def _say(message: str) -> None:
    click.echo(f"eml-harness: {visible(message)}", err=True)
