"""Every process that a run starts, however it tries to get away.

A process's number is given out again once it is reaped. So a signal goes by number only to a child
that we have not reaped, or to that child's group, and to any other process by a descriptor.
"""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

IsCancelled: TypeAlias = Callable[[], bool]
"""Says whether the harness no longer wants a run, whose processes are then killed."""

_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SYS_PIDFD_SEND_SIGNAL = 424
_KILL_SECONDS = 5
_PAUSE = 0.0002


@cache
def can_see_processes() -> bool:
    return sys.platform == "linux" and Path(f"/proc/self/task/{os.getpid()}/children").exists()


class ProcessTree:
    """The descendants of this process that were not there when the run began."""

    def __init__(self) -> None:
        self._earlier = set(children(os.getpid()))

    def members(self) -> list[int]:
        found = self._own_children()
        for pid in found:
            found += children(pid)
        return found

    def resident_bytes(self) -> int:
        pages = 0
        for pid in self.members():
            with suppress(OSError):
                pages += int(read_proc(f"/proc/{pid}/statm").split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")

    def reap(self, spared: int | None) -> None:
        """Collect the orphans that have ended, as init would."""
        for pid in self._own_children():
            if pid != spared:
                os.waitpid(pid, os.WNOHANG)

    def kill(self, leader: int | None = None, *groups: int) -> None:
        """Kill every process of the tree, and leave `leader` for its starter to reap.

        Without /proc only the leader's group, and the other `groups`, are in reach.
        """
        if leader and not can_see_processes():
            for group in (*groups, leader):
                with suppress(OSError):
                    os.killpg(group, signal.SIGKILL)
            return
        deadline = time.monotonic() + _KILL_SECONDS
        # Each generation becomes our children when the one before it dies.
        while time.monotonic() < deadline:
            was_over = leader is None or _has_ended(leader)
            own = self._own_children()
            for pid in own:
                kill_child(pid)
                if pid != leader:
                    with suppress(ChildProcessError):
                        os.waitpid(pid, os.WNOHANG)
            if not own or (was_over and own == [leader]):
                return
            time.sleep(_PAUSE)

    def _own_children(self) -> list[int]:
        return [pid for pid in children(os.getpid()) if pid not in self._earlier]


def kill_child(pid: int) -> None:
    """Kill a child that has not been reaped, and its group if it leads one."""
    if pid <= 0:  # To `kill`, these mean our own group, or everyone.
        raise ValueError(f"{pid} is no process")
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(pid, signal.SIGKILL)


@contextmanager
def adopting_orphans() -> Iterator[ProcessTree]:
    """Make a daemon that forks twice our child, not init's, so that it stays in the tree."""
    set_subreaper(1)
    try:
        yield ProcessTree()
    finally:
        set_subreaper(0)


def kill_marked(variable: str, value: str) -> None:
    """Kill the processes that have this in their environment: those of a worker that died."""
    mark, deadline = f"\0{variable}={value}\0".encode(), time.monotonic() + _KILL_SECONDS
    while time.monotonic() < deadline:
        if not sum(_kill_if_marked(folder, mark) for folder in Path("/proc").glob("[0-9]*")):
            return
        time.sleep(_PAUSE)


def threads(pid: int) -> list[str]:
    """The /proc folder of each thread; none once the process is gone."""
    try:
        with os.scandir(f"/proc/{pid}/task") as entries:
            return [entry.path for entry in entries]
    except OSError:
        return []


def read_proc(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - this is the driver's hot path
        return file.readall()


def syscall(*words: int) -> int:
    """Not every build of Python has the `pidfd` calls, and none has them all."""
    if (result := libc().syscall(*map(ctypes.c_long, words))) < 0:
        raise OSError(ctypes.get_errno(), "the system call failed")
    return int(result)


def children(pid: int) -> list[int]:
    found: list[int] = []
    for thread in threads(pid):
        with suppress(OSError):
            found += map(int, read_proc(f"{thread}/children").split())
    return found


def _has_ended(child: int) -> bool:
    """Say whether a child has ended, without reaping it."""
    try:
        return bool(os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT))
    except ChildProcessError:
        return True


def _kill_if_marked(folder: Path, mark: bytes) -> bool:
    """If the number changes hands after the folder is opened, the signal reaches nobody."""
    with suppress(OSError), ExitStack() as opened:
        opened.callback(os.close, process := os.open(folder, os.O_DIRECTORY))
        if mark in b"\0" + read_proc(f"{folder}/environ"):
            return not syscall(_SYS_PIDFD_SEND_SIGNAL, process, signal.SIGKILL, 0, 0)
    return False


def set_subreaper(value: int) -> None:
    if sys.platform == "linux":
        libc().prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(value), 0, 0, 0)


def forgo_privileges() -> None:
    """Linux restricts only a process that cannot gain rights by running a setuid program."""
    libc().prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


@cache
def libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
