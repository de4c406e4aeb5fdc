"""The worker's side of a fork server: its process, its workspace, and the end of both."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NamedTuple

import eml_interp
from harness.run.model import Cancelled, Job, Transcript
from harness.run.processes import adopting_orphans, kill_child
from harness.run.workspace import Workspace

_READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "LD_")
_LOOK = 0.05
_GRACE = 1
"""Seconds for a run to end by its own alarm, and say how far it got."""


class ServerKey(NamedTuple):
    """All that decides what a program does before it first reads."""

    source: Path
    is_transpiled: bool
    settings: str


def server_key(job: Job) -> ServerKey | None:
    """Return `None` for a job that needs a fresh process, such as one of a configured command."""
    implementation, fork = job.implementation, job.fork
    if not (fork and implementation.source and implementation.allows_fork):
        return None
    if job.input.is_keys or job.input.size:
        return None
    if any(name.startswith(_READ_AT_START) for name in job.input.env):
        return None
    options = (
        fork.max_steps,
        fork.probes,
        fork.compiler,
        fork.is_persistent,
        implementation.isolation,
    )
    settings = repr((replace(job.input, keystrokes=()), options))
    return ServerKey(implementation.source.absolute(), implementation.name == "cpython", settings)


@lru_cache(maxsize=4)
def _loaded(entry: Path) -> "eml_interp.Program":
    return eml_interp.load(entry)


class ForkClient:
    """Its server stays open for another job as long as the workspace can be reset."""

    def __init__(self, key: ServerKey, job: Job, is_cancelled: Callable[[], bool]) -> None:
        self._key = key
        self._is_cancelled = is_cancelled
        self._workspace = Workspace(job)
        self._connection: Connection | None = None
        self._pid = 0

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def run(self, job: Job) -> Transcript | None:
        """Return `None` if the program did something that only a terminal shows.

        However this ends, no process that the program started is left.
        """
        if self._is_cancelled():
            raise Cancelled
        with adopting_orphans() as tree:
            is_reusable = False
            try:
                if self._connection is None:
                    self._connection = self._start(job)
                else:
                    self._connection.send(job)
                deadline = time.monotonic() + job.timeout + _GRACE
                transcript, is_ready = self._await(self._connection, deadline)
                if set(tree.members()) - {self._pid}:
                    return None
                if transcript:
                    transcript = self._workspace.with_files(transcript)
                is_reusable = is_ready and self._workspace.reset()
                return transcript
            except (eml_interp.CompileError, ConnectionError):
                return None
            finally:
                if not is_reusable:
                    self._end_process()
                    tree.kill()
                    self._workspace.close()

    def close(self) -> None:
        self._end_process()
        self._workspace.close()

    def _start(self, job: Job) -> Connection:
        from harness.run.forkserver.server import ForkServer  # A plain check does without it.

        source, is_transpiled, _ = self._key
        program = _loaded(source) if job.implementation.eml_entry else None
        ours, theirs = Pipe()
        with theirs:
            self._pid = os.fork()
            if self._pid == 0:
                try:
                    ForkServer(job, program, self._workspace, theirs).serve(source, is_transpiled)
                finally:
                    os._exit(1)
        return ours

    def _await(self, connection: Connection, deadline: float) -> tuple[Transcript | None, bool]:
        """Return the transcript, if there is one, and whether the server takes another job."""
        transcript = None
        while True:
            while not connection.poll(_LOOK):
                if self._is_cancelled():
                    raise Cancelled
                if time.monotonic() > deadline:
                    return None, False
            try:
                message = connection.recv()
            except (EOFError, OSError):
                self._end_process()
                return transcript, False
            if message is None:
                return transcript, True
            transcript = message

    def _end_process(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
            kill_child(self._pid)
            os.waitpid(self._pid, 0)
