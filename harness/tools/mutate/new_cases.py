"""Searching for an input that kills each survivor, and keeping that as a case."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from harness.explore.distinguish import MUTANT, Distinguisher
from harness.explore.saving import case_name, recorded, unused_name
from harness.mutate.campaign import MutationResult, mutate
from harness.mutate.execution import Fate
from harness.mutate.mutants import Mutant, planted
from harness.mutate.selection import Selection
from harness.shrink.counterexample import Counterexample, FlakyError, shrink

from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.suite import writer
from harness.suite.errors import SuiteError
from harness.suite.model import Program
from harness.text import counted, decoded, listed
from harness.verdict.compare import raised
from harness.verdict.judge import judge
from harness.verdict.results import job_for

_ROUNDS = (2, 8, 30)
"""Seconds of search for each survivor. Most fall early, and the equivalent ones take it all."""
_DEFAULT_SECONDS = 300
_SHRINK_SECONDS = 4
_SHARE_FOR_SEARCH = 0.95
"""The rest of the time, and more for each new case, is for trying those on the survivors."""


class Saver:
    """Adds cases to the suite, each as soon as it is found."""

    def __init__(self, pool: Pool, program: Program, seed: int) -> None:
        self.program = program
        """With the cases that have been saved."""
        self.notes: list[str] = []
        """What became of each input that was found."""
        self.has_found_divergence = False
        self._pool = pool
        self._seed = seed
        self._show: OnProgress = _silent
        self._survivors = 0
        self._searches: dict[str, Distinguisher] = {}

    def run(self, results: Sequence[MutationResult], show: OnProgress) -> list[MutationResult]:
        """Work on the survivors, and return the results with the new cases counted."""
        if any(session.fails for each in results for session in each.coverage.sessions):
            self.notes.append("Nothing is saved while a session fails")
            return list(results)
        self._show = show
        deadline, now = self._pool.deadline, time.monotonic()
        seconds = _SHARE_FOR_SEARCH * (deadline - now) if deadline < math.inf else _DEFAULT_SECONDS
        self._pool.deadline = now + seconds
        survivors = _queue(results)
        self._seed += sum(selection.history.searches(mutant) for selection, mutant in survivors)
        with suppress(OutOfTime):
            for longest in _ROUNDS:
                survivors = self._round(survivors, longest)
        if time.monotonic() >= self._pool.deadline:
            self.notes.append("Time ran out before the search was over; another run goes on")
        self._pool.deadline = deadline
        if not self.notes:
            self.notes.append("Nothing to save")
        return [mutate(self._pool, self.program, each.selection, self._show) for each in results]

    def _round(
        self, survivors: Sequence[tuple[Selection, Mutant]], longest: float
    ) -> list[tuple[Selection, Mutant]]:
        """Search once for each survivor, and return those for which nothing was found."""
        left = []
        self._survivors = len(survivors)
        for done, (selection, mutant) in enumerate(survivors):
            self._show(done / len(survivors), f"searching for an input that kills {mutant}")
            share = (self._pool.deadline - time.monotonic()) / (len(survivors) - done)
            seconds = min(longest, max(share, _ROUNDS[0]))
            if self._survives(selection, mutant) and not self._settle(selection, mutant, seconds):
                left.append((selection, mutant))
        return left

    def _survives(self, selection: Selection, mutant: Mutant) -> bool:
        """Try the cases that were saved for other mutants, since one input often kills many."""
        alone = replace(selection, mutants=[mutant])
        result = mutate(self._pool, self.program, alone, _silent)
        return result.fates[mutant] is Fate.SURVIVED

    def _settle(self, selection: Selection, mutant: Mutant, seconds: float) -> bool:
        """Search, and say whether that led to a case, or to a reason why there can be none."""
        try:
            found = self._search(selection, mutant, seconds)
        except FlakyError as error:
            self.notes.append(
                f"Not saved for {mutant}: {error.found[0].describe(self.program.rules)}"
            )
            return True
        if found:
            self.notes.append(self._save(selection.subject.name, mutant, found))
        return bool(found)

    def _search(
        self, selection: Selection, mutant: Mutant, seconds: float
    ) -> Counterexample | None:
        original, program = selection.subject.implementation, self.program
        if original.name not in self._searches:
            self._searches[original.name] = Distinguisher(self._pool, program, original, self._seed)
        selection.history.add_search(mutant)
        with planted(selection.subject, mutant) as (copy, _):
            place = mutant.file.path.name, mutant.change.reached_by
            if not (found := self._searches[original.name].find(copy, *place, seconds)):
                return None
            pair = replace(program, implementations=(original, replace(copy, name=MUTANT)))
            simpler = shrink(self._pool, pair, found, _SHRINK_SECONDS, self._show, same_way=False)
        # A simpler input may end in a traceback, which the other implementations cannot repeat.
        return simpler if simpler and not raised(simpler.transcripts[original.name]) else found

    def _save(self, original: str, mutant: Mutant, found: Counterexample) -> str:
        """Write the case if every implementation passes it, and return what became of it."""
        program, run = self.program, found.transcripts[original]
        refusal = f"Not saved for {mutant}: typing {list(map(decoded, found.given.lines))} kills it"
        name = unused_name(program, case_name("kills", mutant.lines[0][0]))
        try:
            case = recorded(program, name, found.given, run)
        except SuiteError as error:
            return f"{refusal}, but {error.args[0]}"
        runs = self._pool.run(
            [job_for(program, case, each.confined()) for each in program.implementations]
        )
        if failing := [
            r.implementation for r in runs if judge(program, case, r).verdict.is_failure
        ]:
            if exception := raised(run):
                return f"{refusal}, but ends in {exception}, whose traceback no other repeats"
            self.has_found_divergence = True
            return f"{refusal}, but the screen of {original} is not that of {listed(failing)}"
        writer.save(program.suite, [writer.CaseChange(program.name, case)])
        self.program = replace(program, cases=(*program.cases, case))
        self._pool.deadline -= self._survivors * max(r.seconds for r in runs) / self._pool.jobs
        size = counted(len(case.input.lines), "line")
        return f"Saved {program.name}/{name}, {size}, which kills {mutant}"


def _queue(results: Sequence[MutationResult]) -> list[tuple[Selection, Mutant]]:
    """Order the survivors. Each line gets a turn before any has two, since its mutants are alike.

    Those that earlier runs did not get to come first, and so do those that no session reaches.
    """
    turns, ranks = Counter[str](), {}
    for result in results:
        for mutant in result.having(Fate.SURVIVED):
            turns[mutant.place] += 1
            searches, is_reached = (
                result.selection.history.searches(mutant),
                mutant not in result.unreached,
            )
            ranks[mutant] = searches, turns[mutant.place], is_reached
    survivors = [(each.selection, m) for each in results for m in each.having(Fate.SURVIVED)]
    return sorted(survivors, key=lambda each: ranks[each[1]])


def _silent(share: float, words: str) -> None:
    pass
