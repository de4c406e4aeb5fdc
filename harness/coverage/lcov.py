"""Coverage as an LCOV tracefile."""

from collections.abc import Iterator
from itertools import groupby

from eml_interp import nodes as n
from harness.coverage.measuring import Coverage, ModuleCoverage
from harness.text import visible


def as_lcov(coverage: Coverage) -> str:
    return "".join(f"{line}\n" for module in coverage.modules for line in _record(module))


def _record(module: ModuleCoverage) -> Iterator[str]:
    yield "TN:"
    yield f"SF:{visible(module.name)}"
    decisions = groupby(module.branches, key=lambda branch: branch[0].node)
    for block, (node, outcomes) in enumerate(decisions):
        counts = [count for _, count in outcomes]
        was_reached = any(counts) or isinstance(node, n.Handler)
        for branch, count in enumerate(counts):
            yield f"BRDA:{node.at.line},{block},{branch},{count if was_reached else '-'}"
    yield f"BRF:{len(module.branches)}"
    yield f"BRH:{sum(count > 0 for _, count in module.branches)}"

    # No two statements start on one line, since a block always starts on a new one.
    lines = sorted((point.node.at.line, count) for point, count in module.statements)
    yield from (f"DA:{line},{count}" for line, count in lines)
    yield f"LF:{len(lines)}"
    yield f"LH:{sum(count > 0 for _, count in lines)}"
    yield "end_of_record"
