"""From a failing case to its smallest input, the nearest passing one, and the likely causes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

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
from harness.tools.explain.ranking import Statement, find_counterparts, quality, statements_of
from harness.tools.explain.samples import RECORDING, Sample, Sampler
from harness.tools.explain.trials import Goal, Trials
from harness.verdict.causes import Diagnosis, SmallestInput
from harness.verdict.judge import Result
from harness.verdict.results import Row

_ROUND, _ROUNDS_AFTER_A_REPAIR = 16, 4
"""How many statements are edited before the ranking is renewed, and how often once one is mended."""
_NEAREST, _MOST_FAILING, _MOST_PASSING, _MOST_EDITS = 3, 12, 24, 12
_OTHER_SIDE, _REPAIRS = 0.8, 0.4
"""How soon the right side's statements are edited, and the costly repairs made, against others."""


def find_causes(
    pool: Pool, row: Row, known: Diagnosis, budget: Budget, show: OnProgress
) -> Iterator[Diagnosis]:
    """Add to what is known of one failure, and yield it each time that a part is ready."""
    search = _CauseSearch(pool, row, known, budget, show)
    try:
        yield from search.parts()
    except OutOfTime:
        search.note("Time ran out before the causes were ranked; give it more --seconds.")
    except FlakyError as error:
        search.note(f"No cause is sought: {error.found[0].describe(row.program.rules)}")
    yield search.found


class _CauseSearch:
    def __init__(
        self, pool: Pool, row: Row, known: Diagnosis, budget: Budget, show: OnProgress
    ) -> None:
        self.found = known
        self._pool, self._row, self._budget, self._show = pool, row, budget, show
        self._failed = known.results[0]
        sound = max(row.results, key=lambda result: result.reach)
        self._sound: Result | None = sound if sound.reach > self._failed.reach else None
        self._suspect = self._failed.implementation
        self._judge = self._sound.implementation if self._sound else RECORDING
        pair = row.program.only([self._suspect, self._judge])
        self._search = Search(pool, replace(pair, checks=None), seed=0)
        self._search.keeps_steps = True
        self._sampler = Sampler(self._search, self._suspect, self._judge)
        self._subjects = {each.name: each for each in self._search.subjects}

    def note(self, sentence: str) -> None:
        self.found = replace(self.found, notes=(*self.found.notes, sentence))

    def parts(self) -> Iterator[Diagnosis]:
        budget, case, sampler = self._budget, self._row.case, self._sampler
        if self._failed.matches_recording:
            self.note("No cause is sought, as there is no right run to compare this with.")
            return
        smallest = self._smallest(budget.share(0.4 if self._suspect in self._subjects else 0.7))
        yield self.found

        self._show(budget.progress, "varying the input")
        cases = [case, *(each for each in self._row.all_cases if each.name != case.name)]
        others = sampler.of_cases(cases, budget.share(0.2))
        near = sampler.of_input(smallest, budget) if smallest else others[:1]
        if not others:
            raise OutOfTime
        if not (near and near[0].is_failing):
            self.note(
                f"No cause is named: run again, {self._suspect} does not go wrong there. It may "
                "vary from run to run, or the difference may lie in how it is run."
            )
            return
        if smallest:
            near += sampler.near(near[0], budget.share(0.2))
        passing = sampler.nearest_passing(near[0], near if smallest else others)
        if passing and smallest:
            self.found = replace(self.found, passing_input=passing[0].given.input)
            yield self.found
        if reason := self._why_no_line():
            self.note(reason)
        elif smallest:
            self._rank(near, [*others, *sampler.further(budget.share(0.1))], passing)
        else:
            self._rank(others, [], passing)

    def _smallest(self, budget: Budget) -> BoundedInput | None:
        if not self._sound:
            return None
        given, program = BoundedInput.of(self._row.case), self._search.program
        right, wrong = self._sound.transcript, self._failed.transcript
        if not (differs := disagreement(given.lines, right, wrong, program.rules)):
            return given
        runs = {self._judge: right, self._suspect: wrong}
        whole = Counterexample(given, differs, runs, len(given.lines))
        if not (shrunk := shrink(self._pool, program, whole, budget, self._show)):
            return given
        smallest = SmallestInput(shrunk.given.input, *shrunk.pair, shrunk.is_minimal)
        self.found = replace(self.found, smallest=smallest)
        return shrunk.given.within(min(each.seconds for each in shrunk.pair))

    def _why_no_line(self) -> str | None:
        sources = {each.source for each in self._search.program.implementations}
        if self._sound and len(sources) == 1 and None not in sources:
            return (
                f"{self._suspect} and {self._judge} run the same source, so the cause is no line "
                "of it, but a difference in how they run it, or between any two runs."
            )
        if self._suspect not in self._subjects:
            return f"Lines are named only for EML and Python that compile, so not for {self._suspect}."
        return None

    def _rank(self, near: list[Sample], others: list[Sample], passing: list[Sample]) -> None:
        ours, theirs = (self._statements(n, near, others) for n in (self._suspect, self._judge))
        failing = [each for each in near[1:] if each.is_failing][:_MOST_FAILING]
        checks = [near[0], *passing[:_MOST_PASSING], *failing, *others]
        if self._failed.transcript.is_cut_off or self._failed.transcript.status:
            theirs = []  # Any number of edits make a program hang or crash.
        with suppress(OutOfTime):
            self._try_edits(ours, theirs, near[0], passing, checks, self._budget.share(0.85))
        self._show(self._budget.progress, "confirming a change on the terminal")
        names = [each.implementation for each in self.found.results]
        evidence = Evidence(self._pool, self._row, self._subjects[self._suspect], names, near)
        self.found = replace(self.found, causes=evidence.causes(ours, self._budget))

        tried = sum(found.tried for each in ours for found in each.findings)
        if self._sound:
            self.note(f"The inputs that are counted are the smallest and {len(near) - 1} variations of it.")
        else:
            self.note(f"The inputs that are counted are those of {counted(len(near), 'case')}.")
        if any(each.patch for each in self.found.causes):
            return
        self.note(f"Of {counted(tried, 'small change')} tried, none was shown to mend the case.")
        lacks = {
            "no statement stands out": not any(max(s.mending, s.likeness) > 0.5 for s in ours),
            "only the recordings say what is right": not self._sound,
            "no input that was tried passes": not passing,
        }
        if reasons := [words for words, holds in lacks.items() if holds]:
            self.note(f"The evidence is thin: {listed(reasons)}.")

    def _statements(self, name: str, near: list[Sample], others: list[Sample]) -> list[Statement]:
        if not (subject := self._subjects.get(name)):
            return []
        first = self._search.subjects.index(subject) * FILES_OF_A_GUIDE
        return statements_of(name, dict(enumerate(subject.files, first)), near, others)

    def _try_edits(
        self,
        ours: list[Statement],
        theirs: list[Statement],
        smallest: Sample,
        passing: Sequence[Sample],
        checks: Sequence[Sample],
        budget: Budget,
    ) -> None:
        """Edit the statements that are most suspect so far, round after round."""
        sides = {self._suspect: self._judge, self._judge: self._suspect}
        goals = {own: [Goal.of(each, other) for each in checks] for own, other in sides.items()}
        trials = {
            own: self._trials(self._subjects[own], other, smallest, passing[:_NEAREST])
            for own, other in sides.items()
            if own in self._subjects
        }

        def urgency(statement: Statement) -> float:
            side = 1 if statement.implementation == self._suspect else _OTHER_SIDE
            return side * statement.score * (_REPAIRS if statement.findings else 1)

        rounds_left = _ROUNDS_AFTER_A_REPAIR
        while rounds_left:
            is_mended = any(each.mending == 1 for each in ours)
            rounds_left -= is_mended
            left = [s for s in (*ours, *(() if is_mended else theirs)) if len(s.findings) < 2]
            if not (chosen := sorted(left, key=urgency, reverse=True)[:_ROUND]):
                return
            self._show(self._budget.progress, "trying changes")
            tasks = (
                partial(trials[s.implementation].of_statement, s.place, bool(s.findings))
                for s in chosen
            )
            for index, found in self._pool.as_completed(tasks, budget.deadline):
                chosen[index].findings.append(found)
            mending = [(s, e) for s in chosen for e in s.findings[-1].mending[:_MOST_EDITS]]
            checking = (
                partial(trials[s.implementation].effect, edited, goals[s.implementation])
                for s, edited in mending
            )
            for index, effect in self._pool.as_completed(checking, budget.deadline):
                if quality(effect) > (statement := mending[index][0]).mending:
                    statement.effect = effect
            find_counterparts(ours, theirs)

    def _trials(
        self, subject: Subject, other: str, smallest: Sample, passing: Sequence[Sample]
    ) -> Trials:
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
