"""From a failing case to its smallest input, the nearest passing one, and the likely causes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from harness.run.model import Ending
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.search.attempt import FILES_OF_A_GUIDE
from harness.search.budget import Budget
from harness.search.counterexample import Counterexample, FlakyError, shrink
from harness.search.disagreement import disagreement
from harness.search.loop import Search
from harness.search.target import BoundedInput
from harness.source.subject import Subject
from harness.text import counted, listed
from harness.tools.explain.evidence import Evidence
from harness.tools.explain.ranking import Statement, find_counterparts, statements_of
from harness.tools.explain.samples import RECORDING, Sample, Sampler
from harness.tools.explain.trials import Goal, Trials
from harness.verdict.causes import Comparison, Diagnosis
from harness.verdict.judge import Result
from harness.verdict.results import Row

_ROUND, _ROUNDS_AFTER_A_REPAIR = 12, 3
"""How many statements are edited before they are ranked anew, and how often after a repair."""
_NEAREST, _MOST_FAILING, _MOST_PASSING, _MOST_EDITS = 3, 12, 24, 12
_TIERS, _OTHER_SIDE = (1, 0.2, 0.08), 0.8
"""How soon each tier of edits is tried, and the right side's statements edited, against others."""


class CauseSearch:
    """Each of its `steps` adds to what is `found` about one failure."""

    def __init__(self, pool: Pool, row: Row, results: Sequence[Result], budget: Budget) -> None:
        self.found = Diagnosis(results, None)
        self.mends_every_case = False
        """Whether the patch of the first cause does."""
        self._pool, self._row, self._budget = pool, row, budget
        self._failed = results[0]
        sound = max(row.results, key=lambda result: result.reach)
        self._sound: Result | None = sound if sound.reach > self._failed.reach else None
        self._suspect = self._failed.implementation
        self._judge = self._sound.implementation if self._sound else RECORDING
        self._is_over = not budget.seconds or self._failed.transcript.ending is Ending.NOT_RUN
        self._smallest: BoundedInput | None = None
        self._near: list[Sample] = []
        """The smallest input and its variations, or without a sound side, the cases."""
        self._cases: list[Sample] = []
        self._passing: list[Sample] = []

    def shrink(self, show: OnProgress) -> None:
        self._step(self._shrink, show)

    def vary(self, show: OnProgress) -> None:
        self._step(self._vary, show)

    def rank(self, show: OnProgress) -> None:
        self._step(self._rank, show)

    def _step(self, step: Callable[[OnProgress], None], show: OnProgress) -> None:
        try:
            if not self._is_over:
                step(show)
        except OutOfTime:
            self._stop("Time ran out before the causes were ranked; give it more --seconds.")
        except FlakyError as error:
            self._stop(f"No cause is sought: {error.found[0].describe(self._row.program.rules)}")

    def _note(self, sentence: str) -> None:
        self.found = replace(self.found, notes=(*self.found.notes, sentence))

    def _stop(self, sentence: str) -> None:
        self._note(sentence)
        self._is_over = True

    @cached_property
    def _search(self) -> Search:
        pair = self._row.program.only([self._suspect, self._judge])
        return Search(self._pool, replace(pair, checks=None), seed=0, keeps_steps=True)

    @cached_property
    def _subjects(self) -> dict[str, Subject]:
        return {each.name: each for each in self._search.subjects}

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._search, self._suspect, self._judge)

    @property
    def _is_quick(self) -> bool:
        """On a terminal a run costs as much as fifty forks, so the edits need all of the time."""
        return all(each.forks(self._near[0].given) for each in self._search.guides)

    def _shrink(self, show: OnProgress) -> None:
        if self._failed.matches_recording:
            return self._stop("No cause is sought, as there is no right run to compare this with.")
        if not self._sound:
            return None
        self._smallest = given = BoundedInput.of(self._row.case)
        program, runs = self._search.program, (self._sound.transcript, self._failed.transcript)
        if differs := disagreement(given.lines, *runs, program.rules):
            whole = Counterexample(given, differs, {r.implementation: r for r in runs}, 0)
            budget = self._budget.share(0.27 if self._suspect in self._subjects else 0.7)
            if shrunk := shrink(self._pool, program, whole, budget, show):
                self._smallest = shrunk.given.within(min(each.seconds for each in shrunk.pair))
                smallest = Comparison(shrunk.given.input, *shrunk.pair)
                self.found = replace(self.found, smallest=smallest)
                if not shrunk.is_minimal:
                    self._note("A simpler input may show it too; `shrink` can look for longer.")
        return None

    def _vary(self, show: OnProgress) -> None:
        budget, case, sampler = self._budget, self._row.case, self._sampler
        show(budget.progress, "varying the input")
        cases = [case, *(each for each in self._row.all_cases if each.name != case.name)]
        self._cases = sampler.of_cases(cases, budget.share(0.25))
        near = sampler.of_input(self._smallest, budget) if self._smallest else self._cases
        if not (near or self._smallest):
            raise OutOfTime
        if not (near and near[0].is_failing):
            return self._stop(
                f"No cause is named: run again, {self._suspect} does not go wrong there. It may "
                "vary from run to run, or the difference may lie in how it is run."
            )
        if self._smallest:
            near += sampler.near(near[0], budget.share(0.12))
        self._near, self._passing = near, sampler.nearest_passing(near[0], near)
        for each in self._passing[:1] if self._smallest else ():
            passing = Comparison(each.given.input, each.runs[self._judge], each.runs[self._suspect])
            self.found = replace(self.found, passing=passing)
        return None

    def _why_no_line(self) -> str | None:
        sources = {each.source for each in self._search.program.implementations}
        if self._sound and len(sources) == 1 and None not in sources:
            return (
                f"{self._suspect} and {self._judge} run the same source, so the cause is no line "
                "of it, but a difference in how they run it, or between any two runs."
            )
        if self._suspect not in self._subjects:
            return (
                f"Lines are named only for EML and Python that compile, so not for {self._suspect}."
            )
        return None

    def _rank(self, show: OnProgress) -> None:
        if reason := self._why_no_line():
            self._stop(reason)
            return
        near, passing, others = self._near, self._passing, []
        if self._smallest:
            further = self._sampler.further(self._budget.share(0.06)) if self._is_quick else []
            others = [*self._cases, *further]
        ours, theirs = (self._statements(n, near, others) for n in (self._suspect, self._judge))
        failing = [each for each in near[1:] if each.is_failing][:_MOST_FAILING]
        checks = [near[0], *failing, *passing[:_MOST_PASSING], *others]
        if self._failed.transcript.is_cut_off or self._failed.transcript.status:
            theirs = []  # Any number of edits make a program hang or crash.
        with suppress(OutOfTime):
            self._try_edits(ours, theirs, checks, self._budget.share(0.85), show)
        show(self._budget.progress, "confirming a change on the terminal")
        names = [each.implementation for each in self.found.results]
        evidence = Evidence(self._pool, self._row, self._subjects[self._suspect], names, near)
        self.found = replace(self.found, causes=evidence.causes(ours, self._budget))
        self.mends_every_case = any(c in evidence.complete for c in self.found.causes[:1])

        tried = sum(found.tried for each in ours for found in each.findings)
        if self._sound:
            variations = counted(len(near) - 1, "variation")
            self._note(f"The inputs that are counted are the smallest and {variations} of it.")
        else:
            self._note(f"The inputs that are counted are those of {counted(len(near), 'case')}.")
        if any(each.patch for each in self.found.causes):
            return
        self._note(f"Of {counted(tried, 'small change')} tried, none was shown to mend the case.")
        lacks = {
            "no statement stands out": not any(max(s.mending, s.likeness) > 0.5 for s in ours),
            "only the recordings say what is right": not self._sound,
            "no input that was tried passes": not passing,
        }
        if reasons := [words for words, holds in lacks.items() if holds]:
            self._note(f"The evidence is thin: {listed(reasons)}.")

    def _statements(self, name: str, near: list[Sample], others: list[Sample]) -> list[Statement]:
        if not (subject := self._subjects.get(name)):
            return []
        first = self._search.subjects.index(subject) * FILES_OF_A_GUIDE
        return statements_of(name, dict(enumerate(subject.files, first)), near, others)

    def _try_edits(
        self,
        ours: list[Statement],
        theirs: list[Statement],
        checks: Sequence[Sample],
        budget: Budget,
        show: OnProgress,
    ) -> None:
        """Edit the statements that are most suspect so far, round after round."""
        sides = {self._suspect: self._judge, self._judge: self._suspect}
        goals = {own: [Goal.of(each, other) for each in checks] for own, other in sides.items()}
        trials = {
            own: self._trials(self._subjects[own], other)
            for own, other in sides.items()
            if own in self._subjects
        }

        def urgency(statement: Statement) -> float:
            side = 1 if statement.implementation == self._suspect else _OTHER_SIDE
            return side * statement.score**2 * _TIERS[len(statement.findings)]

        rounds_left = _ROUNDS_AFTER_A_REPAIR
        while rounds_left:
            rounds_left -= any(each.mending == 1 for each in ours)
            is_known = any(each.mending == 1 for each in (*ours, *theirs))
            left = [
                each
                for each in (ours if is_known else (*ours, *theirs))
                if len(each.findings) < len(_TIERS) and each.mending < 1
            ]
            if not (chosen := sorted(left, key=urgency, reverse=True)[:_ROUND]):
                return
            show(self._budget.progress, "trying changes")
            tasks = (
                partial(trials[s.implementation].of_statement, s.place, len(s.findings))
                for s in chosen
            )
            for index, found in self._pool.as_completed(tasks, budget.deadline):
                chosen[index].findings.append(found)
            mending = [(s, e[:_MOST_EDITS]) for s in chosen if (e := s.findings[-1].mending)]
            checking = (
                partial(trials[s.implementation].best_of, edits, goals[s.implementation])
                for s, edits in mending
            )
            for index, effect in self._pool.as_completed(checking, budget.deadline):
                if effect.quality > (statement := mending[index][0]).mending:
                    statement.effect = effect
            find_counterparts(ours, theirs)

    def _trials(self, subject: Subject, other: str) -> Trials:
        smallest, passing = self._near[0], self._passing[: _NEAREST if self._is_quick else 0]
        [guide] = [each for each in self._search.guides if each.name == subject.name]
        return Trials(
            subject,
            self._subjects.get(other),
            self._row.program.rules,
            guide.may_fork,
            Goal.of(smallest, other),
            smallest.runs[subject.name],
            [Goal.of(each, other) for each in passing],
        )
