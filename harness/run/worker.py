"""A process of the pool, which runs the tasks that it is sent.

When the harness closes the connection, or dies in whatever way, the worker ends its run and every
process in it.
"""

import signal
import sys
import tempfile
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from harness.run.model import Cancelled
from harness.run.runner import Runner
from harness.suite.errors import SuiteError
from harness.suite.snapshots import discard


def serve(connection: Connection, builds: Path) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    for number in (signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)  # A piped run would inherit that one is ignored.
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    runner = Runner(builds, is_cancelled=lambda: bool(signals) or connection.poll())
    with closing(runner), suppress(Cancelled, EOFError, ConnectionError):
        while not signals:
            task = connection.recv()
            try:
                answer = task(runner)
            except (SuiteError, OSError) as error:
                answer = error
            connection.send(answer)


if __name__ == "__main__":
    _, descriptor, tempfile.tempdir, builds = sys.argv
    try:
        serve(Connection(int(descriptor)), Path(builds))
    finally:
        discard(Path(sys.argv[2]))
