"""From a failing case to its likely causes, within a time budget."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

from harness.explain.dependence import needed_lines
from harness.explain.evidence import Cause, Evidence, SourceLine, after_typing, shown_as
from harness.explain.explanation import Explanation
from harness.explain.proposals import EditQueue, proposals
from harness.explain.ranking import rank
from harness.explain.repair import mends_every_case, try_edits
from harness.explain.samples import Sample, Sampler, first_wrong, further_inputs
from harness.explain.screening import Effect, screening
from harness.explain.traced import Target
from harness.explain.weighing import weighed
from harness.run.model import SLOWDOWN, BoundedInput
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.text import counted, listed
from harness.verdict.judge import Result
from harness.verdict.results import Row

__all__ = ["Cause", "Diagnosis", "SourceLine", "find_causes"]

MOST_CAUSES = 5

_SAMPLED, _ALL_SAMPLED, _SEARCHED, _OTHER_SIDE_SEARCHED = 0.18, 0.54, 0.7, 0.78
"""The shares of the budget by which each part must end. The rest is for confirming an edit."""
_COMPARING = 0.05
"""The share that goes to inputs that are not traced."""
_MOST_EDITS, _OTHER_SIDE_EDITS, _MOST_CANDIDATES, _LEAST_TRACING_SECONDS = 20_000, 100, 2, 4
_THIN = 0.3
"""The evidence is thin if the likeliest cause has less than this share of the odds."""


@dataclass(frozen=True)
class Diagnosis:
    results: Sequence[Result]
    """The runs that failed alike."""
    printed_by: SourceLine | None
    """The statement that printed the first wrong byte."""
    causes: tuple[Cause, ...] = ()
    """The likeliest first."""
    notes: tuple[str, ...] = ()
    """Whole sentences: where the data first differs, how thin the evidence is, and the like."""


def find_causes(
    pool: Pool,
    row: Row,
    explanations: Sequence[Explanation],
    seconds: float,
    show: OnProgress = lambda share, words: None,
    is_full: bool = False,
) -> Iterator[Diagnosis]:
    """Diagnose each of the distinct failures that are explained. They share the seconds."""
    end = time.monotonic() + seconds
    for index, explanation in enumerate(explanations):
        printed_by = None
        for side in explanation.suspects[:1]:
            for call in (side.origin.stack or side.origin.last_printed)[-1:]:
                printed_by = shown_as(row.program, side.implementation, call.file, call.line)
        share = (end - time.monotonic()) / (len(explanations) - index)
        search = _CauseSearch(pool, row, explanation, share, show, is_full)
        if seconds > 0 and explanation.suspects:
            search.run()
        yield Diagnosis(explanation.results, printed_by, tuple(search.causes), tuple(search.notes))


@dataclass
class _CauseSearch:
    pool: Pool
    row: Row
    explanation: Explanation
    seconds: float
    show: OnProgress
    is_full: bool
    causes: list[Cause] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _untraced: list[Sample] = field(default_factory=list)
    """Further samples, which serve only to try edits on."""
    _start: float = field(default_factory=time.monotonic)

    def run(self) -> None:
        program, case, result = self.row.program, self.row.case, self.explanation.results[0]
        sound = self.explanation.baseline
        suspect = Target.of(program, result.implementation)
        baseline = Target.of(program, sound.implementation.name) if sound else None
        expected = sound.result.transcript if sound else case
        if not (wrong_at := first_wrong(program, expected, result.transcript)):
            self.notes.append("No cause is sought, as there is no right run to compare this with.")
        elif not suspect.subject:
            self._find_typed_lines(suspect, baseline, wrong_at.step)
        elif baseline and baseline.subject and baseline.subject.entry == suspect.subject.entry:
            self.notes.append(
                f"{suspect.name} and {baseline.name} run the same source, so the cause is no line "
                "of it, but a difference in how they run it, or between any two runs."
            )
        elif samples := self._sample(suspect, baseline, wrong_at.step):
            self._rank(suspect, baseline, samples)

    def _deadline(self, share: float) -> float:
        return self._start + share * self.seconds

    @contextmanager
    def _until(self, share: float, words: str) -> Iterator[None]:
        """Leave the block when that share of the time is spent, and end the runs under way."""
        before, self.pool.deadline = self.pool.deadline, self._deadline(share)
        self._progress(words)
        try:
            with suppress(OutOfTime):
                yield
        finally:
            self.pool.deadline = before

    def _progress(self, words: str) -> None:
        self.show((time.monotonic() - self._start) / max(self.seconds, 0.001), words)

    def _usual_seconds(self) -> float:
        """Return how long the case takes on the failing side, or else on the other."""
        sides = (*self.explanation.suspects, *filter(None, [self.explanation.baseline]))
        runs = [each.result.transcript for each in sides if not each.result.transcript.is_cut_off]
        return min((run.seconds for run in runs[: len(self.explanation.suspects)]), default=0.25)

    def _find_typed_lines(self, suspect: Target, baseline: Target | None, step: int) -> None:
        case = self.row.case
        self.notes.append(
            f"Lines are named only for EML and Python that compile, so not for {suspect.name}."
        )
        found, given = None, BoundedInput.of(case).within(self._usual_seconds())
        with self._until(1, "deleting typed lines"):
            if baseline and step:
                sides, rules = (baseline, suspect), self.row.program.rules
                found = needed_lines(self.pool, sides, rules, given, step, self._deadline(0.9))
        self.notes.append(f"The difference shows {after_typing(case.input, step)}.")
        if found and not found.best:
            self.notes.append("It shows whatever is typed.")
        elif found:
            lines = [
                after_typing(case.input, each + 1).removeprefix("after ") for each in found.best
            ]
            more = "" if found.is_minimal else " Time ran out, so some of them may not matter."
            self.notes.append(f"It depends on {'; '.join(lines)}: those alone show it.{more}")

    def _sample(self, suspect: Target, baseline: Target | None, step: int) -> list[Sample]:
        program, case = self.row.program, self.row.case
        sampler = Sampler(replace(program, cases=(), recordings=()), suspect, baseline)
        timeout = max(self.seconds, SLOWDOWN * _LEAST_TRACING_SECONDS)
        given = replace(BoundedInput.of(case), timeout=timeout)
        samples: list[Sample] = []
        with self._until(1, "tracing"):
            samples += self.pool.map([partial(sampler.take, given, case)])
        if not samples:
            self.notes.append("Time ran out before the case was traced; give it more --seconds.")
            return []
        first = samples[0]
        if not (first.suspect.events and first.wrong_at and first.wrong_at.step == step):
            self.notes.append(
                f"No cause is named: traced, {suspect.name} does not go wrong at the same place. "
                "It may vary from run to run, or do its work outside its own source."
            )
            return []
        sides = (suspect, first.suspect), (baseline, first.baseline)
        one, other = (t and replace(t, may_fork=run.transcript.is_forked) for t, run in sides)
        sampler = replace(sampler, suspect=one or suspect, baseline=other)
        others = [each for each in program.cases if each.name != case.name]
        with self._until(_ALL_SAMPLED, "varying the input"):
            sampler.collect(self.pool, samples, others, self._deadline(_SAMPLED))
            if baseline:
                end = time.monotonic() + _COMPARING * self.seconds
                self._untraced += sampler.compare_all(self.pool, further_inputs(samples), end)
        return samples

    def _rank(self, suspect: Target, baseline: Target | None, samples: list[Sample]) -> None:
        program = self.row.program
        evidence = Evidence(program, suspect, baseline, rank(samples), self.is_full)
        effects = self._try_edits(evidence, self._untraced, _SEARCHED, _MOST_EDITS)
        ranked = weighed(evidence.ranking.scores, effects)
        confirmed: list[Effect] = []
        with self._until(1, "confirming a change on the terminal"):
            for _, _, effect in ranked[:_MOST_CANDIDATES]:
                if effect and effect.is_complete and suspect.subject:
                    mends = mends_every_case(self.pool, program, suspect.subject, effect.proposed)
                    confirmed += [effect] * mends
        self.causes = [evidence.cause(p, e, e in confirmed) for _, p, e in ranked[:MOST_CAUSES]]
        self.notes += filter(None, [evidence.state_difference()])
        if not confirmed:
            odds = sum(math.exp(score - ranked[0][0]) for score, _, _ in ranked)
            self.notes += _caveats(evidence, len(effects), is_unclear=1 / odds < _THIN)
        if cause := self._on_the_other_side(evidence):
            self.causes.insert(2 if confirmed else MOST_CAUSES - 1, cause)
            del self.causes[MOST_CAUSES:]

    def _try_edits(
        self, evidence: Evidence, untraced: Sequence[Sample], share: float, most: int
    ) -> list[Effect]:
        target, samples = evidence.target, [*evidence.ranking.samples, *untraced]
        effects: list[Effect] = []
        if target.subject and time.monotonic() < self._deadline(share):
            other = evidence.other.subject if evidence.other else None
            edits = proposals(target.subject, other, evidence.ranking)
            halfway = (time.monotonic() + self._deadline(share)) / 2
            queue = EditQueue(takewhile(lambda _: time.monotonic() < halfway, edits))
            target = replace(target, may_fork=samples[0].suspect.transcript.is_forked)
            program = replace(self.row.program, cases=(), recordings=())
            with (
                screening(program, target, samples, self._usual_seconds()) as prepared,
                self._until(share + 0.05, "trying changes"),
            ):
                for effect in try_edits(self.pool, prepared, queue, most, self._deadline(share)):
                    effects.append(effect)
                    self._progress(f"tried {counted(len(effects), 'change')} to {target.name}")
        return effects

    def _on_the_other_side(self, evidence: Evidence) -> Cause | None:
        """Return where the side that follows the recording is wrong, if the recording is too."""
        samples = evidence.ranking.samples
        is_late = time.monotonic() > self._deadline(_OTHER_SIDE_SEARCHED - 0.05)
        if not (evidence.other and samples[0].baseline.events) or is_late:
            return None
        if samples[0].suspect.transcript.is_cut_off or samples[0].suspect.transcript.status:
            return None  # No side is mended by making it hang or crash.
        ranking = rank([each.swapped() for each in samples])
        other = replace(evidence, target=evidence.other, other=evidence.target, ranking=ranking)
        untraced = [each.swapped() for each in self._untraced]
        effects = self._try_edits(other, untraced, _OTHER_SIDE_SEARCHED, _OTHER_SIDE_EDITS)
        _, place, effect = weighed(other.ranking.scores, effects)[0]
        if not (effect and effect.is_complete):
            return None
        cause = other.cause(place, effect)
        return replace(
            cause,
            evidence=f"This is the cause only if the recording is wrong too. {cause.evidence}",
        )


def _caveats(evidence: Evidence, tried: int, *, is_unclear: bool) -> Iterator[str]:
    """Say what the ranking lacks, when no change was found that mends every case."""
    samples = evidence.ranking.samples
    first = samples[0]
    step = first.wrong_at.step if first.wrong_at else 0
    lacks = {
        "no statement stands out": is_unclear,
        "only the recordings say what is right": not evidence.other,
        "the other side's data cannot be seen": evidence.other and not first.baseline.steps,
        "no run that was tried passes": all(each.wrong_at for each in samples),
        "the trace ends before the difference": first.suspect.is_cut
        or len(first.suspect.steps) <= step,
    }
    if tried:
        yield f"Of {counted(tried, 'small change')} tried, none was shown to make every case equal."
    else:
        yield "There was no time to try a change."
    if reasons := [words for words, holds in lacks.items() if holds]:
        yield f"The evidence is thin: {listed(reasons)}."
