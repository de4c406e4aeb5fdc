"""One program, run on each implementation of the language."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.playing import unguided
from harness.rehearsing.bench import Bench
from harness.rehearsing.rehearsal import Part, Take, part_for
from harness.suite import commands
from harness.suite.folder import Suite
from harness.suite.model import Case, Implementation, SuiteError
from harness.terminal.script import Ending, Transcript
from harness.verdict.endings import ending_problems

ENGINES = ("interp", "cpython")

_CASE = Case("fuzz", (), b"", "", env={"OPENBLAS_NUM_THREADS": "1"})
_MOST_OUTPUT, _MOST_STEPS, _MOST_SECONDS = 16 * 2**20, 100_000, 2
_TRACEBACK = b"Traceback (most recent call last):\n"


class Behaviour(NamedTuple):
    """What must be the same everywhere. How an uncaught exception is worded need not."""

    output: bytes
    ending: str


class Run(NamedTuple):
    behaviour: Behaviour
    complaint: bytes
    """The last line of its standard error."""


def eml_commands(suite: Suite) -> list[str]:
    return [each.name for each in suite.config.commands if "{entry}" in "".join(each.words)]


@contextmanager
def as_file(text: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="eml-fuzz-") as scratch:
        (entry := Path(scratch, "main.eml")).write_bytes(text.encode())
        yield entry


def status_if_tame(bench: Bench, text: str) -> int | None:
    """`None` for a cut-down program that no longer ends, or that shows an address."""
    with as_file(text) as entry:
        take = Take((), _CASE.timeout, _MOST_SECONDS, _MOST_OUTPUT, is_last=True)
        rehearsed = bench.rehearse(
            Part("interp", entry, (), (*_CASE.env.items(),), _MOST_STEPS), take
        )
    if rehearsed is None or rehearsed.exhausted:
        return None
    transcript = rehearsed.transcript
    is_tame = transcript.ending is Ending.EXITED and b" at 0x" not in transcript.output
    return transcript.status if is_tame else None


def trial(
    bench: Bench, suite: Suite, names: tuple[str, ...], text: str, *, on_terminal: bool = False
) -> dict[str, Run]:
    """The engines are rehearsed, unless `on_terminal`. A command always gets a terminal."""
    with as_file(text) as entry:
        configured = [
            commands.configured(c, suite.root, "fuzz", entry) for c in suite.config.commands
        ]
        runs = {}
        for each in (*commands.engines(entry), *configured):
            if each.name in names:
                rehearsed = None if on_terminal else _rehearsed(bench, each)
                runs[each.name] = rehearsed or _played(bench, each, entry.with_name("errors"))
        return runs


def sides(runs: Mapping[str, Run]) -> list[list[str]]:
    """The names, grouped by behaviour. The engines must also name the same exception."""
    groups: dict[Behaviour, list[str]] = {}
    for name, run in runs.items():
        groups.setdefault(run.behaviour, []).append(name)
    raised = {runs[name].complaint.partition(b":")[0] for name in ENGINES if name in runs}
    return [[name] for name in runs] if len(groups) < len(raised) else list(groups.values())


def _rehearsed(bench: Bench, engine: Implementation) -> Run | None:
    part = part_for(_CASE, engine)
    take = Take((), _CASE.timeout, output_limit=_MOST_OUTPUT, is_last=True)
    if not (part and (rehearsed := bench.rehearse(part, take))):
        return None
    output, _, errors = rehearsed.transcript.output.partition(_TRACEBACK)
    return _run(replace(rehearsed.transcript, output=output), errors)


def _played(bench: Bench, implementation: Implementation, errors: Path) -> Run:
    if not shutil.which(program := implementation.command[0]):
        cause = f"{program} was not found, or is not executable"
        raise SuiteError(f"implementation '{implementation.name}' cannot start: {cause}")
    script = unguided(_CASE, implementation)
    command = ("/bin/sh", "-c", 'exec "$@" 2>"$0"', str(errors), *script.command)
    transcript = bench.play(replace(script, command=command, output_limit=_MOST_OUTPUT))
    if transcript.ending is Ending.NOT_RUN:
        raise SuiteError(f"implementation '{implementation.name}': {transcript.reason}")
    return _run(transcript, errors.read_bytes().replace(os.fsencode(errors.parent), b""))


def _run(transcript: Transcript, errors: bytes) -> Run:
    if transcript.ending is Ending.EXITED:
        ending = f"exit status {transcript.status}"
    else:
        ending = re.split("[:,]", next(ending_problems(_CASE, transcript)))[0]
    # A message may span lines; the exception's own is the last that starts with a type.
    raised = re.findall(rb"(?m)^\w+(?:Error|Exception)\b.*", errors) or errors.splitlines()
    return Run(Behaviour(transcript.output, ending), raised[-1] if raised else b"")
