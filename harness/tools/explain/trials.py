"""In a worker: small edits to one side, each tried for whether it then does as the other does.

An edit to the failing side that does so is a repair. One to the right side makes it go wrong in
the same way, and so shows what the failing side lacks. EML is edited as its expansion.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from harness.instrument.features import Place
from harness.instrument.script import Script, ScriptEdit
from harness.run.model import SLOWDOWN, Transcript
from harness.run.runner import Runner
from harness.search.attempt import FILES_OF_A_GUIDE
from harness.search.target import BoundedInput, Target
from harness.source.copy import planted
from harness.source.edits import MUTATIONS, Edit, edits
from harness.source.repairs import repairs
from harness.source.subject import Subject
from harness.source.tree import Node, Tree
from harness.suite.rules import Rules
from harness.tools.explain.samples import Sample, lines_followed
from harness.verdict.compare import truncated

_LEAST_CPU_SECONDS, _MOST_BROKEN = 0.06, 2


class Goal(NamedTuple):
    """A sample, as much of it as one side's edits need."""

    given: BoundedInput
    wanted: Transcript
    wrong_at: float
    seconds: float

    @classmethod
    def of(cls, sample: Sample, other: str) -> Self:
        times = [run.seconds for run in sample.runs.values() if run.seconds and not run.is_cut_off]
        return cls(sample.given, sample.runs[other], sample.wrong_at, min(times, default=0.25))


class Effect(NamedTuple):
    """What an edit that mends the smallest input does to the others."""

    edited: ScriptEdit
    mended: int
    failing: int
    broken: int
    """It is counted only as far as a few."""

    @property
    def quality(self) -> float:
        """1 for an edit that mends every failing input and breaks no other."""
        return float(self.mended / self.failing * 0.25**self.broken)


@dataclass
class Findings:
    """What the edits to one statement have done to the smallest input."""

    tried: int = 0
    mending: list[ScriptEdit] = field(default_factory=list)
    changes_it: bool = False
    """Whether one changes the wrong reply, and nothing before it."""
    changes_only_it: bool = False
    """Whether it also leaves the nearest passing inputs as they are."""


@dataclass(frozen=True)
class Trials:
    subject: Subject
    other: Subject | None
    """The source from which constants may be taken."""
    rules: Rules
    may_fork: bool
    failing: Goal
    wrong: Transcript
    """What the subject does with that input, as it is."""
    passing: Sequence[Goal]

    def of_statement(self, place: Place, tier: int, runner: Runner) -> Findings:
        """Try the edits of one tier on a statement."""
        file, line = place.file % FILES_OF_A_GUIDE, place.line
        tree, found = self.subject.files[file].python_tree, Findings()
        others = [each.python_tree for each in self.other.files] if self.other and tier > 1 else []
        operators = [each for each in (*MUTATIONS, *repairs(others)) if each.tier == tier]
        typed = int(self.failing.wrong_at)
        with self._target() as target:
            for edit in edits(tree, operators, [line]):
                edited = ScriptEdit(file, edit, _function_around(tree, edit))
                run = self._run(target, edited, self.failing, runner)
                found.tried += 1
                if (followed := lines_followed(self.failing.wanted, run, self.rules)) > typed:
                    found.mending.append(edited)
                elif followed == typed and _is_other_reply(run, self.wrong, typed):
                    found.changes_it = True
                    found.changes_only_it = found.changes_only_it or all(
                        self._followed(target, edited, each, runner) == each.wrong_at
                        for each in self.passing
                    )
        return found

    def best_of(self, edits: Sequence[ScriptEdit], goals: Sequence[Goal], runner: Runner) -> Effect:
        """Of the edits that mend the smallest input, find the one that does most for the others."""
        effects, failing = [], sum(each.wrong_at < math.inf for each in goals)
        with self._target() as target:
            for edited in edits:
                mended = broken = 0
                for goal in goals:
                    followed = self._followed(target, edited, goal, runner)
                    mended += followed > goal.wrong_at
                    broken += followed < goal.wrong_at
                    if broken == _MOST_BROKEN:
                        break
                effects.append(Effect(edited, mended, failing, broken))
                if effects[-1].quality == 1:
                    break
        return max(effects, key=lambda each: each.quality)

    @contextmanager
    def _target(self) -> Iterator[Target]:
        with planted(self.subject, {}) as copy:
            yield Target(copy, Script.of(self.subject), self.may_fork)

    def _followed(self, target: Target, edited: ScriptEdit, goal: Goal, runner: Runner) -> float:
        return lines_followed(goal.wanted, self._run(target, edited, goal, runner), self.rules)

    def _run(self, target: Target, edited: ScriptEdit, goal: Goal, runner: Runner) -> Transcript:
        assert target.script
        target = replace(target, script=replace(target.script, edited=edited))
        cpu_seconds = _LEAST_CPU_SECONDS + SLOWDOWN * goal.seconds
        given = goal.given.within(goal.seconds)
        return target.run(runner, given, cpu_seconds=cpu_seconds).transcript


def _is_other_reply(run: Transcript, wrong: Transcript, typed: int) -> bool:
    """To make a program crash or hang says nothing of where its data comes from."""
    one, other = truncated(run, typed), truncated(wrong, typed)
    has_failed = one.is_cut_off or one.status
    return not has_failed and (one.output, one.files) != (other.output, other.files)


def _function_around(tree: Tree, edit: Edit) -> tuple[int, int] | None:
    """Return the span of the function or method whose body holds the edit."""
    members: list[Node] = [
        *tree.body,
        *(
            each
            for node in tree.body
            if node.kind == "statement"
            for b in node.blocks
            for each in b
        ),
    ]
    for each in members:
        body = each.blocks[0] if each.kind == "function" else ()
        if body and body[0].span.start <= edit.start and edit.end <= each.span.end:
            return each.span.start, each.span.end
    return None
