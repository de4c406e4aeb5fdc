"""An input on which two implementations disagree: shrinking it, and confirming it.

The search uses the fork server where it can. What it finds counts only once the terminal has shown
it too, twice.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeAlias

from harness.run.model import SLOWDOWN, Ending, Transcript
from harness.run.pool import OnProgress, Pool
from harness.run.runner import Runner
from harness.search.budget import Budget
from harness.search.disagreement import Disagreement, alike, disagreement, may_repeat
from harness.search.line_passes import Lines, offered, reduce_lines
from harness.search.reducer import Reduction
from harness.search.target import BoundedInput, Target, subject_or_none
from harness.suite.model import Program
from harness.suite.rules import Rules
from harness.text import counted
from harness.verdict.compare import divergence_between
from harness.verdict.flakiness import Flaky, find_flaky

Locate: TypeAlias = Callable[[Lines, Transcript, Transcript, Rules], Disagreement | None]
"""Says where two runs diverge: `disagreement`, or a function that overlooks some differences."""

_SEEDS = range(1, 25)
_END_OF_PROMPT = re.compile(rb"[A-Za-z]*[^\w\n]*\Z")


@dataclass(frozen=True)
class Counterexample:
    given: BoundedInput
    disagreement: Disagreement
    transcripts: Mapping[str, Transcript]
    """Once it is confirmed, those of every implementation that could be run, on the terminal."""
    lines_before_shrinking: int
    is_minimal: bool = False

    @property
    def pair(self) -> tuple[Transcript, Transcript]:
        first, second = self.disagreement.names
        return self.transcripts[first], self.transcripts[second]


class FlakyError(Exception):
    """Implementations disagree with themselves, so that nothing can be compared with them."""

    def __init__(self, found: list[Flaky]) -> None:
        self.found = found


def confirm(
    pool: Pool,
    program: Program,
    given: BoundedInput,
    names: tuple[str, str],
    earlier: Mapping[str, Transcript],
    locate: Locate = disagreement,
    *,
    are_real: bool = False,
) -> Counterexample | None:
    """Return `None` if the named two agree on the terminal. Raises `FlakyError`.

    Every implementation runs twice there, or once more if its `earlier` run `is_real` too.
    """
    rules, usual = program.rules, next(iter(earlier.values()), None)
    jobs = {
        each.name: given.job(each, earlier.get(each.name, usual), rules)
        for each in program.implementations
    }
    runs = earlier.values() if are_real else pool.run(list(jobs.values()))
    real = {run.implementation: run for run in runs if run.ending is not Ending.NOT_RUN}
    pair = [real[name] for name in names if name in real]
    found = locate(given.lines, pair[0], pair[1], rules) if len(pair) == 2 else None
    flaky = find_flaky(pool, ((jobs[name], run) for name, run in real.items()), rules)
    if flaky := [each for each in flaky if not (found and _varies_only_later(each, pair, rules))]:
        raise FlakyError(flaky)
    return Counterexample(given, found, real, len(given.lines)) if found else None


def _varies_only_later(flaky: Flaky, pair: Sequence[Transcript], rules: Rules) -> bool:
    """A crash may print a process's number. That is past the difference, and does not undo it."""
    other = pair[pair[0].implementation == flaky.first.implementation]
    own, between = (divergence_between(each, flaky.first, rules) for each in (flaky.again, other))
    has_failed = flaky.first.status and flaky.first.status == flaky.again.status
    return bool(has_failed and own and between and own.offset > between.offset)


def shrink(
    pool: Pool,
    program: Program,
    original: Counterexample,
    budget: Budget,
    show: OnProgress,
    *,
    same_way: bool = True,
    locate: Locate = disagreement,
) -> Counterexample | None:
    """Return the simplest input found, or `None` if that did not disagree when it was confirmed."""
    found, pair = original.disagreement, original.pair
    finished = [run.seconds for run in pair if run.ending is not Ending.TIMED_OUT]
    given = original.given.with_lines(found.lines, eof=found.needs_end_of_file)
    given = given.within(max(finished, default=given.timeout))
    quicker = min((0, 1), key=lambda side: pair[side].seconds)
    both = map(program.implementation, found.names)
    first, second = (Target.of(each, subject_or_none(program, each)) for each in both)
    ways = [(first, second)] if first.forks(given) or second.forks(given) else []
    if ways and (first.implementation.engine or second.implementation.engine):
        ways.append((first.plain(), second.plain()))
    ways.append((replace(first, may_fork=False), replace(second, may_fork=False)))

    # Each way to run them is slower than the last, and more faithful.
    for sides in ways:
        oracle = _Oracle(sides, program.rules, given, found, quicker, same_way, locate)
        # It looks for the way in which these runs differ, as a fork's traceback has other frames.
        [(again, _)] = pool.map([partial(replace(oracle, same_way=False).compare, found.lines)])
        if not again or again.lines != found.lines:
            continue
        oracle, best, is_minimal = _reduced(
            pool, replace(oracle, wanted=again), pair[0], budget, show
        )
        [(least, runs)] = pool.map([partial(oracle.compare, best)])
        quick = {run.implementation: run for run in runs}
        shrunk = confirm(pool, program, oracle.given.with_lines(best), found.names, quick, locate)
        if shrunk and (not same_way or _is_at_the_same_place(least, shrunk.disagreement)):
            before = original.lines_before_shrinking
            return replace(shrunk, lines_before_shrinking=before, is_minimal=is_minimal)
    return None


def _is_at_the_same_place(quick: Disagreement | None, real: Disagreement) -> bool:
    """Both are for one input. Only the words of a traceback may differ between them."""

    def place(found: Disagreement) -> object:
        return found.lines, found.shared, found.files, [side.ending for side in found.sides]

    return bool(quick and (alike(quick, real) or place(quick) == place(real)))


def _reduced(
    pool: Pool, oracle: "_Oracle", run: Transcript, budget: Budget, show: OnProgress
) -> tuple["_Oracle", Lines, bool]:
    """Simplify the lines and the seed in turn, and say whether that was over in time."""
    found, best = oracle.wanted, oracle.wanted.lines
    prompts = {best: _prompts(run)}

    def needed(trials: Sequence[tuple[_Oracle, Lines]]) -> list[int | None]:
        answers = pool.map(partial(each.needed, lines) for each, lines in trials)
        for (_, lines), asked in zip(trials, answers, strict=True):
            if asked is not None:
                prompts[lines[: len(asked)]] = asked
        return [None if asked is None else len(asked) for asked in answers]

    def on_progress(so_far: Reduction[Lines]) -> None:
        lines, size = counted(len(so_far.best), "line"), counted(len(b"".join(so_far.best)), "byte")
        show(budget.progress, f"shrinking: {lines}, {size}")

    while True:
        seed = oracle.given.input.seed
        if seed is not None and budget.left:
            seeds = [each for each in _SEEDS if each < seed or len(best) > 1]
            counts = needed([(oracle.seeded(each), best) for each in seeds])
            shown = [(n, each) for n, each in zip(counts, seeds, strict=True) if n is not None]
            if better := [each for each in shown if each < (len(best), seed)]:
                oracle, best = oracle.seeded(min(better)[1]), best[: min(better)[0]]
        before = best
        best, _, is_minimal = reduce_lines(
            best,
            lambda inputs, now=oracle: needed([(now, lines) for lines in inputs]),  # type: ignore[misc]
            budget.deadline,
            batch=2 * pool.jobs,
            open_ended=not (found.needs_end_of_file or found.files),
            hints=offered(run.output, found.lines),
            prompts=lambda lines: prompts[lines][: len(lines)],
            on_progress=on_progress,
        )
        if seed is None or best == before:
            return oracle, best, is_minimal


def _prompts(run: Transcript) -> list[bytes]:
    """Return the last word and signs before each typed line. The rest may hold a name or a date."""
    ends = (_END_OF_PROMPT.search(run.output[max(at - 40, 0) : at]) for at in run.typed_at)
    return [end[0] if end else b"" for end in ends]


@dataclass(frozen=True)
class _Oracle:
    sides: tuple[Target, Target]
    rules: Rules
    given: BoundedInput
    wanted: Disagreement
    quicker: int
    same_way: bool
    locate: Locate

    def seeded(self, seed: int) -> Self:
        return replace(self, given=self.given.with_seed(seed))

    def needed(self, lines: Lines, runner: Runner) -> list[bytes] | None:
        """Return the prompt of each line that it takes to show the difference, if they show it."""
        found, runs = self.compare(lines, runner)
        if found is None or (self.same_way and not alike(self.wanted, found)):
            return None
        return [*_prompts(runs[0]), *[b""] * len(lines)][: len(found.lines)]

    def compare(self, lines: Lines, runner: Runner) -> tuple[Disagreement | None, list[Transcript]]:
        """Run the quicker side first, as it can often rule an input out alone."""
        given = self.given.with_lines(lines)
        quick = self._run(self.quicker, given, runner)
        can_rule_out = self.same_way and self.rules == Rules()
        if can_rule_out and not may_repeat(self.wanted, self.quicker, lines, quick):
            return None, []
        slow = self._run(1 - self.quicker, given, runner)
        first, second = (slow, quick) if self.quicker else (quick, slow)
        return self.locate(lines, first, second, self.rules), [first, second]

    def _run(self, side: int, given: BoundedInput, runner: Runner) -> Transcript:
        # A fork's hang is stopped by its share of the processor. On the terminal, time must do,
        # and is cut short only where hangs are sought: a busy machine would seem to hang too.
        is_hang = self.wanted.sides[side].ending[0] is Ending.TIMED_OUT
        if is_hang and not self.sides[side].forks(given):
            given = replace(given, timeout=given.timeout / SLOWDOWN)
        return self.sides[side].run(runner, given).transcript
