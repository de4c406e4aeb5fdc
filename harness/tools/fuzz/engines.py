"""One program, run on each implementation of the language."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.run.model import Ending, ForkOptions, Transcript
from harness.run.runner import Runner, started
from harness.search.target import BoundedInput
from harness.suite import commands
from harness.suite.folder import Suite
from harness.suite.model import DEFAULT_TIMEOUT, Implementation, Input
from harness.suite.rules import Rules
from harness.verdict.compare import TRACEBACK, groups

ENGINES = ("interp", "cpython")

_NO_INPUT = BoundedInput(Input(env={"OPENBLAS_NUM_THREADS": "1"}), DEFAULT_TIMEOUT, 15 * 2**20)
_BOUNDED = ForkOptions(cpu_seconds=2, max_steps=100_000, is_last=True)
_PIPED = replace(_NO_INPUT, input=replace(_NO_INPUT.input, is_piped=True))


class Execution(NamedTuple):
    transcript: Transcript
    """The run without its standard error, since the wording of an exception may differ."""
    error_line: bytes
    """The line of its standard error that says what went wrong."""
    is_declined: bool = False
    """Whether it exited with the status that its `declined` key names."""


@contextmanager
def as_file(text: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="eml-fuzz-") as scratch:
        (entry := Path(scratch, "main.eml")).write_bytes(text.encode())
        yield entry


def repeatable_status(runner: Runner, text: str) -> int | None:
    """Return the exit status, or `None` for a program that does not end or shows an address."""
    with as_file(text) as entry:
        watched = runner.watch(_NO_INPUT.job(commands.engines(entry)[0]), fork=_BOUNDED)
    run = watched.transcript
    is_repeatable = watched.is_forked and run.ending is Ending.EXITED
    return run.status if is_repeatable and b" at 0x" not in run.output else None


def execute_all(
    runner: Runner, suite: Suite, names: tuple[str, ...], text: str, *, may_fork: bool = True
) -> dict[str, Execution]:
    chosen = {each.name: each for each in suite.config.commands if each.name in names}
    declined = {name: each.declined for name, each in chosen.items()}
    with as_file(text) as entry:
        others = (commands.configured(each, suite.root, "fuzz", entry) for each in chosen.values())
        program = suite.assemble("fuzz", (*commands.engines(entry), *others), None).only(names)
        return {
            each.name: _execute(runner, each, entry, declined.get(each.name), may_fork)
            for each in program.implementations
        }


def behaviour_groups(runs: Mapping[str, Execution]) -> list[list[str]]:
    """Group the names of those that did not decline. The engines must also raise the same type."""
    runs = {name: run for name, run in runs.items() if not run.is_declined}
    found = groups((each.transcript for each in runs.values()), Rules())
    raised = {runs[name].error_line.partition(b":")[0] for name in ENGINES if name in runs}
    return [[name] for name in runs] if len(found) < len(raised) else found


def _execute(
    runner: Runner, engine: Implementation, entry: Path, declined: int | None, may_fork: bool
) -> Execution:
    job = (_NO_INPUT if may_fork and engine.engine else _PIPED).job(engine)
    run = started(runner.watch(job, fork=ForkOptions(is_last=True)).transcript)
    if not run.is_piped:
        output, _, errors = run.output.partition(TRACEBACK)
        run = replace(run, output=output, stderr=errors, is_piped=True)
    errors = run.stderr
    # A message may span lines; the exception's own is the last that starts with a type.
    raised = re.findall(rb"(?m)^\w+(?:Error|Exception)\b.*", errors) or errors.splitlines()
    is_declined = run.ending is Ending.EXITED and run.status == declined
    error_line = b"".join(raised[-1:]).replace(bytes(entry.parent), b"")
    return Execution(replace(run, stderr=b"", files=None), error_line, is_declined)
