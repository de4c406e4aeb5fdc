"""A process of the pool, which runs the tasks that it is sent.

When the harness closes the connection, or dies in whatever way, the worker ends its run and every
process in it.
"""

import shutil
import signal
import sys
import tempfile
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from harness.run.model import Cancelled
from harness.run.runner import Runner
from harness.suite.model import SuiteError


def serve(connection: Connection) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    runner = Runner(is_cancelled=lambda: bool(signals) or connection.poll())
    with closing(runner), suppress(Cancelled, EOFError, ConnectionError):
        while not signals:
            task = connection.recv()
            try:
                answer = task(runner)
            except (SuiteError, OSError) as error:
                answer = error
            connection.send(answer)


if __name__ == "__main__":
    _, descriptor, tempfile.tempdir = sys.argv
    try:
        serve(Connection(int(descriptor)))
    finally:
        shutil.rmtree(sys.argv[2], ignore_errors=True)
