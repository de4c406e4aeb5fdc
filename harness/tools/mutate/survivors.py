"""Searching for an input that kills each survivor, and keeping that as a case."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from harness.instrument.features import Place, place_of
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.search.budget import Budget
from harness.search.counterexample import Counterexample, FlakyError, confirm, shrink
from harness.search.loop import Search
from harness.search.new_cases import add_case, recorded
from harness.source.copy import planted
from harness.suite.errors import SuiteError
from harness.suite.model import Selection
from harness.text import counted, listed
from harness.tools.mutate.campaign import Fate, MutationCampaign
from harness.tools.mutate.mutants import Mutant
from harness.verdict.compare import raised
from harness.verdict.judge import judge
from harness.verdict.results import job_for

_ROUNDS = (2, 8, 30)
"""Seconds of search for each survivor. Most fall early, and the equivalent ones take it all."""
_DEFAULT_SECONDS, _SHRINK_SECONDS = 300, 4
_SHARE_FOR_SEARCH = 0.95
"""The rest of the time is a margin for the last pass, which tries new cases on survivors."""
_MOST_UNCONFIRMED, _MOST_REPLAYS = 3, 30


class Note(NamedTuple):
    text: str
    found: Counterexample | None = None
    """The input that it is about, unless that was saved."""


class Saver:
    """Adds cases to the suite, each as soon as it is found."""

    def __init__(
        self, pool: Pool, selection: Selection, campaigns: Sequence[MutationCampaign], seed: int
    ):
        self.notes: list[Note] = []
        self.has_found_divergence = False
        self._pool, self._program, self._campaigns = pool, selection.program, campaigns
        self._cases = selection.cases
        self._seed = seed + sum(sum(each.searches.values()) for each in campaigns)
        self._searches: dict[MutationCampaign, Search] = {}
        self._survivors: list[tuple[MutationCampaign, Mutant]] = []
        self._budget = Budget()

    def run(self, budget: Budget, show: OnProgress) -> None:
        """Work on the campaigns' survivors, and then count the new cases in their results."""
        if any(session.fails for each in self._campaigns for session in each.sessions):
            self.notes.append(Note("Nothing is saved while a session fails"))
            return
        self._budget = Budget(_DEFAULT_SECONDS)
        self._reserve(budget)
        self._survivors = _in_turns(self._campaigns)
        with suppress(OutOfTime):
            for longest in _ROUNDS:
                for done, (campaign, mutant) in enumerate(queue := list(self._survivors)):
                    show(self._budget.progress, f"searching for an input that kills {mutant}")
                    share = max(self._budget.left / (len(queue) - done), _ROUNDS[0])
                    if self._settle(campaign, mutant, min(longest, share), budget):
                        self._survivors.remove((campaign, mutant))
        if not self._budget.left:
            self.notes.append(Note("Time ran out before the search was over; another run goes on"))
        self.notes = self.notes or [Note("Nothing to save")]
        for each in self._campaigns:
            each.decide(each.sample.mutants, budget, show)

    def _reserve(self, whole: Budget) -> None:
        """End the search in time for the last pass, which shrinks as survivors are tried."""
        if whole.seconds < math.inf:
            needed = sum(each.seconds_needed for each in self._campaigns) / self._pool.jobs
            self._budget = replace(whole, seconds=_SHARE_FOR_SEARCH * whole.seconds - needed)

    def _settle(
        self, campaign: MutationCampaign, mutant: Mutant, seconds: float, whole: Budget
    ) -> bool:
        """Say whether a case kills it now, or there is a reason why none can be saved."""
        campaign.decide([mutant], self._budget, _silent)  # One new case often kills many.
        self._reserve(whole)
        if not self._budget.left:
            raise OutOfTime
        if campaign.fate(mutant) is not Fate.SURVIVED:
            return True
        campaign.searches[mutant.key] = campaign.searches.get(mutant.key, 0) + 1
        try:
            found = self._killing_input(campaign, mutant, seconds)
        except FlakyError as error:
            cause = error.found[0].describe(self._program.rules)
            self.notes.append(Note(f"Not saved for {mutant}: {cause}"))
            return True
        if found and (cause := self._save(campaign.subject.name, mutant, found, whole)):
            self.notes.append(Note(f"Not saved for {mutant}: this kills it, but {cause}", found))
        return bool(found)

    def _killing_input(
        self, campaign: MutationCampaign, mutant: Mutant, seconds: float
    ) -> Counterexample | None:
        """One search serves all of a subject's mutants, and each gains from the earlier ones."""
        original, pool = campaign.subject.implementation, self._pool
        if not (search := self._searches.get(campaign)):
            search = Search(pool, self._program.only([original.name]), self._seed)
            list(search.sessions(self._cases, self._budget))
            self._searches[campaign] = search
        file, lines = mutant.file, range(1, mutant.file.python.count("\n") + 2)
        number = campaign.subject.files.index(file)
        focus = {Place(number, n) for n in lines if file.line_of(n) in mutant.edit.reached_by}
        reaching = {
            e.start.lines: e for f, e in search.corpus.shortest.items() if place_of(f) in focus
        }
        search.replays.clear()
        search.replay(each.start for each in islice(reaching.values(), _MOST_REPLAYS))
        with planted(campaign.subject, mutant.texts) as copy:
            search.compare_with(replace(copy, name=f"a mutant of {original.name}"))
            pair = search.program
            budget = self._budget.share(1, seconds)
            for _ in range(_MOST_UNCONFIRMED):
                outcomes = search.outcomes(budget, focus, self._budget.left - budget.left)
                with closing(outcomes):
                    outcome = next((each for each in outcomes if each.suspicions), None)
                if not outcome:
                    break
                seen = outcome.suspicions[0]
                given = outcome.given.with_lines(seen.lines, eof=seen.needs_end_of_file)
                if found := confirm(pool, pair, given, seen.names, outcome.runs):
                    budget = self._budget.share(1, _SHRINK_SECONDS)
                    less = shrink(pool, pair, found, budget, _silent, same_way=False)
                    # That may end in a traceback, which the other implementations cannot repeat.
                    return less if less and not raised(less.transcripts[original.name]) else found
        return None

    def _save(self, original: str, mutant: Mutant, found: Counterexample, budget: Budget) -> str:
        """Write the case if every implementation passes it. Otherwise return why not."""
        program, run = self._program, found.transcripts[original]
        try:
            case = recorded(program, "kills", mutant.lines[0], found.given, run)
        except SuiteError as error:
            return str(error.args[0])
        jobs = [job_for(program, case, each.confined()) for each in program.implementations]
        runs = self._pool.run(jobs)
        if wrong := [r.implementation for r in runs if judge(program, case, r).verdict.is_failure]:
            if exception := raised(run):
                return f"ends in {exception}, whose traceback no other repeats"
            self.has_found_divergence = True
            return f"the screen of {original} is not that of {listed(wrong)}"
        add_case(program, case)
        size = counted(len(case.input.lines), "line")
        self.notes.append(Note(f"Saved {program.name}/{case.name}, {size}, which kills {mutant}"))
        for each in self._campaigns:
            each.add_cases([case], budget, _silent)
        self._reserve(budget)
        return ""


def _in_turns(campaigns: Sequence[MutationCampaign]) -> list[tuple[MutationCampaign, Mutant]]:
    """Order the survivors. Each line gets a turn before any has two, since its mutants are alike.

    Those that earlier runs did not get to come first, and so do those that no session reaches.
    """
    turns, ranks = Counter[str](), {}
    for campaign in campaigns:
        for mutant in campaign.having(Fate.SURVIVED):
            turns[mutant.place] += 1
            searches, is_reached = campaign.searches.get(mutant.key, 0), campaign.cases_of(mutant)
            ranks[campaign, mutant] = searches, turns[mutant.place], bool(is_reached)
    return sorted(ranks, key=ranks.__getitem__)


def _silent(share: float, words: str) -> None:
    pass
