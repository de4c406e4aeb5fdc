"""What an instrumented program reports as it runs, and the probes for EML."""

import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import eml_interp
from eml_interp import nodes as n
from harness.coverage import points
from harness.explore.features import FALSE, SourcePoint, site_numbers
from harness.run.forkserver.server import end_as_timed_out

_MOST_OPERANDS = 16


class Probes:
    """Collects what happens between two typed lines. A subclass puts its probes in a program."""

    def __init__(self) -> None:
        self.ran: set[int] = set()
        """The features of statements and tests."""
        self.operands: dict[int, list[tuple[object, object]]] = defaultdict(list)
        """The first pairs of values that each comparison was given."""
        self.decisions = 0
        self.most_decisions = sys.maxsize
        """Past this, the run is stopped."""

    def prompt(self, effect: int) -> int:
        """Return a number for the calls that lead to the pending read, which `effect` came to."""
        raise NotImplementedError

    def clear(self) -> None:
        self.ran.clear()
        self.operands.clear()
        self.decisions = 0

    def statement_probe(self, site: int) -> Callable[[], None]:
        return partial(self.ran.add, site)

    def test_probe(self, site: int) -> Callable[[bool], None]:
        add, if_false = self.ran.add, site + FALSE

        def note(truth: bool) -> None:
            add(if_false + truth)
            self.decisions += 1
            if self.decisions > self.most_decisions:
                end_as_timed_out()

        return note

    def comparison_probe(self, site: int) -> Callable[[object, object], None]:
        operands = self.operands

        def note(left: object, right: object) -> None:
            if len(pairs := operands[site]) < _MOST_OPERANDS:
                pairs.append((left, right))

        return note


class EmlProbes(Probes):
    """Implements `eml_interp.Probes`."""

    def __init__(self, program: eml_interp.Program) -> None:
        super().__init__()
        self._sites = {node: site for each in program.modules for node, site in _sites(each)}
        self._prompts: dict[int, int] = {}

    def statement(self, file: str, node: n.Stmt) -> Callable[[], None]:
        return self.statement_probe(self._sites[node])

    def decision(self, file: str, node: n.Node) -> Callable[[bool], None]:
        return self.test_probe(self._sites[node])

    def comparison(self, file: str, node: n.Compare) -> Callable[[object, object], None]:
        return self.comparison_probe(self._sites[node])

    def prompt(self, effect: int) -> int:
        if effect not in self._prompts:  # To read the call stack is slow.
            calls = eml_interp.call_stack(sys._getframe())
            places = sorted({f"{Path(call.file).name}:{call.line}" for call in calls})
            self._prompts[effect] = zlib.crc32(" ".join(places).encode(errors="replace"))
        return self._prompts[effect]


def eml_lines(module: eml_interp.ProgramModule) -> dict[int, int]:
    """Return the line of each site."""
    return {site: node.at.line for node, site in _sites(module)}


def eml_points(
    modules: Iterable[eml_interp.ProgramModule],
) -> Iterator[tuple[SourcePoint, frozenset[int]]]:
    """Yield what `coverage` counts, each with the features of which any shows that it ran."""
    for module in modules:
        sites, counters = dict(_sites(module)), points.numbered([module])
        lines = module.text.split("\n")
        for each in points.of([module]):
            line, first = each.node.at.line, sites[each.node] - counters[each.node]
            point = SourcePoint(module.file, line, lines[line - 1].strip(), each.outcome)
            yield point, frozenset(first + counter for counter in each.counters)


def _sites(module: eml_interp.ProgramModule) -> Iterator[tuple[n.Node, int]]:
    return zip(n.walk(module.tree), site_numbers(module.text), strict=False)
