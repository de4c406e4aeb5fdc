"""A process that drives the scripts it is sent. `pexpect.spawn` is not safe in threads.

The connection doubles as a lifeline: when the harness closes it, or dies in whatever way, the
worker ends its run and everything in it.
"""

import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from harness.terminal.driver import Cancelled, drive
from harness.terminal.script import Ending, Transcript


def serve(connection: Connection, prefix: str) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: signals.append(number))

    with suppress(Cancelled, EOFError, ConnectionError):
        while not signals:
            script = connection.recv()
            try:
                transcript = drive(
                    script, lambda: bool(signals) or connection.poll(), prefix=prefix
                )
            except OSError as error:  # Such as no terminal, or no disk, left.
                transcript = Transcript(b"", Ending.NOT_RUN, reason=str(error))
            connection.send(transcript)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])), sys.argv[2])
