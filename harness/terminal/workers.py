"""Worker processes, from the harness's side: starting them, sharing out work, and their end."""

import math
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Collection, Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, Self

from harness.terminal.family import kill_marked

DIED = "the harness's worker process died"

_MARK = "EML_HARNESS_WORKER"
_LONGEST_WAIT = 3600


class OutOfTime(Exception):
    pass


@dataclass(eq=False)
class Order:
    request: object
    index: int = 0
    answers: deque[tuple[int, Any]] = field(default_factory=deque)
    """Where the answer is put, with `index`. Orders may share one."""


class _Worker(NamedTuple):
    process: subprocess.Popen[bytes]
    scratch: str
    """Holds its temporary files, and marks the environment of all that it starts."""


class Workers:
    """They start when they are first needed, and serve until this is left.

    Each runs `module`, which uses `worker.employed`. For one that dies, `lost` is the answer. Once
    `deadline`, a time by `time.monotonic`, has passed, waiting raises `OutOfTime`.
    """

    def __init__(self, jobs: int, module: str, env: Mapping[str, str], lost: object) -> None:
        self.jobs = jobs
        self.deadline = math.inf
        self._module = module
        self._env = env
        self._lost = lost
        self._workers: dict[Connection, _Worker] = {}
        self._busy: dict[Connection, Order] = {}
        self._queue: deque[Order] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._queue.clear()
        self._dismiss(list(self._workers))

    def _finishing(self, requests: Iterable[object]) -> Generator[tuple[int, Any]]:
        """Each request's index and answer. They start in order, ahead of any that are waiting."""
        answers: deque[tuple[int, Any]] = deque()
        orders = [Order(request, index, answers) for index, request in enumerate(requests)]
        self._queue.extendleft(reversed(orders))
        try:
            for order in orders:
                yield self._await(order)
        finally:
            self._withdraw(set(orders))

    def _await(self, order: Order) -> tuple[int, Any]:
        while not order.answers:
            if (left := self.deadline - time.monotonic()) <= 0:
                raise OutOfTime
            self._hand_out()
            ready = wait(list(self._busy), min(left, _LONGEST_WAIT))
            for worker in [each for each in self._busy if each in ready]:
                self._receive(worker)
            self._hand_out()
        return order.answers.popleft()

    def _withdraw(self, orders: Collection[Order]) -> None:
        """Ends those that are waiting or under way."""
        self._queue = deque(order for order in self._queue if order not in orders)
        self._dismiss([worker for worker, order in self._busy.items() if order in orders])

    def _hand_out(self) -> None:
        while self._queue and len(self._busy) < self.jobs:
            idle = (worker for worker in self._workers if worker not in self._busy)
            worker = next(idle, None) or self._start()
            self._busy[worker] = order = self._queue.popleft()
            with suppress(ConnectionError):  # A dead worker shows when its answer is due.
                worker.send(order.request)

    def _receive(self, worker: Connection) -> None:
        order = self._busy[worker]
        try:
            answer = worker.recv()
            del self._busy[worker]
        except (EOFError, OSError):
            answer = self._lost
            self._dismiss([worker])
        order.answers.append((order.index, answer))

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        scratch = tempfile.mkdtemp(prefix="eml-worker-")
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", self._module, str(theirs.fileno()), scratch],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**self._env, _MARK: scratch},
                start_new_session=True,  # Out of Ctrl-C's reach, so that it lives to clean up.
            )
        self._workers[ours] = _Worker(process, scratch)
        return ours

    def _dismiss(self, workers: list[Connection]) -> None:
        leaving = [self._workers.pop(worker) for worker in workers]
        for worker in workers:
            worker.close()
            self._busy.pop(worker, None)
        for process, scratch in leaving:
            if process.wait():  # It was killed, and could not clean up.
                kill_marked(_MARK, scratch)
                shutil.rmtree(scratch, ignore_errors=True)
