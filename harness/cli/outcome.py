"""What every command does: find its programs, say things beside its report, and pick a status."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from harness.run.confinement import landlock_version
from harness.run.pool import Pool
from harness.suite import lint
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite, nearest_suite, shipped_suite
from harness.suite.model import Selection
from harness.suite.selection import is_bundle_target, runnable, select
from harness.text import visible
from harness.verdict.results import Row, check_programs

NONCONFORMING, WRONG_CALL, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141
SHIPPED = Path("<shipped>")
"""Stands for `--shipped` where a command takes the folder of a suite."""


def say(message: str) -> None:
    with suppress(OSError):  # With nowhere to say it, the exit status must still be right.
        click.echo(f"eml-harness: {visible(message)}", err=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


def open_suite(root: Path | None, *, to_write: bool = False) -> Suite:
    return Suite.open(suite_root(root, to_write=to_write))


def suite_root(root: Path | None, targets: Sequence[str] = (), *, to_write: bool = False) -> Path:
    """Find the suite. Outside any, bundles are checked beside the one that is shipped."""
    if root == SHIPPED:
        if to_write:
            raise SuiteError("--shipped: the suite that comes with the package is not written to")
        return shipped_suite()
    if root:
        return root
    are_bundles = targets and all(map(is_bundle_target, targets))
    if not nearest_suite(Path.cwd()) and (to_write or not are_bundles):
        other = "make one with `init`" if to_write else "give --shipped for the one in the package"
        raise SuiteError(f"no suite at or above this folder; name one with --suite, or {other}")
    return default_suite()


def default_suite() -> Path:
    """Return the nearest suite or the shipped one, for a command that gives no verdict on it."""
    if found := nearest_suite(Path.cwd()):
        return Path(os.path.relpath(found))
    say("no suite at or above this folder; using the suite shipped in the package")
    return shipped_suite()


@contextmanager
def selected(
    suite: Suite, targets: Sequence[str], *, need_cases: bool = True
) -> Iterator[list[Selection]]:
    """Yield the targets' programs. A bundle's modules are on disk until this ends."""
    with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
        selections, faults = select(suite, targets, Path(scratch), need_cases=need_cases)
        if faults:
            raise SuiteError(*faults)
        for find in (lint.slips, lint.warnings):
            for warning in find(suite, selections, is_whole=not targets):
                warn(warning)
        yield selections


@contextmanager
def selected_program(
    root: Path | None, target: str, *, to_save: bool = False, need_cases: bool = True
) -> Iterator[Selection]:
    """Yield the one program that a command works on, and to which it may have to add cases."""
    suite = Suite.open(suite_root(root, [target], to_write=to_save))
    with selected(suite, [target], need_cases=need_cases) as [selection, *others]:
        name = selection.program.name
        if others:
            raise SuiteError(f"{target}: this fits several programs; name one, such as {name}")
        if to_save and name not in suite.names:
            raise SuiteError(f"--save: the suite has no {name}; `import` the bundle")
        yield selection


@contextmanager
def checked_case(
    pool: Pool, root: Path | None, target: str, names: Sequence[str], *, to_save: bool = False
) -> Iterator[Row]:
    """Check a target that must be one case, and yield its results."""
    with selected_program(root, target, to_save=to_save) as selection:
        if len(selection.cases) > 1:
            example = selection.program.target(selection.cases[0])
            raise SuiteError(f"{target}: name one of its cases, as in {example}")
        yield check_programs(pool, runnable([selection], names)).rows[0]


def say_if_unconfined() -> None:
    if not landlock_version():
        say("note: this system has no Landlock, so only EML and Python are kept inside their run")
