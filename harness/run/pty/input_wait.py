"""Whether a program is waiting for a line, as far as the system can tell."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import TypeAlias

from harness.run.processes import ProcessTree, can_see_processes, read_proc, threads
from harness.run.pty import syscalls

_STATUS = re.compile(rb"\n(?:State|(?:non)?voluntary_ctxt_switches):\s*(\w+)")
_LONE_STATUS = re.compile(
    rb"\nState:\t([^Z]).*\nThreads:\t1\n.*\nvoluntary_ctxt_switches:\t(\d+)\n"
    rb"nonvoluntary_ctxt_switches:\t(\d+)\n",
    re.DOTALL,
)
_PAGE = 4096

_States: TypeAlias = dict[str, Sequence[bytes]]


class InputWait(Enum):
    NOT_READING = auto()
    """Nothing is reading the terminal."""
    WAITING = auto()
    """Something is, and nothing else can happen until it gets its line."""
    TIMED = auto()
    """Something is, and all are asleep, but on a timer: Java and Node are usually like this."""
    BUSY = auto()
    """Something is, while something else still runs."""
    UNKNOWN = auto()


def is_observable() -> bool:
    return syscalls.KNOWN_ARCHITECTURE and can_see_processes()


class Monitor:
    """Watches the tree of `leader`, which has `device` as its terminal."""

    def __init__(self, tree: ProcessTree, leader: int, device: int) -> None:
        self._tree = tree
        self._leader = leader
        self._device = device
        self._thread = f"/proc/{leader}/task/{leader}"
        self._ours = f"/proc/self/task/{os.getpid()}/children"
        self._open: dict[str, int] = {}

    def close(self) -> None:
        while self._open:
            os.close(self._open.popitem()[1])

    def wait(self) -> InputWait:
        """Only meaningful once the last line has been read: until then that read looks blocked.

        Threads are read one at a time, and one can wake another in between. So their context
        switches are counted before and after: if none has changed, all was true at one moment.
        """
        # A lone thread that has not run since can have started nothing, so it is still alone.
        states = self._leaders_state
        if not (before := self._state_if_alone()):
            before = (states := self._states)()
        waits, is_hidden = [], False
        for thread, (state, *_) in before.items():
            try:
                if state == b"S":
                    read = self._reread if thread == self._thread else read_proc
                    waits.append(syscalls.wait_of(thread, self._device, read))
            except PermissionError:
                is_hidden = True
            except OSError:
                return InputWait.NOT_READING
        is_read = any(wait.on_terminal for wait in waits)
        if not (is_read or is_hidden):
            return InputWait.NOT_READING

        if any(state != b"S" for state, *_ in before.values()) or states() != before:
            return InputWait.BUSY if is_read else InputWait.NOT_READING
        if not is_read:
            return InputWait.UNKNOWN
        has_timer = is_hidden or any(wait.has_timeout for wait in waits)
        return InputWait.TIMED if has_timer else InputWait.WAITING

    def _states(self) -> _States:
        """For each live thread, its state and its counts of context switches."""
        members = self._tree.members()
        states = {thread: _state(thread) for pid in members for thread in threads(pid)}
        return {thread: state for thread, state in states.items() if state[0] != b"Z"}

    def _state_if_alone(self) -> _States:
        """Most programs are one thread, which files that stay open show at a tenth of the cost."""
        state = self._leaders_state()
        try:
            children = self._reread(f"{self._thread}/children") + self._reread(self._ours)
        except OSError:
            return {}
        return state if children.split() == [b"%d" % self._leader] else {}

    def _leaders_state(self) -> _States:
        """Empty unless it is alive, and has one thread."""
        try:
            status = _LONE_STATUS.search(self._reread(f"{self._thread}/status"))
        except OSError:
            return {}
        return {self._thread: status.groups()} if status else {}

    def _reread(self, path: str) -> bytes:
        if path not in self._open:
            self._open[path] = os.open(path, os.O_RDONLY)
        return os.pread(self._open[path], _PAGE, 0)


def _state(thread: str) -> list[bytes]:
    with suppress(OSError):
        return _STATUS.findall(read_proc(f"{thread}/status")) or [b"gone"]
    return [b"gone"]
