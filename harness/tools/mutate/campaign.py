"""A subject's mutants, each against the sessions that reach it, the cheapest first."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from harness.coverage.measuring import measure
from harness.coverage.model import Coverage, Session, SourceFile, Subject
from harness.mutate.execution import KILLED, Baseline, Fate, baseline_of, try_mutant
from harness.mutate.mutants import Mutant
from harness.mutate.selection import Selection

from harness.run.model import SLOWDOWN
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.suite.model import Case, Program


@dataclass(frozen=True)
class MutationResult:
    selection: Selection
    coverage: Coverage
    unusable: Sequence[Case]
    """They pass, but not on an unchanged copy of the program."""
    fates: Mapping[Mutant, Fate | None]
    """In the order of the text; `None` where time ran out first."""
    unreached: frozenset[Mutant]
    resumed: int
    """How many mutants were decided before this campaign began."""

    def having(self, *fates: Fate | None) -> list[Mutant]:
        return [mutant for mutant, fate in self.fates.items() if fate in fates]

    @property
    def score(self) -> tuple[int, int]:
        """How many mutants were killed, and how many count. The undecided ones count."""
        return len(self.having(*KILLED)), len(self.having(*KILLED, Fate.SURVIVED, None))

    @property
    def has_measured(self) -> bool:
        """Whether a session could be used, and a mutant was decided that counts."""
        has_sessions = sum(each.conforms for each in self.coverage.sessions) > len(self.unusable)
        return has_sessions and bool(self.having(*KILLED, Fate.SURVIVED, Fate.EQUIVALENT))


def mutate(pool: Pool, program: Program, selection: Selection, show: OnProgress) -> MutationResult:
    """Decide as many mutants as the pool's deadline allows, going on from the history."""
    history, subject = selection.history, selection.subject
    try:
        coverage = measure(pool, program, subject, program.cases, show)
        campaign = _Campaign(pool, program, selection, coverage, show)
        with suppress(OutOfTime):
            campaign.run()
        return campaign.result()
    finally:
        history.save()


class _Campaign:
    def __init__(
        self,
        pool: Pool,
        program: Program,
        selection: Selection,
        coverage: Coverage,
        show: OnProgress,
    ) -> None:
        self._pool = pool
        self._program = replace(program, cases=(), recordings=())
        self._selection = selection
        self._subject = selection.subject
        self._history = selection.history
        self._coverage = coverage
        self._show = show
        self._unusable: dict[str, Case] = {}
        # A session that time cut short may yet kill any mutant.
        usable = (each for each in coverage.sessions if each.conforms or each.verdict is None)
        self._sessions = sorted(usable, key=lambda each: len(each.case.expected.screen))
        self._reaching = _reaching(self._subject, selection.mutants, self._sessions)
        self._decided = {mutant for mutant in selection.mutants if self._fate(mutant)}
        self._resumed = len(self._decided)

    def run(self) -> None:
        """Give each slow session a round of its own, on what the quicker ones have let through."""
        measured = [each for each in self._sessions if each.conforms]
        longest = SLOWDOWN * max(min((each.seconds for each in measured), default=0), 1)
        slow = sorted((s for s in measured if s.seconds > longest), key=lambda s: s.seconds)
        self._round([each for each in measured if each.seconds <= longest])
        for session in slow:
            self._round([session])

    def result(self) -> MutationResult:
        mutants = sorted(self._selection.mutants, key=lambda mutant: mutant.number)
        return MutationResult(
            self._selection,
            self._coverage,
            list(self._unusable.values()),
            {mutant: self._fate(mutant) for mutant in mutants},
            frozenset(mutant for mutant in mutants if not self._cases(mutant)),
            self._resumed,
        )

    def _cases(self, mutant: Mutant) -> list[Case]:
        return [case for case in self._reaching[mutant] if case.name not in self._unusable]

    def _fate(self, mutant: Mutant) -> Fate | None:
        fates = [self._history.fate(mutant, case) for case in (None, *self._cases(mutant))]
        if decisive := next((each for each in fates if each not in (Fate.SURVIVED, None)), None):
            return decisive
        if None in fates:
            return None
        return Fate.EQUIVALENT if mutant in self._selection.marks else Fate.SURVIVED

    def _round(self, sessions: Sequence[Session]) -> None:
        history = self._history
        untried = {
            mutant: [case for case in self._cases(mutant) if not history.fate(mutant, case)]
            for mutant in self._selection.mutants
            if not self._fate(mutant)
        }
        needed = {case.name for cases in untried.values() for case in cases}
        baselines = self._baselines([each for each in sessions if each.case.name in needed])
        due = []
        for mutant, cases in untried.items():
            runs = [(case, baselines[case.name]) for case in cases if case.name in baselines]
            if runs or not history.fate(mutant, None):
                due.append((mutant, runs))
        tasks = (partial(try_mutant, self._program, self._subject, *each) for each in due)
        for index, (fate, killer) in self._pool.as_completed(tasks):
            mutant, runs = due[index]
            tried = [killer] if fate is not Fate.SURVIVED else [None, *(case for case, _ in runs)]
            for case in tried:
                history.add_fate(mutant, case, fate)
            if self._fate(mutant):
                self._decided.add(mutant)
            done, total = len(self._decided), len(self._selection.mutants)
            self._show(done / total, f"{self._subject.name}: {done} of {total} mutants decided")

    def _baselines(self, sessions: Sequence[Session]) -> dict[str, Baseline]:
        new = [each for each in sessions if not self._history.baseline(each.case)]
        run = partial(baseline_of, self._program, self._subject)
        tasks = (partial(run, each.case, _statements(self._subject, each)) for each in new)
        for index, baseline in self._pool.as_completed(tasks):
            case = new[index].case
            if baseline:
                self._history.add_baseline(case, baseline)
            else:
                self._unusable[case.name] = case
        found = {each.case.name: self._history.baseline(each.case) for each in sessions}
        return {name: baseline for name, baseline in found.items() if baseline}


def _reaching(
    subject: Subject, mutants: Sequence[Mutant], sessions: Sequence[Session]
) -> dict[Mutant, list[Case]]:
    """Return, for each mutant, the cases that are not known to miss its lines."""
    by_line: dict[tuple[SourceFile, int], set[int]] = {}
    for number, file in enumerate(subject.files):
        for index, item in enumerate(file.items):
            if not item.is_branch:
                by_line[file, item.line] = {
                    position
                    for position, session in enumerate(sessions)
                    if session.counts is None or session.counts[number][index]
                }
    reaching = {}
    for mutant in mutants:
        places = ((mutant.file, line) for line in mutant.change.reached_by)
        runs = [by_line[place] for place in places if place in by_line]
        # Nothing is known of lines that are excluded from coverage, so any session may reach them.
        positions = sorted(set().union(*runs)) if runs else range(len(sessions))
        reaching[mutant] = [sessions[position].case for position in positions]
    return reaching


def _statements(subject: Subject, session: Session) -> int:
    if session.counts is None:
        return 0
    return sum(
        count
        for file, counts in zip(subject.files, session.counts, strict=True)
        for item, count in zip(file.items, counts, strict=True)
        if not item.is_branch
    )
