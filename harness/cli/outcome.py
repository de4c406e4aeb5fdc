"""What every command does: find its suite, say things beside its report, and pick a status."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from harness.installation import shipped_suite
from harness.run.confinement import landlock_version
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite, nearest_suite
from harness.suite.selection import is_bundle_target
from harness.text import visible

NONCONFORMING, WRONG_CALL, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141
SHIPPED = Path("<shipped>")
"""Stands for `--shipped` where a command takes the folder of a suite."""


def say(message: str) -> None:
    with suppress(OSError):  # With nowhere to say it, the exit status must still be right.
        click.echo(f"eml-harness: {visible(message)}", err=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


def open_suite(root: Path | None, targets: Sequence[str] = (), *, to_write: bool = False) -> Suite:
    return Suite.open(suite_root(root, targets, to_write=to_write))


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


def say_if_unconfined() -> None:
    if not landlock_version():
        say("note: this system has no Landlock, so only EML and Python are kept inside their run")
