"""Many scripts, driven in parallel by worker processes."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import NamedTuple, Self

from harness.installation import import_environment
from harness.terminal.family import kill_marked
from harness.terminal.script import Ending, Script, Transcript

_LOST = Transcript(b"", Ending.NOT_RUN, reason="the harness's worker process died")
_MARK = "EML_HARNESS_WORKER"


class _Worker(NamedTuple):
    process: subprocess.Popen[bytes]
    mark: str
    """In the environment of all that it starts, and in the names of its runs' folders."""


class Pool:
    """Workers start when they are first needed, and serve until the pool is left."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._workers: dict[Connection, _Worker] = {}
        self._idle: list[Connection] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._dismiss(list(self._workers))
        self._idle.clear()

    def drive(self, scripts: Iterable[Script]) -> list[Transcript]:
        """The transcripts, in the order of the scripts."""
        with closing(self.as_they_finish(scripts)) as finished:
            transcripts = dict(finished)
        return [transcripts[index] for index in range(len(transcripts))]

    def as_they_finish(self, scripts: Iterable[Script]) -> Generator[tuple[int, Transcript]]:
        """Each script's index and transcript. Closing this ends the runs that are under way."""
        queue = deque(enumerate(scripts))
        busy: dict[Connection, int] = {}

        def hand_out() -> None:
            while queue and len(busy) < self.jobs:
                worker = self._idle.pop() if self._idle else self._start_worker()
                busy[worker], script = queue.popleft()
                with suppress(ConnectionError):  # A dead worker shows when its answer is due.
                    worker.send(script)

        try:
            hand_out()
            while busy:
                ready = wait(list(busy))
                for worker in [each for each in busy if each in ready]:
                    transcript, index = self._answer(worker), busy.pop(worker)
                    hand_out()
                    yield index, transcript
        finally:
            self._dismiss(list(busy))

    def _start_worker(self) -> Connection:
        ours, theirs = Pipe()
        mark = f"eml-run-{os.urandom(8).hex()}-"
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "harness.terminal.worker", str(theirs.fileno()), mark],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **import_environment(), _MARK: mark},
                start_new_session=True,  # Out of Ctrl-C's reach, so that it lives to clean up.
            )
        self._workers[ours] = _Worker(process, mark)
        return ours

    def _answer(self, worker: Connection) -> Transcript:
        try:
            transcript: Transcript = worker.recv()
        except (EOFError, OSError):
            self._dismiss([worker])
            return _LOST
        self._idle.append(worker)
        return transcript

    def _dismiss(self, workers: list[Connection]) -> None:
        leaving = [self._workers.pop(worker) for worker in workers if worker in self._workers]
        for worker in workers:
            worker.close()
        for process, mark in leaving:
            if process.wait():  # It was killed, and could not clean up.
                kill_marked(_MARK, mark)
                for folder in Path(tempfile.gettempdir()).glob(f"{mark}*"):
                    shutil.rmtree(folder, ignore_errors=True)
