"""Whether a program is waiting for a line, as far as the system can tell."""

import os
import re
from contextlib import suppress
from enum import Enum, auto

from harness.terminal import syscalls
from harness.terminal.family import Family, can_see_processes, read_proc, threads

_STATUS = re.compile(rb"\n(?:State|(?:non)?voluntary_ctxt_switches):\s*(\w+)")
_PAGE = 4096


class Attention(Enum):
    ELSEWHERE = auto()
    """Nothing is reading the terminal."""
    WAITING = auto()
    """Something is, and nothing else can happen until it gets its line."""
    DOZING = auto()
    """Something is, and all are asleep, but on a timer: Java and Node are usually like this."""
    DIVIDED = auto()
    """Something is, while something else still runs."""
    UNKNOWN = auto()


def is_observable() -> bool:
    return syscalls.KNOWN_ARCHITECTURE and can_see_processes()


class Observer:
    """Watches the family of `leader`, which has `device` as its terminal."""

    def __init__(self, family: Family, leader: int, device: int) -> None:
        self._family = family
        self._device = device
        self._thread = f"/proc/{leader}/task/{leader}"
        self._ours = f"/proc/self/task/{os.getpid()}/children"
        self._open: dict[str, int] = {}
        self._ours_at_first: bytes | None = None
        with suppress(OSError):
            ours = self._reread(self._ours)
            if len(ours) < _PAGE // 2 and family.members() == [leader]:
                self._ours_at_first = ours

    def close(self) -> None:
        while self._open:
            os.close(self._open.popitem()[1])

    def attention(self) -> Attention:
        """Only meaningful once the last line has been read: until then that read looks blocked.

        Threads are read one at a time, and one can wake another in between. So their context
        switches are counted before and after: if none has changed, all was true at one moment.
        """
        before = self._states()
        waits, is_hidden = [], False
        for thread, (state, *_) in before.items():
            try:
                if state == b"S":
                    read = self._reread if thread == self._thread else read_proc
                    waits.append(syscalls.wait_of(thread, self._device, read))
            except PermissionError:
                is_hidden = True
            except OSError:
                return Attention.ELSEWHERE
        is_read = any(wait.on_terminal for wait in waits)
        if not (is_read or is_hidden):
            return Attention.ELSEWHERE

        if any(state != b"S" for state, *_ in before.values()) or self._states() != before:
            return Attention.DIVIDED if is_read else Attention.ELSEWHERE
        if not is_read:
            return Attention.UNKNOWN
        has_timer = is_hidden or any(wait.has_timeout for wait in waits)
        return Attention.DOZING if has_timer else Attention.WAITING

    def _states(self) -> dict[str, list[bytes]]:
        """For each live thread, its state and its counts of context switches."""
        if status := self._status_if_alone():
            states = {self._thread: _STATUS.findall(status)}
        else:
            members = self._family.members()
            states = {thread: _state(thread) for pid in members for thread in threads(pid)}
        return {thread: state for thread, state in states.items() if state[0] != b"Z"}

    def _status_if_alone(self) -> bytes | None:
        """Most programs are one thread, which files that stay open show at a tenth of the cost."""
        try:
            status = self._reread(f"{self._thread}/status")
            is_alone = (
                b"\nThreads:\t1\n" in status
                and b"\nnonvoluntary_ctxt_switches:" in status
                and not self._reread(f"{self._thread}/children")
                and self._reread(self._ours) == self._ours_at_first  # No orphan has been adopted.
            )
        except OSError:
            return None
        return status if is_alone else None

    def _reread(self, path: str) -> bytes:
        if path not in self._open:
            self._open[path] = os.open(path, os.O_RDONLY)
        return os.pread(self._open[path], _PAGE, 0)


def _state(thread: str) -> list[bytes]:
    with suppress(OSError):
        return _STATUS.findall(read_proc(f"{thread}/status")) or [b"gone"]
    return [b"gone"]
