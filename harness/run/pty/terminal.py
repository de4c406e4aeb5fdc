"""A process on a pseudo-terminal that changes no byte in either direction."""

import errno
import os
import re
import select
import signal
import termios
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pexpect

from harness.suite.model import END_OF_FILE

# Readline redraws, and so garbles, an echo that is wider than the window.
_SIZE = (24, 8192)
_SLAVE_FLAGS = os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK
_INHERITED_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)


class StartError(Exception):
    pass


class Terminal:
    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], folder: Path, link: Path
    ) -> None:
        program, *arguments = command
        # Given no arguments, pexpect would split the program's own path into words.
        executable = program if arguments else re.sub(r"""([\\\s'"])""", r"\\\1", program)
        try:
            self.child: pexpect.spawn[bytes] = pexpect.spawn(
                executable,
                arguments,
                cwd=str(folder),
                env=env,
                dimensions=_SIZE,
                preexec_fn=partial(_prepare, link),
            )
        except pexpect.ExceptionPexpect:
            raise StartError(f"{program} was not found, or is not executable") from None
        except ValueError as error:  # Such as a NUL in an argument.
            raise StartError(f"{program}: {error}") from None
        except OSError as error:
            # pexpect has found the file, and rebuilds a failed exec's error without its strerror.
            cause = os.strerror(error.errno) if error.errno else str(error)
            if error.errno == errno.ENOENT:
                cause = "the interpreter that its #! line names was not found"
            raise StartError(f"{program}: {cause}") from None
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0  # type: ignore[attr-defined]
        assert self.child.pid is not None
        self.pid = self.child.pid
        self._slave: int | None = os.open(link, _SLAVE_FLAGS)
        self.device = os.fstat(self._slave).st_rdev
        self._exit_watch = _exit_watch(self.pid)
        self._may_have_exited = not self._exit_watch

    def read(self, timeout: float) -> bytes | None:
        """New output; empty if there is none in time; `None` once nobody could write any.

        The wait is cut short, once, by the program's exit.
        """
        watched = [self.child.child_fd, *([] if self._may_have_exited else self._exit_watch)]
        ready = select.select(watched, [], [], timeout)[0]
        self._may_have_exited |= bool(ready) and ready[-1] != self.child.child_fd
        if self.child.child_fd not in ready:
            return b""
        try:
            return self.child.read_nonblocking(65536, timeout=0)
        except pexpect.EOF:
            return None

    def has_exited(self) -> bool:
        return self._may_have_exited and not self.child.isalive()

    def type(self, keys: bytes) -> None:
        while keys:
            keys = keys[self.child.send(keys) :]

    def stop(self, number: int, seconds: float) -> None:
        """Send a signal to the foreground process group, and wait for the program to exit."""
        deadline = time.monotonic() + seconds
        with suppress(OSError):
            if (group := os.tcgetpgrp(self.child.child_fd)) > 0:
                os.killpg(group, number)
                while not self.has_exited() and time.monotonic() < deadline:
                    self.read(0.01)

    def has_unread_input(self) -> bool:
        """`select` waits for typed bytes that are still on their way; `FIONREAD` misses them."""
        return self._slave is not None and bool(select.select([self._slave], [], [], 0)[0])

    def release(self) -> bytes:
        """Lets go of the program's side, so that output can end, and gives the unread input."""
        unread = b""
        if self._slave is not None:
            if self.has_unread_input():
                with suppress(OSError):
                    unread = os.read(self._slave, 65536) or END_OF_FILE
            os.close(self._slave)
            self._slave = None
        return unread

    def close(self) -> None:
        self.release()
        for descriptor in self._exit_watch:
            os.close(descriptor)
        self.child.close(force=True)


def _exit_watch(pid: int) -> list[int]:
    """A descriptor that is readable once the process has exited, where the system has those."""
    with suppress(AttributeError, OSError):
        return [os.pidfd_open(pid)]
    return []


def _prepare(link: Path) -> None:
    """Set up the terminal and the signals, in the new process just before it runs the program."""
    terminal = 0
    for number in _INHERITED_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    input_modes, _, control, local, *speeds, special = termios.tcgetattr(terminal)
    input_modes &= ~(termios.ICRNL | termios.INLCR | termios.IGNCR | termios.ISTRIP)
    input_modes &= ~(termios.IXON | termios.IXOFF | termios.IMAXBEL | termios.PARMRK)
    local &= ~(termios.ISIG | termios.IEXTEN | termios.ECHOCTL)
    local |= termios.ICANON | termios.ECHO
    special[termios.VERASE] = special[termios.VKILL] = os.fpathconf(terminal, "PC_VDISABLE") & 0xFF
    special[termios.VEOF] = END_OF_FILE
    no_output_processing = 0
    modes = [input_modes, no_output_processing, control, local, *speeds, special]
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    os.symlink(os.ttyname(terminal), link)  # noqa: PTH211 - pexpect does not keep that name.
