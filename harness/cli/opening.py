"""From `--suite` and the targets of a command to what it works on."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.cli.outcome import say
from harness.installation import shipped_suite
from harness.suite.folder import Suite, nearest_suite
from harness.suite.model import Case, Program, SuiteError
from harness.suite.selection import select


def open_suite(root: Path | None, *, to_write: bool = False) -> Suite:
    return Suite.open(suite_root(root, to_write=to_write))


def suite_root(root: Path | None, *, to_write: bool = False) -> Path:
    """Only a command that writes nothing falls back on the suite shipped in the package."""
    if root:
        return root
    if found := nearest_suite(Path.cwd()):
        return Path(os.path.relpath(found))
    if to_write:
        raise SuiteError(
            "no suite at or above this folder; name one with --suite, or make one with `init`"
        )
    say("no suite at or above this folder; using the suite shipped in the package")
    return shipped_suite()


@contextmanager
def selected(
    suite: Suite, targets: Sequence[str], *, need_cases: bool = True
) -> Iterator[list[Program]]:
    """The targets' programs. A bundle's modules are on disk until this ends."""
    with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
        programs = select(suite, targets, Path(scratch), need_cases=need_cases)
        for oversight in suite.oversights(programs):
            say(f"warning: {oversight}")
        yield programs


@contextmanager
def selected_case(suite: Suite, target: str) -> Iterator[tuple[Program, Case]]:
    with selected(suite, [target]) as [program]:
        if len(program.cases) > 1:
            example = program.target(program.cases[0])
            raise SuiteError(f"{target}: name one of its cases, as in {example}")
        yield program, program.cases[0]
