"""An implementation as a search runs it, and the inputs that it is given."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from harness.instrument.script import Probes, Script
from harness.run.forkserver.client import can_fork
from harness.run.model import (
    EXCESS_OUTPUT,
    SEARCH_MEMORY,
    SLOWDOWN,
    Ending,
    ForkOptions,
    Job,
    Transcript,
    Typist,
    Watched,
)
from harness.run.runner import Runner, started
from harness.source.subject import Subject, subject_of
from harness.suite.errors import SuiteError
from harness.suite.model import DEFAULT_SETTLE, Case, Expected, Implementation, Input, Program
from harness.suite.rules import Rules

_SEARCH_SETTLE = 0.2  # What a search finds is confirmed with the full time.


@dataclass(frozen=True)
class BoundedInput:
    """An input that a search made, with the limits that stand in for a recording."""

    input: Input
    timeout: float
    usual_output: int = 0
    """Output that passes this by `EXCESS_OUTPUT` counts as endless."""
    settle: float = DEFAULT_SETTLE

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.input, case.timeout, len(case.expected.screen), case.settle)

    @property
    def lines(self) -> tuple[bytes, ...]:
        return self.input.lines

    def with_lines(self, lines: Iterable[bytes], *, eof: bool | None = None) -> Self:
        return replace(self, input=self.input.with_lines(lines, eof=eof))

    def with_seed(self, seed: int | None) -> Self:
        return replace(self, input=replace(self.input, seed=seed))

    @property
    def setting(self) -> Input:
        """All that a search leaves as it is, such as the arguments and the files."""
        return self.with_seed(None).input.with_lines((), eof=False)

    def within(self, usual_seconds: float) -> Self:
        """Shorten the timeout, so that inputs on which a program hangs do not use up a search."""
        cpu_seconds = math.ceil(max(1, SLOWDOWN * usual_seconds))
        return replace(self, timeout=min(self.timeout, SLOWDOWN * cpu_seconds))

    def job(
        self,
        implementation: Implementation,
        like: Transcript | None = None,
        rules: Rules | None = None,
    ) -> Job:
        """`like` is a run of this input. It paces the typing where the driver cannot see."""
        limit = self.usual_output + EXCESS_OUTPUT
        job = Job(implementation.confined(), self.input, self.timeout, output_limit=limit)
        if like and not like.is_cut_off:
            expected = Expected(like.output, is_waiting=like.ending is Ending.WAITING)
            own = (rules or Rules()).of(implementation.name, like.implementation)
            job = replace(job, expected=expected, rules=own)
        return replace(job, memory_limit=SEARCH_MEMORY, settle=self.settle)


@dataclass(frozen=True)
class Target:
    implementation: Implementation
    script: Script | None = None
    """Its Python. For EML that is the expansion, which stands in for the engine while it is set."""
    may_fork: bool = True
    """False once a fork of it has been seen to differ from a run on the terminal."""

    @classmethod
    def of(cls, implementation: Implementation, subject: Subject | None) -> Self:
        return cls(implementation, Script.of(subject) if subject else None)

    @property
    def name(self) -> str:
        return self.implementation.name

    def plain(self) -> Self:
        return replace(self, script=None)

    def forks(self, given: BoundedInput) -> bool:
        return self.may_fork and can_fork(given.job(self.implementation))

    def run(
        self,
        runner: Runner,
        given: BoundedInput,
        probes: Probes | None = None,
        typist: Callable[[], Typist] | None = None,
        like: Transcript | None = None,
        rules: Rules | None = None,
        cpu_seconds: float = 0,
    ) -> Watched:
        """Run it as quickly as it can be run. Raises `SuiteError` if it cannot be started."""
        job = given.job(self.implementation, like, rules)
        job = replace(job, typist=typist, settle=min(job.settle, _SEARCH_SETTLE))
        script = self.script and replace(self.script, probes=probes)
        if not (self.may_fork and can_fork(job)):
            fork, script = None, script if script and (probes or script.edited) else None
        else:
            fork = ForkOptions(cpu_seconds or given.timeout / SLOWDOWN, is_persistent=bool(script))
        run = runner.watch(job, script, fork)
        started(run.transcript)
        return run


def subject_or_none(program: Program, implementation: Implementation) -> Subject | None:
    """A source that does not compile is for the runs to show."""
    with suppress(SuiteError):
        return subject_of(program, implementation)
    return None
