"""A program on a pseudo-terminal with the modes of an ordinary one, driven through pexpect."""

import fcntl
import os
import re
import select
import sys
import termios
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn

import pexpect

from harness.run.processes import ProcessTree
from harness.run.pty.input_wait import is_observable
from harness.run.pty.session import Interceptor, foreground_job, interceptor, lead
from harness.run.workspace import StartError, Workspace
from harness.suite.model import END_OF_FILE, Input

# Readline redraws, and so garbles, an echo that is wider than the window.
_SIZE = (24, 8192)
_SLAVE_FLAGS = os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK
_IUTF8 = 0x4000
_INTERRUPT_KEYS = (termios.VINTR, termios.VQUIT)
# macOS holds less of a line than Linux does, and echoes Ctrl-D.
_IS_MACOS = sys.platform == "darwin"
_LONGEST_MACOS_LINE = 1024
_MACOS_EOF_ECHO = re.compile(rb"\A(?:\x04|\^D)\x08{0,2}")


LINE_FEED_ALONE = b"\x1bD"
"""Moves down a line and stays in its column, as LF does once a program has cleared OPOST."""


def add_output(screen: bytearray, chunk: bytes) -> bytes:
    """Add what the terminal was sent to a screen, in which a new line is LF and not CRLF."""
    if chunk.startswith(b"\n") and screen.endswith(b"\r"):
        chunk = bytes([screen.pop()]) + chunk
    if chunk.count(b"\n") != chunk.count(b"\r\n"):
        chunk = re.sub(rb"(?<!\r)\n", LINE_FEED_ALONE, chunk)
    screen += (chunk := chunk.replace(b"\r\n", b"\n"))
    return chunk


class Terminal:
    def __init__(self, workspace: Workspace, tree: ProcessTree, cleanup: ExitStack) -> None:
        """Start the program. What must be closed afterwards is added to `cleanup`."""
        job = workspace.job
        self._input = job.input
        self._enter = b"\n" if _has_literal_cr(job.input) else b"\r"
        self._follows_eof = False
        os.mkfifo(messages := workspace.private / "messages")
        self._messages = os.open(messages, os.O_RDONLY | os.O_NONBLOCK)
        cleanup.callback(os.close, self._messages)
        # To hold up a call lets a signal interrupt it, so we hold up no more than we must. Keys may
        # be flushed, and Python catches SIGALRM only for a program that asks.
        flushes = not job.input.is_keys and bool(job.input.keystrokes or job.typist)
        alarms = not job.implementation.source
        self._child = _spawn(workspace, interceptor(flushes=flushes, alarms=alarms), messages)
        cleanup.callback(self._child.close, force=True)
        self.leader = self._child.pid or 0
        self.has_ended = False
        """Whether the leader is gone, which it is after the last process that the program left."""
        self.heard: dict[str, str] = {}
        """What the leader has reported."""
        self._hear_leader()
        self.pid = int(self.heard.get("program", self.leader))
        cleanup.callback(tree.kill, self.leader, self.pid)
        if not self.heard:
            raise StartError("the terminal's session could not be set up")
        self.reports_alarms = alarms and "intercepting" in self.heard
        # Packet mode shows that there was a flush, though not whether it discarded anything.
        self._has_packets = flushes and "intercepting" not in self.heard and is_observable()
        if self._has_packets:
            fcntl.ioctl(self._child.child_fd, termios.TIOCPKT, b"\1\1\1\1")
        # The slave is held open, so that reading never meets an end.
        self._slave = os.open(self.heard["terminal"], _SLAVE_FLAGS)
        cleanup.callback(os.close, self._slave)
        self.device = os.fstat(self._slave).st_rdev

    @property
    def status(self) -> int | None:
        """The program's exit status, or minus its signal; `None` until it has ended."""
        status = self.heard.get("status")
        return None if status is None else os.waitstatus_to_exitcode(int(status))

    def read(self, timeout: float) -> bytes:
        """Return new output, if there is some in time. The program's end cuts the wait short."""
        watched = [self._child.child_fd, *([] if self.has_ended else [self._messages])]
        ready = select.select(watched, [], [], timeout)[0]
        if self._messages in ready:
            self._hear_leader()
        output = b""
        if self._child.child_fd in ready and self._has_packets:  # pexpect would join the packets.
            packet = os.read(self._child.child_fd, 65536)
            if packet[0] & termios.TIOCPKT_FLUSHREAD:
                self.heard["flush"] = "unseen"
            return packet[1:] or self.read(0)
        if self._child.child_fd in ready:
            with suppress(pexpect.EOF):  # macOS revokes the terminal when its leader exits.
                output = self._child.read_nonblocking(65536, timeout=0)
        if output and self._follows_eof:
            output, self._follows_eof = _MACOS_EOF_ECHO.sub(b"", output), False
        return output

    def await_exit(self, timeout: float) -> None:
        """Wait for the program's end, and let its output gather meanwhile."""
        if self.status is None:
            select.select([self._messages], [], [], timeout)

    def type(self, keys: bytes) -> None:
        """Send keystrokes. A line ends with a keyboard's Enter, which is CR."""
        self._follows_eof = _IS_MACOS and keys.endswith(END_OF_FILE) and self.is_canonical
        if not self._input.is_keys and keys.endswith(b"\n"):
            keys = keys[:-1] + self._enter
        while keys:
            keys = keys[self._child.send(keys) :]

    def stop(self, number: int, seconds: float) -> None:
        """Send a signal to the program's process group, and wait for the program to exit."""
        deadline = time.monotonic() + seconds
        with suppress(OSError):
            os.killpg(self.pid, number)
        while self.status is None and not self.has_ended and time.monotonic() < deadline:
            self.read(0.01)

    def echo_of(self, keys: bytes) -> bytes | None:
        """Return what the terminal would show for `keys`, or `None` while its echo is off."""
        input_modes, _, _, local, *_ = self._modes()
        if not local & termios.ECHO:
            return None
        if local & termios.ICANON:
            keys = keys.replace(END_OF_FILE, b"")
        if self._input.is_keys and input_modes & termios.ICRNL:
            keys = keys.replace(b"\r", b"\n")
        if local & termios.ECHOCTL:
            return re.sub(rb"[\x00-\x08\x0b-\x1f]", lambda key: b"^%c" % (key[0][0] + 64), keys)
        return keys

    def is_interrupt(self, keys: bytes) -> bool:
        """Say whether `keys` sends a signal, for which the program need not be reading."""
        *_, local, _, _, special = self._modes()
        return bool(local & termios.ISIG) and any(keys == special[key] for key in _INTERRUPT_KEYS)

    @property
    def is_canonical(self) -> bool:
        """Whether the terminal hands over whole lines, and not single keys."""
        return bool(self._modes()[3] & termios.ICANON)

    def faults(self) -> tuple[str, ...]:
        """Say which modes are left in a state that would break the user's shell."""
        local = self._modes()[3]
        modes = {"with echo off": termios.ECHO, "in raw mode": termios.ICANON}
        return tuple(words for words, flag in modes.items() if not local & flag)

    def has_unread_input(self) -> bool:
        """`select` waits for typed bytes that are still on their way; `FIONREAD` misses them."""
        return bool(select.select([self._slave], [], [], 0)[0])

    def take_unread_input(self) -> bytes:
        with suppress(OSError):
            if self.has_unread_input():
                return os.read(self._slave, 65536) or END_OF_FILE
        return b""

    def _modes(self) -> list[Any]:
        try:
            return termios.tcgetattr(self._slave)
        except termios.error:  # The terminal has been revoked.
            return termios.tcgetattr(self._child.child_fd)

    def _hear_leader(self) -> None:
        message = os.read(self._messages, 65536).decode()  # All that a pipe holds, so whole lines.
        self.heard.update(line.partition(" ")[::2] for line in message.splitlines())
        self.has_ended = not message


def _spawn(workspace: Workspace, intercept: Interceptor, messages: Path) -> "pexpect.spawn[bytes]":
    given, executable = workspace.job.input, workspace.executable()
    if _IS_MACOS and any(len(keys) > _LONGEST_MACOS_LINE for keys in given.keystrokes):
        raise StartError(f"macOS takes at most {_LONGEST_MACOS_LINE - 1} bytes in a typed line")

    def become_leader() -> NoReturn:
        """pexpect's own exec would also put a path in `argv[0]`."""
        _set_modes(given)
        workspace.confine()
        lead(start, intercept, messages)

    try:
        start = foreground_job(executable, workspace.command, workspace.env)
        child: pexpect.spawn[bytes] = pexpect.spawn(
            executable,
            [executable],  # Given no arguments, pexpect would split the path into words.
            cwd=str(workspace.folder),
            dimensions=given.size or _SIZE,
            preexec_fn=become_leader,
        )
    except (OSError, ValueError, pexpect.ExceptionPexpect) as error:
        raise StartError.of(workspace.command[0], error) from None
    child.delaybeforesend = None
    child.ptyproc.delayafterclose = 0  # type: ignore[attr-defined]
    return child


def _has_literal_cr(given: Input) -> bool:
    """A CR within a line must reach the program, so then the terminal cannot take it for Enter."""
    return not given.is_keys and any(b"\r" in keys for keys in given.keystrokes)


def _set_modes(given: Input) -> None:
    input_modes, _, control, local, *speeds, special = termios.tcgetattr(0)
    input_modes &= ~(termios.ICRNL | termios.INLCR | termios.IGNCR | termios.ISTRIP)
    input_modes &= ~(termios.IXON | termios.IXOFF | termios.IMAXBEL | termios.PARMRK)
    input_modes |= 0 if _has_literal_cr(given) else termios.ICRNL
    local |= termios.ICANON | termios.ECHO | termios.ISIG | termios.IEXTEN | termios.ECHOCTL
    special[termios.VEOF] = END_OF_FILE
    if given.is_keys:
        input_modes |= _IUTF8
    else:  # No byte of a line is special.
        local &= ~(termios.ISIG | termios.IEXTEN | termios.ECHOCTL)
        special[termios.VERASE] = special[termios.VKILL] = os.fpathconf(0, "PC_VDISABLE") & 0xFF
    modes = [input_modes, termios.OPOST | termios.ONLCR, control, local, *speeds, special]
    termios.tcsetattr(0, termios.TCSANOW, modes)
