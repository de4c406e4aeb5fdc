"""A program with a pipe for each of its three streams, and no terminal."""

import fcntl
import os
import select
import subprocess
import sys
import termios
import threading
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import IO

from harness.run.processes import ProcessTree, can_see_processes
from harness.run.workspace import StartError, Workspace

_CHUNK = 65536


class Pipes:
    """Only for a pool's worker, which has no terminal that the program could open."""

    def __init__(
        self, given: bytes, workspace: Workspace, tree: ProcessTree, cleanup: ExitStack
    ) -> None:
        """Start the program. What must be closed afterwards is added to `cleanup`."""
        self.stderr = bytearray()
        self._tree = tree
        self._unsent = memoryview(given)
        theirs, ours = os.pipe()
        os.set_blocking(ours, False)
        self._input = cleanup.enter_context(os.fdopen(ours, "wb", 0))
        self._their_input = cleanup.enter_context(os.fdopen(theirs, "rb", 0))
        self._send()  # Beforehand, so that what the first read takes is no matter of timing.
        self._process = _spawn(workspace, self._their_input, cleanup)
        self.pid = self._process.pid
        cleanup.enter_context(self._process)
        cleanup.callback(self._kill)
        assert self._process.stdout
        assert self._process.stderr
        self._streams = self._process.stdout.fileno(), self._process.stderr.fileno()
        self._open = list(self._streams)
        self._exit: list[int] = []
        """A descriptor that tells of the program's exit, if the system has such."""
        with suppress(OSError, AttributeError):
            self._exit.append(os.pidfd_open(self.pid))
            cleanup.callback(os.close, *self._exit)

    @property
    def status(self) -> int | None:
        """The program's exit status, or minus its signal; `None` until it has ended."""
        return self._process.returncode

    @property
    def has_ended(self) -> bool:
        """Whether the program is gone, and so is the last process that it left."""
        if self.status is None:
            return False
        return not (self._tree.members() if can_see_processes() else self._open)

    @property
    def bytes_unread(self) -> int:
        """How much of its input the program has yet to take."""
        waiting = fcntl.ioctl(self._their_input, termios.FIONREAD, bytes(4))
        return len(self._unsent) + int.from_bytes(waiting, sys.byteorder)

    def read(self, timeout: float) -> bytes:
        """Return new standard output, if some comes in time, and see to the other two streams."""
        watched = self._open + (self._exit if self.status is None else [])
        sending = [] if self._input.closed else [self._input]
        if not (watched or sending) and self.status is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout)
            return b""
        ready, writable, _ = select.select(watched, sending, [], timeout)
        if writable:
            self._send()
        chunks = {each: os.read(each, _CHUNK) for each in self._open if each in ready}
        self._open = [each for each in self._open if chunks.get(each) != b""]
        self._process.poll()
        self._tree.reap(self.pid if self.status is None else None)
        output, errors = (chunks.get(each, b"") for each in self._streams)
        self.stderr += errors
        return output

    def _send(self) -> None:
        self._unsent = self._unsent[self._input.write(self._unsent) or 0 :]
        if not self._unsent:
            self._input.close()

    def _kill(self) -> None:
        is_reaped = self.status is not None and can_see_processes()
        self._tree.kill(None if is_reaped else self.pid)


def _spawn(workspace: Workspace, stdin: IO[bytes], cleanup: ExitStack) -> subprocess.Popen[bytes]:
    """Linux confines a single thread, and what it starts. That costs far less than a fork of ours.

    The thread stays until the run is over, since a program can ask to die with its parent.
    """
    executable, is_over = workspace.executable(), threading.Event()
    outcome = SimpleQueue[subprocess.Popen[bytes] | Exception]()

    def start() -> None:
        try:
            workspace.confine()
            process = subprocess.Popen(
                workspace.command,
                executable=executable,
                cwd=workspace.folder,
                env=workspace.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=0,
            )
            outcome.put(process)
        except Exception as error:
            outcome.put(error)
        is_over.wait()

    (parent := threading.Thread(target=start)).start()
    cleanup.callback(parent.join)
    cleanup.callback(is_over.set)
    if isinstance(started := outcome.get(), Exception):
        raise StartError.of(workspace.command[0], started)
    return started
