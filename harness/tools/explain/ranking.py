"""How suspect each statement is, by the runs that reach it and by what its edits do."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harness.instrument.features import EQUAL, Place, place_of, split
from harness.source.subject import SourceFile
from harness.source.tree import STATEMENTS, Context
from harness.tools.explain.samples import Sample
from harness.tools.explain.trials import Effect, Findings

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[-+*/%]|[<>]=?|[=!]=")
_STEM = 5
_AT_START = 0.3
"""The rarity of what runs only before the first read, as a table of constants does."""


@dataclass
class Statement:
    """One that the smallest input runs, with the evidence against it."""

    implementation: str
    place: Place
    file: SourceFile
    context: Context
    spectrum: float = 0
    """Ochiai's measure, for the best of the statement's branches and comparisons."""
    rarity: float = 0
    """The share of typed lines after which it does not run."""
    failing: int = 0
    passing: int = 0
    """How many of the samples show that one."""
    steps: list[int] = field(default_factory=list)
    """For it, and for each branch that it takes, a bit for every typed line after which it does."""
    findings: list[Findings] = field(default_factory=list)
    """Those of each tier of edits that has been tried."""
    effect: Effect | None = None
    """That of its best edit."""
    counterpart: "Statement | None" = None
    likeness: float = 0
    """How well it matches that statement of the other side, times how well that one's edit does."""

    @property
    def line(self) -> int:
        """In Python, which of a statement's lines its best edit changes."""
        if self.effect and not self.file.is_eml:
            return self.effect.edited.edit.line
        return self.file.line_of(self.place.line)

    @property
    def is_listed(self) -> bool:
        """A definition or an import is a cause only if an edit shows that."""
        return bool(self.effect) or self.context.node.kind not in ("function", "statement")

    @property
    def mending(self) -> float:
        return self.effect.quality if self.effect else 0

    @property
    def score(self) -> float:
        # Any edit to a `print` alters the reply, although it may only pass a value along.
        is_print = self.file.python.startswith("print(", self.context.node.span.start)
        changes = not is_print and any(each.changes_it for each in self.findings)
        changes_only = not is_print and any(each.changes_only_it for each in self.findings)
        # The time ran out before an edit that mends the smallest input was tried on others.
        is_unchecked = not self.effect and any(each.mending for each in self.findings)
        return (
            4 * math.sqrt(self.mending)
            + 2.5 * self.likeness
            + self.spectrum
            + self.rarity
            + 0.3 * changes
            + 0.3 * changes_only
            + is_unchecked
        )

    @cached_property
    def words(self) -> list[frozenset[str]]:
        """Return the words of its first line, and of those of the statements beside it."""
        block, tree = self.context.block, self.file.python_tree
        at = block.index(self.context.statement)
        beside = (block[at], *block[max(at - 1, 0) : at], *block[at + 1 : at + 2])
        texts = (" ".join(tree.written(each).split("\n")[:2]) for each in beside)
        return [frozenset(w.lower()[:_STEM] for w in _WORD.findall(text)) for text in texts]


def statements_of(
    name: str, files: Mapping[int, SourceFile], near: Sequence[Sample], others: Sequence[Sample]
) -> list[Statement]:
    """`near` are the smallest input and then its variations."""
    contexts = {
        Place(number, file.python_tree.line_at(each.node.span.start)): each
        for number, file in files.items()
        for each in reversed(file.python_tree.nodes)
        if each.node.kind in STATEMENTS
    }
    counts = Counter[int](), Counter[int]()
    for sample in near:
        counts[sample.is_failing].update(sample.features(name))
    failures, smallest = sum(each.is_failing for each in near), near[0]
    steps, total = _steps_by_feature(name, (*near, *others))
    found: dict[Place, Statement] = {}
    for feature in sorted(smallest.features(name)):
        place, passing, failing = place_of(feature), counts[0][feature], counts[1][feature]
        if place not in contexts or not files[place.file].line_of(place.line):
            continue
        each = found.setdefault(place, Statement(name, place, files[place.file], contexts[place]))
        if (spectrum := failing / math.sqrt(failures * (failing + passing))) > each.spectrum:
            each.spectrum, each.failing, each.passing = spectrum, failing, passing
        if split(feature)[1] < EQUAL:
            each.steps.append(steps[feature])
    at_start = {
        place_of(f) for step in smallest.steps[name][:1] if not step.typed for f in step.features
    }
    for place, each in found.items():
        share = max(map(int.bit_count, each.steps), default=total) / total
        each.rarity = _AT_START if place in at_start else 1 - math.sqrt(share)
    return list(found.values())


def _steps_by_feature(name: str, samples: Sequence[Sample]) -> tuple[Mapping[int, int], int]:
    """Number the typed lines up to each difference, alike for both sides, and count them."""
    found, total = defaultdict[int, int](int), 0
    for sample in samples:
        own = defaultdict[int, int](int)
        for step in sample.steps.get(name, ()):
            for feature in step.features if step.typed <= sample.wrong_at else ():
                own[feature] |= 1 << step.typed
        for feature, bits in own.items():
            found[feature] |= bits << total
        total += int(min(sample.wrong_at, len(sample.given.lines) + sample.given.input.has_eof)) + 1
    return found, total


def find_counterparts(ours: Sequence[Statement], theirs: Sequence[Statement]) -> None:
    """Carry the evidence against the right side's statements over to the failing side's.

    Two ports share no structure, but the statements that do one job run after the same typed
    lines. Among those, rare words that they share decide.
    """
    counts = Counter(word for each in (*ours, *theirs) for word in each.words[0])

    def shared(one: frozenset[str], other: frozenset[str]) -> float:
        weights = [sum(1 / (1 + counts[w]) for w in words) for words in (one & other, one | other)]
        return weights[0] / weights[1] if weights[1] else 0

    for statement in ours:
        statement.counterpart, statement.likeness = None, 0
    for other in sorted((each for each in theirs if each.effect), key=lambda s: -s.mending)[:2]:
        weights = [
            sum(_overlap(steps, each.steps) ** 4 for steps in other.steps)
            * (0.15 + max(shared(each.words[0], words) for words in other.words))
            for each in ours
        ]
        for statement, weight in zip(ours, weights, strict=True):
            likeness = math.sqrt(other.mending) * weight / (max(weights) or 1)
            if likeness > statement.likeness:
                statement.counterpart, statement.likeness = other, likeness


def _overlap(steps: int, others: Sequence[int]) -> float:
    return max(
        ((steps & each).bit_count() / (steps | each).bit_count() for each in others), default=0
    )
