"""Every process that a run starts, however it tries to get away."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_KILL_SECONDS = 5


def can_see_processes() -> bool:
    return sys.platform == "linux" and Path(f"/proc/self/task/{os.getpid()}/children").exists()


class Family:
    """The descendants of this process that were not there when the run began."""

    def __init__(self) -> None:
        self._strangers = set(_children(os.getpid()))

    def members(self) -> list[int]:
        found = [pid for pid in _children(os.getpid()) if pid not in self._strangers]
        for pid in found:
            found += _children(pid)
        return found

    def kill(self, leader: int) -> None:
        """Leaves `leader` for pexpect to reap. Without /proc only its process group is in reach."""
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
        deadline = time.monotonic() + _KILL_SECONDS
        while (others := set(self.members()) - {leader}) and time.monotonic() < deadline:
            for pid in others:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, os.WNOHANG)
            time.sleep(0.001)


@contextmanager
def adopting_orphans() -> Iterator[Family]:
    """Meanwhile a daemon that forks twice becomes our child, not init's, and so stays in sight."""
    _set_subreaper(1)
    try:
        yield Family()
    finally:
        _set_subreaper(0)


def kill_marked(variable: str, value: str) -> None:
    """Ends the processes that have this in their environment: those of a driver that was killed."""
    mark, deadline = f"\0{variable}={value}\0".encode(), time.monotonic() + _KILL_SECONDS
    while (marked := _with_environment(mark)) and time.monotonic() < deadline:
        for pid in marked:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.001)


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


def _children(pid: int) -> list[int]:
    found: list[int] = []
    for thread in threads(pid):
        with suppress(OSError):
            found += map(int, read_proc(f"{thread}/children").split())
    return found


def _with_environment(mark: bytes) -> list[int]:
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in b"\0" + read_proc(f"{folder}/environ"):
                found.append(int(folder.name))
    return found


def _set_subreaper(value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(value), 0, 0, 0)
