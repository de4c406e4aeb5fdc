"""Many scripts, driven in parallel by worker processes."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait

from harness.installation import import_environment
from harness.terminal.script import Ending, Script, Transcript

_LOST = Transcript(b"", Ending.NOT_RUN, reason="the harness's worker process died")


def drive_all(scripts: Sequence[Script], jobs: int) -> Generator[tuple[int, Transcript]]:
    """Each script's index and transcript, as it finishes. Closing this ends every run."""
    queue = deque(enumerate(scripts))
    workers: dict[Connection, subprocess.Popen[bytes]] = {}
    busy: dict[Connection, int] = {}

    def hand_out(connection: Connection) -> None:
        busy[connection], script = queue.popleft()
        with suppress(ConnectionError):  # A dead worker shows when its answer is due.
            connection.send(script)

    try:
        while queue or busy:
            while queue and len(busy) < jobs:
                hand_out(_start_worker(workers))
            ready = wait(list(busy))
            for connection in [each for each in busy if each in ready]:
                index = busy.pop(connection)
                try:
                    transcript = connection.recv()
                except (EOFError, ConnectionError):
                    transcript = _LOST
                else:
                    if queue:
                        hand_out(connection)
                yield index, transcript
    finally:
        for connection in workers:
            connection.close()
        for process in workers.values():
            process.wait()


def _start_worker(workers: dict[Connection, subprocess.Popen[bytes]]) -> Connection:
    ours, theirs = Pipe()
    with theirs:
        workers[ours] = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness.terminal.worker", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env={**os.environ, **import_environment()},
            start_new_session=True,  # Out of Ctrl-C's reach, so that it lives to clean up.
        )
    return ours
