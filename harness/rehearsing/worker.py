"""A process that carries out a `Crew`'s calls."""

from collections.abc import Callable
from contextlib import closing

from harness.rehearsing.bench import Bench
from harness.suite.model import SuiteError
from harness.terminal.worker import employed


def _answer(call: Callable[[Bench], object], bench: Bench) -> object:
    try:
        return call(bench)
    except (SuiteError, OSError) as error:
        return error


if __name__ == "__main__":
    with employed() as lifeline, closing(Bench(lifeline.is_cut)) as bench:
        lifeline.serve(lambda call: _answer(call, bench))
