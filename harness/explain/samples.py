"""Traced runs of both sides: on the failing input, on the other cases' and on variations."""

import random
import re
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from harness.explain.traced import Target, TracedRun, trace
from harness.run.model import BoundedInput, Transcript
from harness.run.pool import Pool
from harness.run.runner import Runner
from harness.suite.model import END_OF_FILE, Case, Program
from harness.verdict.compare import divergence_between, lines_before_difference, same, truncated
from harness.verdict.judge import judge

_MOST_SAMPLES, _MOST_CASES, _AHEAD, _SPARE_LINES = 16, 3, 3, 4
_MOST_UNTRACED = 24
_NUMBER = re.compile(rb"\d{1,9}")


class Position(NamedTuple):
    """Where a run first goes wrong."""

    step: int
    offset: int


@dataclass(frozen=True)
class Sample:
    given: BoundedInput
    suspect: TracedRun
    baseline: TracedRun
    """Of the implementation that says what is right. Without one, it has only the recording."""
    expected: Transcript | Case
    wrong_at: Position | None
    """`None` if the suspect did as expected. Otherwise both traces end with that step."""

    def swapped(self) -> "Sample":
        """Return it as it would be if the suspect were right."""
        right = self.suspect
        return Sample(self.given, self.baseline, right, right.transcript, self.wrong_at)


def first_wrong(program: Program, expected: Transcript | Case, run: Transcript) -> Position | None:
    """Return where a run leaves another run or a recording, or `None` if it never does."""
    if isinstance(expected, Case):
        if (result := judge(replace(program, checks=None), expected, run)).matches_recording:
            return None
        offset = int(max(result.reach, 0))
        return Position(bisect_left(run.typed_at, offset), offset)
    if same(expected, run, program.rules):
        return None
    step = lines_before_difference(expected, run, program.rules)
    found = divergence_between(truncated(expected, step), truncated(run, step), program.rules)
    return Position(step, found.offset if found else len(truncated(run, step).output))


@dataclass(frozen=True)
class Sampler:
    program: Program
    """Without its cases, since this is sent to the workers."""
    suspect: Target
    baseline: Target | None
    """`None` if only the recordings can say what is right."""

    def take(self, given: BoundedInput, case: Case | None, runner: Runner) -> Sample:
        suspect = trace(self.suspect, given, runner)
        expected: Transcript | Case
        if self.baseline:
            baseline = trace(self.baseline, given, runner)
            expected = baseline.transcript
        else:
            assert case
            expected = case
            baseline = TracedRun(replace(suspect.transcript, output=case.expected.screen))
        if wrong_at := first_wrong(self.program, expected, suspect.transcript):
            suspect, baseline = (
                replace(run, steps=run.steps[: wrong_at.step + 1]) for run in (suspect, baseline)
            )
        return Sample(given, suspect, baseline, expected, wrong_at)

    def compare(self, given: BoundedInput, runner: Runner) -> Sample:
        """Run both sides without tracing, which is many times quicker."""
        assert self.baseline
        ours, theirs = (runner.run(each.job(given)) for each in (self.suspect, self.baseline))
        wrong_at = first_wrong(self.program, theirs, ours)
        return Sample(given, TracedRun(ours), TracedRun(theirs), theirs, wrong_at)

    def compare_all(
        self, pool: Pool, inputs: Iterator[BoundedInput], deadline: float
    ) -> Iterator[Sample]:
        tasks = (partial(self.compare, given) for given in inputs)
        return pool.in_order(takewhile(lambda _: time.monotonic() < deadline, tasks), _AHEAD)

    def collect(
        self, pool: Pool, samples: list[Sample], cases: Sequence[Case], deadline: float
    ) -> None:
        """Add to `samples`, which holds a failing one, until there are enough or time is up.

        The first few are taken even then, as one sample alone shows little.
        """
        for sample in pool.in_order(self._tasks(samples, cases, deadline), _AHEAD):
            samples.append(sample)

    def _tasks(
        self, samples: list[Sample], cases: Sequence[Case], deadline: float
    ) -> Iterator["partial[Sample]"]:
        first, chance = samples[0].given, random.Random(0)
        keys = [each for case in cases for each in case.input.keystrokes] + [
            *first.input.keystrokes
        ]
        keys = [each for each in keys if each != END_OF_FILE] or keys
        seen = {first.input.keystrokes}
        # Of the other cases, those that are about as long as the failing input cost about as much.
        size = len(first.input.keystrokes)
        waiting = sorted(cases, key=lambda case: abs(len(case.input.keystrokes) - size))
        del waiting[_MOST_CASES if self.baseline and size else _MOST_SAMPLES :]
        for turn in range(4 * _MOST_SAMPLES):
            is_late = time.monotonic() > deadline and turn >= _AHEAD
            if is_late or len(samples) + _AHEAD > _MOST_SAMPLES:
                return
            failing = [(each.wrong_at.step, each.given) for each in samples if each.wrong_at]
            step, parent = min(chance.choices(failing, k=3), key=lambda each: each[0])
            if waiting and (turn % 2 or not (self.baseline and step)):
                case = waiting.pop(0)
                yield partial(
                    self.take, replace(BoundedInput.of(case), timeout=first.timeout), case
                )
            elif self.baseline and step:
                typed = _varied(parent.input.keystrokes, step, keys, chance)
                if typed and typed not in seen:
                    seen.add(typed)
                    varied = replace(parent, input=replace(parent.input, keystrokes=typed))
                    yield partial(self.take, varied, None)


def _varied(
    keystrokes: Sequence[bytes], step: int, others: Sequence[bytes], chance: random.Random
) -> tuple[bytes, ...]:
    """Delete some of the first `step` lines, change a number in one, or replace one."""
    typed = list(keystrokes[:step])
    numbers = [(i, match) for i, each in enumerate(typed) for match in _NUMBER.finditer(each)]
    start, way = chance.randrange(len(typed)), chance.random()
    if way < 0.55:
        del typed[start : start + chance.choice((1, 2, 2, 3, 4, 1 + step // 3, 1 + step // 2))]
    elif way < 0.8 and numbers:
        index, match = chance.choice(numbers)
        old = int(match[0])
        new = chance.choice((old + 1, abs(old - 1), old // 2, old * 2, chance.randint(0, old + 9)))
        typed[index] = b"%s%d%s" % (typed[index][: match.start()], new, typed[index][match.end() :])
    else:
        typed[max(start, chance.randrange(len(typed)))] = chance.choice(others)
    return (*typed, *keystrokes[step : step + _SPARE_LINES])


def further_inputs(samples: Sequence[Sample]) -> Iterator[BoundedInput]:
    """Yield inputs that differ from the case all along, so that few wrong edits pass them all."""
    given, chance = samples[0].given, random.Random(1)
    keystrokes = given.input.keystrokes
    keys = [key for each in samples for key in each.given.input.keystrokes if key != END_OF_FILE]
    for _ in range(_MOST_UNTRACED if keystrokes and keys else 0):
        typed = keystrokes
        for _ in range(chance.randint(2, 5)):
            typed = _varied(typed, len(typed), keys, chance) or typed
        yield replace(given, input=replace(given.input, keystrokes=typed))
