"""Whether a program is waiting for input, as far as the system can tell."""

import math
import os
import re
import signal
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from harness.run.processes import ProcessTree, can_see_processes, read_proc, threads
from harness.run.pty import syscalls
from harness.run.pty.syscalls import Source, ThreadWait

# The Java runtime's own threads wake on timers for ever, and print nothing.
_HOUSEKEEPING = re.compile(
    rb"VM |G1 |GC Thread|C[12] Compiler|Monitor Deflati|Sweeper thread|Service Thread"
    rb"|Common-Cleaner|ZDirector|ZStat|Shenandoah"
)
# Ruby wakes its threads with SIGVTALRM, and profilers use SIGPROF.
_OWN_TIMER = re.compile(rb"signal: (?!%d/|%d/)" % (signal.SIGVTALRM, signal.SIGPROF))
_PAGE = 4096

_States: TypeAlias = dict[str, Sequence[bytes]]
"""For each live thread: its name, state, caught signals, and two counts of context switches."""


class InputWait(Enum):
    NOT_READING = auto()
    WAITING = auto()
    """Something reads the terminal, and nothing else can happen until it gets its input."""
    UNSURE = auto()
    """Something reads it and all are asleep, but a timer or a socket may wake the program."""
    BUSY = auto()
    """Something reads it, while something else still runs."""
    UNKNOWN = auto()
    """The system does not show whether anything reads it."""


class Sight(NamedTuple):
    wait: InputWait
    timer: float = math.inf
    """At most how many seconds are left of the longest timer that is worth waiting for."""
    timed_threads: frozenset[str] = frozenset()
    """If the reader plainly blocks: the other threads, whose timers are the only doubt."""


def is_observable() -> bool:
    return can_see_processes() and bool(syscalls.known_calls())


class Monitor:
    """Watches the processes below a session's leader, which have `device` as their terminal."""

    def __init__(
        self, tree: ProcessTree, leader: int, program: int, device: int, timeout: float
    ) -> None:
        """A timer that is longer than `timeout` cannot go off during the run, and is ignored."""
        self._tree = tree
        self._leader = leader
        self._program = program
        self._device = device
        self._timeout = timeout
        self._thread = f"/proc/{program}/task/{program}"
        self._open: dict[str, int] = {}

    def close(self) -> None:
        while self._open:
            os.close(self._open.popitem()[1])

    def look(self, *, doubts_handlers: bool) -> Sight:
        """Call this only once the last input has been read: until then that read looks blocked.

        Threads are read one at a time, and one can wake another in between. So their context
        switches are counted before and after: if none has changed, all was true at one moment.
        /proc shows an alarm's handler but not its timer, so `doubts_handlers` takes one for both.
        """
        # A lone thread that has not run since can have started nothing, so it is still alone.
        states = self._own_state
        if not (before := self._state_if_alone()):
            before = (states := self._states)()
        waits: dict[str, ThreadWait] = {}
        for thread, (name, state, caught, *_) in before.items():
            if state.startswith(b"S") and (wait := self._wait_of(thread)):
                has_handler = int(caught or b"0", 16) << 1 & 1 << signal.SIGALRM
                if (doubts_handlers and has_handler) or self._has_timer(thread):
                    wait = wait._replace(sources=wait.sources | {Source.OUTSIDE})
                if _HOUSEKEEPING.match(name):
                    wait = wait._replace(timeout=math.inf)
                waits[thread] = wait
        sources = frozenset[Source]().union(*(wait.sources for wait in waits.values()))
        is_read = Source.TERMINAL in sources
        if len(waits) < len(before) or not before or states() != before:
            return Sight(InputWait.BUSY if is_read else InputWait.NOT_READING)

        timers = {each: w.timeout for each, w in waits.items() if w.timeout < self._timeout}
        timer = max((t for t in timers.values() if t < self._timeout / 3), default=math.inf)
        if not is_read:
            is_unknown = Source.UNKNOWN in sources
            return Sight(InputWait.UNKNOWN if is_unknown else InputWait.NOT_READING, timer)
        readers = [wait for wait in waits.values() if Source.TERMINAL in wait.sources]
        is_plain = len(sources) == 1 and all(reader.is_blocking_read for reader in readers)
        doubt = InputWait.UNSURE if timers or len(sources) > 1 else InputWait.WAITING
        return Sight(doubt, timer, frozenset(timers if is_plain else ()))

    def _has_timer(self, thread: str) -> bool:
        """Say whether it leads a process that has made a POSIX timer, which may be running."""
        _, _, pid, _, number = thread.split("/")
        read = self._reread if thread == self._thread else read_proc
        with suppress(OSError):
            return pid == number and bool(_OWN_TIMER.search(read(f"/proc/{pid}/timers")))
        return False

    def _wait_of(self, thread: str) -> ThreadWait | None:
        """A thread that has just ended looks unknown too, but then its state has changed."""
        read = self._reread if thread == self._thread else read_proc
        try:
            return syscalls.wait_of(thread, self._device, read)
        except (OSError, OverflowError):  # Hidden from us, or 32-bit and so another call.
            return ThreadWait(frozenset({Source.UNKNOWN}))

    def _states(self) -> _States:
        members = (pid for pid in self._tree.members() if pid != self._leader)
        states = {thread: _state(thread) for pid in members for thread in threads(pid)}
        return {thread: state for thread, state in states.items() if not state[1].startswith(b"Z")}

    def _state_if_alone(self) -> _States:
        """Most programs are one thread, which files that stay open show at a tenth of the cost."""
        state, leader = self._own_state(), f"/proc/{self._leader}/task/{self._leader}"
        with suppress(OSError):
            children = self._reread(f"{self._thread}/children") + self._reread(f"{leader}/children")
            return state if children.split() == [b"%d" % self._program] else {}
        return {}

    def _own_state(self) -> _States:
        """Return the program's state if it is alive and has one thread, and otherwise nothing."""
        with suppress(OSError):
            status = self._reread(f"{self._thread}/status")
            if b"\nThreads:\t1\n" in status and b"\nState:\tZ" not in status:
                return {self._thread: _fields(status)}
        return {}

    def _reread(self, path: str) -> bytes:
        if path not in self._open:
            self._open[path] = os.open(path, os.O_RDONLY)
        return os.pread(self._open[path], _PAGE, 0)


def _state(thread: str) -> Sequence[bytes]:
    with suppress(OSError):
        return _fields(read_proc(f"{thread}/status"))
    return b"", b"gone", b""


def _fields(status: bytes) -> Sequence[bytes]:
    name = status[len(b"Name:\t") : status.find(b"\n")]
    state = status.partition(b"\nState:\t")[2][:1]
    caught = status.partition(b"\nSigCgt:\t")[2].partition(b"\n")[0]
    return name, state, caught, *status.partition(b"\nvoluntary_ctxt_switches:")[2].split()[:3]
