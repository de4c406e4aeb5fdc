"""`python -m harness.coverage.counting COUNTS ENTRY [ARG...]` runs EML and counts what it runs.

The counts go straight into the mapped file COUNTS, because a program that is left waiting is
killed, and has no chance to save them.
"""

import mmap
import sys
from collections.abc import Callable
from pathlib import Path

import eml_interp
from eml_interp import nodes as n
from harness.coverage.points import Counters, numbered


class _Counting:
    def __init__(self, counters: Counters, counts: memoryview) -> None:
        self._counters = counters
        self._counts = counts

    def statement(self, file: str, node: n.Stmt) -> Callable[[], None]:
        counts, counter = self._counts, self._counters[node]

        def count() -> None:
            counts[counter] += 1

        return count

    def decision(self, file: str, node: n.Node) -> Callable[[bool], None]:
        counts, if_false = self._counts, self._counters[node] + 1

        def count(truth: bool) -> None:
            counts[if_false + truth] += 1

        return count

    def comparison(self, file: str, node: n.Compare) -> Callable[[object, object], None]:
        return lambda left, right: None


def main(counts_file: str, entry: str, *args: str) -> int:
    program = eml_interp.load(entry)
    counters = numbered(program.modules)
    with Path(counts_file).open("w+b") as stream:
        stream.truncate(8 * (3 * len(counters) + 1))  # An empty file cannot be mapped.
        counts = memoryview(mmap.mmap(stream.fileno(), 0)).cast("Q")
    return eml_interp.run(program, args, probes=_Counting(counters, counts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
