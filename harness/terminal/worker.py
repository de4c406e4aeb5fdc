"""A worker process, from its own side. `pexpect.spawn` is not safe in threads.

The connection doubles as a lifeline: when the harness closes it, or dies in whatever way, the
worker ends its run and everything in it. Run as a module, this drives the scripts it is sent.
"""

import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from harness.terminal.driver import Cancelled, drive
from harness.terminal.script import Ending, Script, Transcript


class Lifeline:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._is_signalled = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._note_signal)

    def is_cut(self) -> bool:
        return self._is_signalled or self._connection.poll()

    def serve(self, answer: Callable[[Any], object]) -> None:
        with suppress(Cancelled, EOFError, ConnectionError):
            while not self._is_signalled:
                self._connection.send(answer(self._connection.recv()))

    def _note_signal(self, *_: object) -> None:
        self._is_signalled = True


@contextmanager
def employed() -> Iterator[Lifeline]:
    """By the `Workers` that started this process."""
    _, descriptor, scratch = sys.argv
    tempfile.tempdir = scratch
    try:
        yield Lifeline(Connection(int(descriptor)))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _driven(script: Script, lifeline: Lifeline) -> Transcript:
    try:
        return drive(script, lifeline.is_cut)
    except OSError as error:  # Such as no terminal, or no disk, left.
        return Transcript(b"", Ending.NOT_RUN, reason=str(error))


if __name__ == "__main__":
    with employed() as lifeline:
        lifeline.serve(lambda script: _driven(script, lifeline))
