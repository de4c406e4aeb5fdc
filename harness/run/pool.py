"""Worker processes that run tasks side by side. `pexpect.spawn` is not safe in threads."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from operator import methodcaller
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

from harness.run.environment import WORKER_MARK, worker_environment
from harness.run.model import Ending, Job, Transcript
from harness.run.processes import kill_marked
from harness.run.runner import Runner
from harness.suite.commands import import_environment
from harness.suite.errors import SuiteError
from harness.suite.snapshots import discard

_Answer = TypeVar("_Answer")
Task: TypeAlias = Callable[[Runner], _Answer]
"""It is pickled, so it is usually a `partial` of a module's function."""
OnProgress: TypeAlias = Callable[[float, str], None]
"""Takes the share of the work that is done, and a few words on it."""

_DIED = "the harness's worker process died"
_LONGEST_WAIT = 3600
_LOST = object()


class OutOfTime(Exception):
    pass


@dataclass(eq=False)
class _Request:
    task: Task[Any]
    index: int = 0
    answers: deque[tuple[int, Any]] = field(default_factory=deque)
    """Where the answer is put, with `index`. Requests may share one."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def new_builds_folder() -> Path:
    """Return a path that the first build step, if there is any, will create."""
    return Path(tempfile.gettempdir(), f"eml-builds-{os.urandom(8).hex()}")


def lost_run(job: Job) -> Transcript:
    """Return the transcript of a job whose worker died."""
    return Transcript(b"", Ending.NOT_RUN, reason=_DIED, implementation=job.implementation.name)


class Pool:
    """Workers start when they are first needed, and serve until the pool is closed.

    A task's `SuiteError` or `OSError` is raised here. Once a call's `deadline`, a time by
    `time.monotonic`, has passed, waiting raises `OutOfTime`.
    """

    def __init__(self, jobs: int | None = None, builds: Path | None = None) -> None:
        """Pools that are given the same `builds` share their build steps; the caller removes it."""
        self.builds = builds or new_builds_folder()
        self._owns_builds = builds is None
        self.jobs = jobs or cores()
        self._workers: dict[Connection, tuple[subprocess.Popen[bytes], str]] = {}
        """Each has a temporary folder, whose path marks the environment of all that it starts."""
        self._busy: dict[Connection, _Request] = {}
        self._queue: deque[_Request] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._queue.clear()
        self._dismiss(list(self._workers))
        if self._owns_builds:
            discard(self.builds)

    def run(self, jobs: Sequence[Job], deadline: float = math.inf) -> list[Transcript]:
        """Return the transcripts, in the order of the jobs."""
        tasks = (methodcaller("run", job) for job in jobs)
        return self.map(tasks, deadline, lambda index: lost_run(jobs[index]))

    def map(
        self,
        tasks: Iterable[Task[_Answer]],
        deadline: float = math.inf,
        lost: Callable[[int], _Answer] | None = None,
    ) -> list[_Answer]:
        answers = dict(self.as_completed(tasks, deadline, lost))
        return [answers[index] for index in range(len(answers))]

    def as_completed(
        self,
        tasks: Iterable[Task[_Answer]],
        deadline: float = math.inf,
        lost: Callable[[int], _Answer] | None = None,
    ) -> Generator[tuple[int, _Answer]]:
        """Yield each task's index and answer. They start in order, ahead of any that are queued.

        `lost` gives the answer, by its index, for a task whose worker died; without it that is a
        `SuiteError`. Closing the generator ends the tasks that are under way.
        """
        answers: deque[tuple[int, Any]] = deque()
        requests = [_Request(task, index, answers) for index, task in enumerate(tasks)]
        self._queue.extendleft(reversed(requests))
        try:
            for request in requests:
                index, answer = self._await(request, deadline)
                yield index, lost(index) if lost and answer is _LOST else _unwrapped(answer)
        finally:
            self._withdraw(set(requests))

    def in_order(
        self, tasks: Iterator[Task[_Answer]], ahead: int, deadline: float = math.inf
    ) -> Generator[_Answer]:
        """Yield the answers in order, drawing each task only `ahead` places before it is due.

        So a task may depend on earlier answers, and yet not on timing or the number of workers.
        """
        requests: deque[_Request] = deque()
        try:
            while True:
                for task in islice(tasks, ahead - len(requests)):
                    requests.append(_Request(task))
                    self._queue.append(requests[-1])
                if not requests:
                    return
                _, answer = self._await(requests[0], deadline)
                requests.popleft()
                yield _unwrapped(answer)
        finally:
            self._withdraw(requests)

    def _await(self, request: _Request, deadline: float) -> tuple[int, Any]:
        while not request.answers:
            if (left := deadline - time.monotonic()) <= 0:
                raise OutOfTime
            self._hand_out()
            ready = wait(list(self._busy), min(left, _LONGEST_WAIT))
            for worker in [each for each in self._busy if each in ready]:
                self._receive(worker)
            self._hand_out()
        return request.answers.popleft()

    def _withdraw(self, requests: Collection[_Request]) -> None:
        """End those of the requests that are queued or under way."""
        self._queue = deque(request for request in self._queue if request not in requests)
        self._dismiss([worker for worker, request in self._busy.items() if request in requests])

    def _hand_out(self) -> None:
        while self._queue and len(self._busy) < self.jobs:
            idle = (worker for worker in self._workers if worker not in self._busy)
            worker = next(idle, None) or self._start()
            self._busy[worker] = request = self._queue.popleft()
            with suppress(ConnectionError):  # A dead worker shows when its answer is due.
                worker.send(request.task)

    def _receive(self, worker: Connection) -> None:
        request = self._busy[worker]
        try:
            answer = worker.recv()
            del self._busy[worker]
        except (EOFError, OSError):
            answer = _LOST
            self._dismiss([worker])
        request.answers.append((request.index, answer))

    def _start(self) -> Connection:
        ours, theirs = Pipe()
        scratch = tempfile.mkdtemp(prefix="eml-worker-")
        arguments = map(str, (theirs.fileno(), scratch, self.builds))
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "harness.run.worker", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**worker_environment(), **import_environment(), WORKER_MARK: scratch},
                start_new_session=True,  # Out of Ctrl-C's reach, so that it lives to clean up.
            )
        self._workers[ours] = process, scratch
        return ours

    def _dismiss(self, workers: list[Connection]) -> None:
        leaving = [self._workers.pop(worker) for worker in workers]
        for worker in workers:
            worker.close()
            self._busy.pop(worker, None)
        for process, scratch in leaving:
            process.wait()  # Its status is lost if SIGCHLD is ignored, so its folder tells.
            if Path(scratch).exists():  # It was killed, and could not clean up.
                kill_marked(WORKER_MARK, scratch)
                discard(Path(scratch))


def _unwrapped(answer: Any) -> Any:
    if answer is _LOST:
        raise SuiteError(_DIED)
    if isinstance(answer, Exception):
        raise answer
    return answer
