"""The worker's side of a fork server: its process, its workspace, and the end of both."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NamedTuple

import eml_interp
from harness.run.model import Cancelled, ForkOptions, Instrument, Job, Watched
from harness.run.processes import adopting_orphans, kill_child
from harness.run.workspace import Workspace

_READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "LD_")
_LOOK = 0.05
_GRACE = 1
"""Seconds for a run to end by its own alarm, and say how far it got."""


class ForkJob(NamedTuple):
    job: Job
    options: ForkOptions
    instrument: Instrument | None

    @property
    def server_key(self) -> object:
        """All that decides what a program does before it first reads."""
        given, is_persistent = replace(self.job.input, keystrokes=()), self.options.is_persistent
        if is_persistent and given.seed:  # It starts the program anew, so any seed will do.
            given = replace(given, seed=0)
        settings = repr((self.job.implementation, given))
        return settings, self.options.max_steps, is_persistent, is_persistent or self.instrument


def can_fork(job: Job) -> bool:
    """Say whether a fork of a worker can stand for a fresh process on a terminal."""
    implementation, given = job.implementation, job.input
    names = (*given.env, *(implementation.env if implementation.is_configured else ()))
    is_read_at_start = any(name.startswith(_READ_AT_START) for name in names)
    is_unusual = given.is_keys or given.is_piped or given.size
    return implementation.is_plain and not (is_unusual or is_read_at_start)


@lru_cache(maxsize=4)
def _loaded(entry: Path) -> "eml_interp.Program":
    return eml_interp.load(entry)


class ForkClient:
    """Its server stays open for another job as long as the workspace can be reset."""

    _workspace: Workspace

    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self._is_cancelled = is_cancelled
        self._connection: Connection | None = None
        self._pid = self._imported = 0

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def run(self, task: ForkJob) -> Watched | None:
        """Return `None` if the program did something that only a terminal shows.

        However this ends, no process that the program started is left.
        """
        if self._is_cancelled():
            raise Cancelled
        began = time.monotonic()
        if self.is_open and self._imported != len(sys.modules):
            self.close()  # The server could not unpickle a class of a module that it lacks.
        if self._connection is None:
            self._workspace = Workspace(task.job)
        with adopting_orphans() as tree:
            is_reusable = False
            try:
                if self._connection is None:
                    self._connection = self._start(task)
                else:
                    self._connection.send(task)
                run, is_ready = self._await(self._connection, began + task.job.timeout + _GRACE)
                if set(tree.members()) - {self._pid}:
                    return None
                if run:
                    timed = replace(run.transcript, seconds=time.monotonic() - began)
                    run = run._replace(transcript=self._workspace.with_files(timed))
                is_reusable = is_ready and self._workspace.reset()
                return run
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

    def _start(self, task: ForkJob) -> Connection:
        from harness.run.forkserver.server import ForkServer  # A plain check does without it.

        implementation = task.job.implementation
        needs_loading = implementation.engine and not task.instrument
        program = _loaded(implementation.source) if needs_loading else None
        self._imported = len(sys.modules)
        ours, theirs = Pipe()
        with theirs:
            self._pid = os.fork()
            if self._pid == 0:
                try:
                    ForkServer(task, program, self._workspace, theirs).serve()
                finally:
                    os._exit(1)
        return ours

    def _await(self, connection: Connection, deadline: float) -> tuple[Watched | None, bool]:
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
