"""All of a program's mutants, each against the sessions that reach it, the cheapest first."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.coverage.measuring import Coverage, Session, measure
from harness.coverage.sources import Sources
from harness.mutate.execution import Baseline, Fate, Subject, baseline_of, try_mutant
from harness.mutate.mutants import Mutant, mutants
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.suite.model import Case, Program

_CHEAP = 300_000
"""Statements. A session with more is run only on what all the cheaper ones have let through."""
KILLED = (Fate.FAILED, Fate.RUNAWAY, Fate.TIMED_OUT)


@dataclass(frozen=True)
class MutationResult:
    sessions: tuple[Session, ...]
    unusable: tuple[Case, ...]
    """They pass, but not on an unchanged copy of the program."""
    fates: dict[Mutant, Fate | None]
    """In the order of the text; `None` where time ran out first."""
    unreached: frozenset[Mutant]
    population: int
    """How many mutants the sample was drawn from."""

    def count(self, *fates: Fate | None) -> int:
        return sum(fate in fates for fate in self.fates.values())

    @property
    def counted(self) -> int:
        return len(self.fates) - self.count(Fate.INVALID)


def mutate(
    pool: Pool, program: Program, sources: Sources, seed: int, count: int | None, show: OnProgress
) -> MutationResult:
    coverage = measure(pool, program, sources, show)
    every = [
        mutant
        for index, module in enumerate(sources.modules)
        for mutant in mutants(index, module, coverage.counters)
    ]
    # Shuffled even when all are wanted, so that those done when time runs out are a fair sample.
    chosen = random.Random(seed).sample(every, len(every))[:count]
    scheduler = _Scheduler(pool, program, sources, coverage, chosen, show)
    with suppress(OutOfTime):
        scheduler.run()
    fates = {mutant: scheduler.fates[mutant] for mutant in every if mutant in scheduler.fates}
    unreached = frozenset(mutant for mutant in chosen if not scheduler.reaching(mutant))
    return MutationResult(
        coverage.sessions, tuple(scheduler.unusable), fates, unreached, len(every)
    )


class _Scheduler:
    def __init__(
        self,
        pool: Pool,
        program: Program,
        sources: Sources,
        coverage: Coverage,
        chosen: Sequence[Mutant],
        show: OnProgress,
    ) -> None:
        self.fates: dict[Mutant, Fate | None] = dict.fromkeys(chosen)
        self.unusable: list[Case] = []
        self._pool = pool
        self._sources = sources
        self._show = show
        self._subject = Subject(replace(program, cases=()), sources.interpreter, sources.entry)
        conforming = (session for session in coverage.sessions if session.conforms)
        self._sessions = sorted(conforming, key=_statements)

    def reaching(self, mutant: Mutant) -> list[Case]:
        return [
            session.case
            for session in self._sessions
            if any(session.counts[each] for each in mutant.counters)
            and session.case not in self.unusable
        ]

    def run(self) -> None:
        cheap = [session for session in self._sessions if _statements(session) <= _CHEAP]
        rounds = [cheap, *([session] for session in self._sessions[len(cheap) :])]
        for number, sessions in enumerate(rounds):
            later = {session.case.name for each in rounds[number + 1 :] for session in each}
            self._round(sessions, later, is_first=number == 0)

    def _round(self, sessions: Sequence[Session], later: set[str], *, is_first: bool) -> None:
        undecided = {m: self.reaching(m) for m, fate in self.fates.items() if fate is None}
        needed = {case.name for cases in undecided.values() for case in cases}
        baselines = self._baselines([each for each in sessions if each.case.name in needed])
        usable = {
            mutant: [baselines[case.name] for case in cases if case.name in baselines]
            for mutant, cases in undecided.items()
        }
        awaited = {m for m, cases in undecided.items() if later & {case.name for case in cases}}
        due = [m for m in undecided if usable[m] or is_first or m not in awaited]
        calls = (
            partial(
                try_mutant, self._subject, *self._module_of(mutant), mutant.edit, usable[mutant]
            )
            for mutant in due
        )
        for index, fate in self._pool.as_completed(calls):
            if fate is not Fate.SURVIVED or due[index] not in awaited:
                self.fates[due[index]] = fate
            done = sum(fate is not None for fate in self.fates.values())
            self._show(done / len(self.fates), f"{done} of {len(self.fates)} mutants decided")

    def _module_of(self, mutant: Mutant) -> tuple[str, str]:
        module = self._sources.modules[mutant.module]
        return Path(module.file).name, module.text

    def _baselines(self, sessions: Sequence[Session]) -> dict[str, Baseline]:
        calls = (partial(baseline_of, self._subject, s.case, _statements(s)) for s in sessions)
        found = list(zip(sessions, self._pool.map(calls), strict=True))
        self.unusable += [session.case for session, baseline in found if not baseline]
        return {session.case.name: baseline for session, baseline in found if baseline}


def _statements(session: Session) -> int:
    return sum(session.counts[::3])
