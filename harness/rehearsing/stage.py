"""The worker's side of a rehearsal: the process, its folder, and the end of both."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import eml_interp
from harness.rehearsing.performer import Performer
from harness.rehearsing.rehearsal import STUCK, Part, Rehearsed, Take
from harness.terminal.driver import Cancelled
from harness.terminal.family import adopting_orphans, kill_child

_LOOK = 0.05
_GRACE = 1
"""For a rehearsal to end by its own alarm, and say how far it got."""


@lru_cache(maxsize=4)
def _loaded(entry: Path) -> eml_interp.Program:
    return eml_interp.load(entry)


class Stage:
    """It stays open for another take only while it is as good as new."""

    def __init__(self, part: Part, is_cancelled: Callable[[], bool]) -> None:
        self._part = part
        self._is_cancelled = is_cancelled
        self._scratch = tempfile.TemporaryDirectory(prefix="eml-run-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name, "work")
        self._folder.mkdir()
        self._line: Connection | None = None
        self._pid = 0

    @property
    def is_open(self) -> bool:
        return self._line is not None

    def perform(self, take: Take) -> Rehearsed | None:
        """However this ends, no process that the program started is left."""
        if self._is_cancelled():
            raise Cancelled
        with adopting_orphans() as family:
            is_reusable = False
            try:
                if self._line is None:
                    self._line = self._start(take)
                else:
                    self._line.send(take)
                deadline = time.monotonic() + take.timeout + _GRACE
                rehearsed, is_ready = self._await(self._line, deadline)
                if rehearsed is not STUCK and set(family.members()) - {self._pid}:
                    return None
                is_reusable = is_ready and self._folder.is_dir() and not any(self._folder.iterdir())
                return rehearsed
            except (eml_interp.CompileError, ConnectionError):
                return None
            finally:
                if not is_reusable:
                    self._end_process()
                    family.kill()
                    self._scratch.cleanup()

    def close(self) -> None:
        self._end_process()
        self._scratch.cleanup()

    def _start(self, take: Take) -> Connection:
        program = None if self._part.engine == "python" else _loaded(self._part.source)
        ours, theirs = Pipe()
        with theirs:
            self._pid = os.fork()
            if self._pid == 0:
                try:
                    Performer(self._part, program, take, theirs).perform(self._folder)
                finally:
                    os._exit(1)
        return ours

    def _await(self, line: Connection, deadline: float) -> tuple[Rehearsed | None, bool]:
        """What happened, and whether the process is ready for another take."""
        rehearsed = None
        while True:
            while not line.poll(_LOOK):
                if self._is_cancelled():
                    raise Cancelled
                if time.monotonic() > deadline:
                    return STUCK, False
            try:
                message = line.recv()
            except (EOFError, OSError):
                self._end_process()
                return rehearsed, False
            if message is None:
                return rehearsed, True
            rehearsed = message

    def _end_process(self) -> None:
        if self._line:
            self._line.close()
            self._line = None
            kill_child(self._pid)
            os.waitpid(self._pid, 0)
