"""The things that coverage counts, numbered alike in every process that loads the same program."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import eml_interp
from eml_interp import nodes as n

_OUTCOMES: dict[type[n.Node], tuple[str, str]] = {
    n.Arm: ("the test was never false", "the test was never true"),
    n.While: ("the loop's test was never false", "the loop's test was never true"),
    n.For: ("the loop never ran out of items", "the loop never had an item"),
    n.Conditional: ("the test of ?: was never false", "the test of ?: was never true"),
    n.Comprehension: ("the filter was never false", "the filter was never true"),
    n.Handler: ("", "the handler never caught anything"),
}

Counters: TypeAlias = dict[n.Node, int]
"""The first of each node's three counters: for running, coming out false and coming out true."""


@dataclass(frozen=True)
class Point:
    """A statement, or one outcome of a decision."""

    node: n.Node
    counters: tuple[int, ...]
    """The counters whose sum says how often it ran."""
    outcome: bool | None = None

    @property
    def missed(self) -> str:
        return "never ran" if self.outcome is None else _OUTCOMES[type(self.node)][self.outcome]

    def count(self, counts: Sequence[int]) -> int:
        return sum(counts[each] for each in self.counters)


def numbered(modules: Sequence[eml_interp.ProgramModule]) -> Counters:
    """Give each statement and decision its counters."""
    nodes = n.walk(*(module.tree for module in modules))
    counted = (node for node in nodes if isinstance(node, n.Stmt) or type(node) in _OUTCOMES)
    return {node: 3 * index for index, node in enumerate(counted)}


def of(modules: Sequence[eml_interp.ProgramModule]) -> list[Point]:
    counters = numbered(modules)
    kinds = (statements, branches)
    return [point for module in modules for kind in kinds for point in kind(module.tree, counters)]


def statements(tree: n.Module, counters: Counters) -> Iterator[Point]:
    """Yield the statements. An `elif` counts, as it is short for an `if` inside an `else`."""
    for node in n.walk(tree):
        if isinstance(node, n.Stmt):
            yield Point(node, (counters[node],))
        if isinstance(node, n.If):
            yield from (Point(arm, deciding(arm, counters)) for arm in node.arms[1:])


def deciding(node: n.Node, counters: Counters) -> tuple[int, int]:
    return counters[node] + 1, counters[node] + 2


def branches(tree: n.Module, counters: Counters) -> Iterator[Point]:
    for node in n.walk(tree):
        for outcome in _possible_outcomes(node):
            yield Point(node, (deciding(node, counters)[outcome],), outcome)


def _possible_outcomes(node: n.Node) -> tuple[bool, ...]:
    """Return the ways in which a node can come out. A literal test decides nothing."""
    match node:
        case n.Arm(test=test) | n.While(test=test) | n.Conditional(test=test):
            return () if isinstance(test, n.Constant | n.Number) else (True, False)
        case n.Comprehension(condition=test):
            return () if isinstance(test, n.Constant | n.Number | None) else (True, False)
        case n.For():
            return (True, False)
        case n.Handler():
            return (True,)
    return ()
