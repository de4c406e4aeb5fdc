"""Calls, carried out side by side by worker processes that each have a `Bench`."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import TypeAlias, TypeVar

from harness.installation import import_environment
from harness.rehearsing.bench import Bench
from harness.suite.model import SuiteError
from harness.terminal.environment import run_environment
from harness.terminal.workers import DIED, Order, OutOfTime, Workers

__all__ = ["Call", "Crew", "OutOfTime"]

_Answer = TypeVar("_Answer")
Call: TypeAlias = Callable[[Bench], _Answer]
"""It is pickled, so a `partial` of a module's function."""


class Crew(Workers):
    """A call's `SuiteError` or `OSError` is raised here, and so is the death of a worker."""

    def __init__(self, jobs: int, seconds: float | None = None) -> None:
        # A worker's forks run programs, and a hash seed or a locale is fixed when Python starts.
        env = run_environment(os.curdir, import_environment())
        super().__init__(jobs, f"{__package__}.worker", env, SuiteError(DIED))
        if seconds is not None:
            self.deadline = time.monotonic() + seconds

    def all(self, calls: Iterable[Call[_Answer]]) -> list[_Answer]:
        answers = dict(self.as_they_finish(calls))
        return [answers[index] for index in range(len(answers))]

    def as_they_finish(self, calls: Iterable[Call[_Answer]]) -> Iterator[tuple[int, _Answer]]:
        """Each call's index and answer. They start in order, ahead of any that are waiting."""
        with closing(self._finishing(calls)) as finished:
            for index, answer in finished:
                yield index, _raised(answer)

    def in_order(self, calls: Iterator[Call[_Answer]], ahead: int) -> Iterator[_Answer]:
        """Each call is asked for just when the caller has had the answer to the `ahead`th before.

        So calls may depend on earlier answers, and yet not on timing or the number of workers.
        """
        orders: deque[Order] = deque()
        try:
            while True:
                for call in islice(calls, ahead - len(orders)):
                    orders.append(Order(call))
                    self._queue.append(orders[-1])
                if not orders:
                    return
                _, answer = self._await(orders[0])
                orders.popleft()
                yield _raised(answer)
        finally:
            self._withdraw(orders)


def _raised(answer: _Answer | Exception) -> _Answer:
    if isinstance(answer, Exception):
        raise answer
    return answer
