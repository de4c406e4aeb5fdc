"""The typed lines that a difference depends on, for a port whose source cannot be traced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from harness.explain.traced import Target
from harness.run.model import BoundedInput
from harness.run.pool import Pool
from harness.run.runner import Runner
from harness.shrink.disagreement import Disagreement, alike, disagreement
from harness.shrink.reducer import Reducer, Reduction
from harness.suite.rules import Rules

_Indexes: TypeAlias = tuple[int, ...]


def needed_lines(
    pool: Pool,
    sides: tuple[Target, Target],
    rules: Rules,
    given: BoundedInput,
    count: int,
    deadline: float,
) -> Reduction[_Indexes] | None:
    """Delete what can go of the first `count` lines, and return the indexes of the rest.

    Returns `None` if those lines do not show a difference again.
    """
    run = partial(_disagreement, sides, rules, given)
    [wanted] = pool.map([partial(run, every := tuple(range(count)))])
    if not wanted:
        return None

    def oracle(candidates: Sequence[_Indexes]) -> list[_Indexes | None]:
        found = zip(candidates, pool.map(partial(run, each) for each in candidates), strict=True)
        return [kept if each and alike(wanted, each) else None for kept, each in found]

    def passes(best: _Indexes) -> list["partial[Iterator[_Indexes]]"]:
        sizes = {len(best) >> halvings for halvings in range(1, 12)} | {3, 2, 1}
        return [partial(_deletions, size) for size in sorted(sizes - {0}, reverse=True)]

    return Reducer(every, lambda kept: (len(kept),), [passes], oracle, deadline, pool.jobs).run()


def _deletions(size: int, kept: _Indexes) -> Iterator[_Indexes]:
    for start in range(0, len(kept), size if size > 3 else 1):
        yield kept[:start] + kept[start + size :]


def _disagreement(
    sides: tuple[Target, Target], rules: Rules, given: BoundedInput, kept: _Indexes, runner: Runner
) -> Disagreement | None:
    typed = replace(given.input, keystrokes=tuple(given.input.keystrokes[each] for each in kept))
    first, second = (runner.run(side.job(replace(given, input=typed))) for side in sides)
    return disagreement(typed.lines, first, second, rules)
