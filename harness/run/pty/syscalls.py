"""What a sleeping Linux thread is waiting for, read from /proc."""

import ctypes
import math
import os
import re
import select
import socket
import stat
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.run.processes import read_proc

# Each kind of call, with its numbers on x86-64 and on the generic table of AArch64 and RISC-V.
_NUMBERS = {
    "read": ((0,), (63,)),
    "read-like": ((19, 45, 47, 275, 326, 327), (65, 207, 212, 76, 285, 286)),  # splice, recv, ...
    "sendfile": ((40,), (71,)),
    "poll": ((7,), ()),
    "ppoll": ((271,), (73,)),
    "select": ((23,), ()),
    "pselect": ((270,), (72,)),
    "epoll": ((232, 281), (22,)),
    "epoll2": ((441,), (441,)),
    "futex": ((202,), (98,)),
    "sigtimedwait": ((128,), (137,)),
    "nanosleep": ((35,), (101,)),
    "clock_nanosleep": ((230,), (115,)),
    "resumed": ((219,), (128,)),  # restart_syscall, of a call with a timeout
    "relative": ((34, 61, 130, 247), (95, 133, 260)),  # pause, wait4, sigsuspend, waitid
    "outside": (  # write, open, connect, accept, send, fcntl, flock, and those that we intercept
        (1, 2, 20, 42, 43, 44, 46, 72, 73, 257, 288, 16, 37, 38),
        (25, 32, 56, 64, 66, 202, 203, 206, 211, 242, 29, 103),
    ),
}

# Which argument of a call is its timeout: as milliseconds (-1 for none), or as a pointer.
_MILLISECONDS = {"poll": 2, "epoll": 3}
_POINTER = {"ppoll": 2, "select": 4, "pselect": 4, "epoll2": 3, "futex": 3, "sigtimedwait": 2}
_POINTER |= {"nanosleep": 0, "clock_nanosleep": 2}
_FUTEX_COMMAND, _FUTEX_REALTIME, _TIMER_ABSTIME = 0x7F, 0x100, 1
_READABLE = select.POLLIN | select.POLLRDNORM
DEV_TTY = os.makedev(5, 0)
_MOST_DESCRIPTORS = 2**16
_INSIDE = ("pipe:", "anon_inode:[eventfd]", "anon_inode:[signalfd]", "anon_inode:[pidfd]", "pidfd:")
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _IS_REQUEST, _SHOW_NAME_AND_PEER = 4, 20, 1, 5
_NAME, _PEER = 0, 2


class Source(Enum):
    """Something that can end a thread's wait."""

    TERMINAL = auto()
    OUTSIDE = auto()
    """A socket, a named pipe or the like, on which something outside the run may answer."""
    UNKNOWN = auto()
    """A call that is not in the table, which may be a way to read the terminal."""


class ThreadWait(NamedTuple):
    sources: frozenset[Source]
    """Without those that only another thread of the run could set off, such as its own pipes."""
    timeout: float = math.inf
    """At most how many seconds are left before it wakes by itself."""
    is_blocking_read: bool = False


@cache
def known_calls() -> dict[int, str]:
    """Return the kernel's calls by number, or none if it does not show them, as gVisor does not.

    Under emulation they are not those of `platform.machine()`. So we look at a read of our own.
    """
    with suppress(OSError, ValueError):
        read = int(read_proc("/proc/thread-self/syscall").partition(b" ")[0])
        table = _NUMBERS["read"].index((read,))
        return {number: call for call, row in _NUMBERS.items() for number in row[table]}
    return {}


def wait_of(
    thread: str, device: int, read: Callable[[str], bytes] = read_proc
) -> ThreadWait | None:
    """Return `None` if the thread is running. Raises `OSError` if it is gone or hidden from us."""
    number, *words = read(f"{thread}/syscall").split()
    if not number.isdigit():
        return None
    if (call := known_calls().get(int(number))) is None:
        return ThreadWait(frozenset({Source.UNKNOWN}))
    if call == "outside":
        return ThreadWait(frozenset({Source.OUTSIDE}))
    arguments = [int(word, 16) for word in words[:5]]
    found = [
        each
        for descriptor, is_reading in _descriptors(thread, call, arguments)
        for each in _sources(thread, descriptor, is_reading, device)
    ]
    sources = frozenset(each for each in found if isinstance(each, Source))
    timeout = min([_timeout(thread, call, arguments), *(t for t in found if isinstance(t, float))])
    is_blocking = Source.TERMINAL in sources and call in ("read", "read-like", "sendfile")
    return ThreadWait(sources, timeout, is_blocking)


def _timeout(thread: str, call: str, arguments: list[int]) -> float:
    if call in _MILLISECONDS:
        milliseconds = ctypes.c_int(arguments[_MILLISECONDS[call]]).value
        return milliseconds / 1000 if milliseconds >= 0 else math.inf
    if call not in _POINTER or not (address := arguments[_POINTER[call]]):
        return 0 if call == "resumed" else math.inf
    whole, fraction = struct.unpack("qq", _memory(thread, address, 16))
    seconds: float = whole + fraction / (1e6 if call == "select" else 1e9)
    if call == "futex" and arguments[1] & _FUTEX_COMMAND:  # All but the first wait until a time.
        seconds -= time.time() if arguments[1] & _FUTEX_REALTIME else time.monotonic()
    elif call == "clock_nanosleep" and arguments[1] & _TIMER_ABSTIME:
        seconds -= time.clock_gettime(arguments[0])
    return max(seconds, 0)


def _descriptors(thread: str, call: str, arguments: list[int]) -> list[tuple[int, bool]]:
    """Return those that the call waits on, each with whether that is to read it."""
    first, second, third = ctypes.c_int(arguments[0]).value, *arguments[1:3]
    match call:
        case "read" | "read-like":
            return [(first, True)]
        case "sendfile":
            return [(second, True)]
        case "poll" | "ppoll" if count := min(second, _MOST_DESCRIPTORS):
            entries = struct.iter_unpack("ihh", _memory(thread, arguments[0], 8 * count))
            return [(fd, bool(events & _READABLE)) for fd, events, _ in entries if fd >= 0]
        case "select" | "pselect" if 0 < first <= _MOST_DESCRIPTORS:
            size = (first + 7) // 8
            reads, writes = (
                int.from_bytes(_memory(thread, address, size), "little") if address else 0
                for address in (second, third)
            )
            return [
                (fd, bool(reads >> fd & 1)) for fd in range(first) if (reads | writes) >> fd & 1
            ]
        case "epoll" | "epoll2":
            return _watches(thread, first)
    return []


def _watches(thread: str, epoll: int) -> list[tuple[int, bool]]:
    watches = re.findall(rb"tfd:\s*(\d+)\s+events:\s*(\w+)", read_proc(f"{thread}/fdinfo/{epoll}"))
    return [(int(fd), bool(int(events, 16) & _READABLE)) for fd, events in watches]


def _sources(thread: str, fd: int, is_reading: bool, device: int) -> Iterator[Source | float]:
    """Yield what a descriptor stands for, and for a timer the seconds that it has left."""
    try:
        status = os.stat(link := f"{thread}/fd/{fd}")  # noqa: PTH116 - the driver's hot path
        if status.st_rdev in (device, DEV_TTY):
            if is_reading:
                yield Source.TERMINAL
            return
        target = os.readlink(link)  # noqa: PTH115
    except FileNotFoundError:  # It was closed, but epoll still lists it.
        return
    if target == "anon_inode:[eventpoll]":
        for watch in _watches(thread, fd):
            yield from _sources(thread, *watch, device)
    elif target == "anon_inode:[timerfd]":
        left = re.search(rb"it_value: \((\d+), (\d+)\)", read_proc(f"{thread}/fdinfo/{fd}"))
        if left and (seconds := int(left[1]) + int(left[2]) / 1e9):
            yield seconds
    elif target == "anon_inode:[io_uring]":
        yield Source.UNKNOWN
    elif not target.startswith(_INSIDE) and not (
        stat.S_ISSOCK(status.st_mode) and _is_socket_pair(status.st_ino)
    ):
        yield Source.OUTSIDE


def _is_socket_pair(inode: int) -> bool:
    """Event loops wake themselves, and talk to their children, through a pair with no names."""
    with suppress(OSError):
        own = _unix_socket(inode)
        peer = _unix_socket(int.from_bytes(own.get(_PEER, b""), sys.byteorder))
        return _PEER in peer and _NAME not in own | peer
    return False


def _unix_socket(inode: int) -> dict[int, bytes]:
    """Return its attributes, or none for another kind of socket. See sock_diag(7).

    A copy of its descriptor would tell as much, but Docker lets no process take one.
    """
    request = struct.pack("=B3xiIIq", socket.AF_UNIX, -1, inode, _SHOW_NAME_AND_PEER, -1)
    header = struct.pack("=IHH8x", 16 + len(request), _SOCK_DIAG_BY_FAMILY, _IS_REQUEST)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + request)
        answer = kernel.recv(1024)
    attributes, at = {}, 32
    while answer[4:6] == header[4:6] and at < len(answer):
        size, kind = struct.unpack_from("=HH", answer, at)
        attributes[kind] = answer[at + 4 : at + size]
        at += size + -size % 4
    return attributes


def _memory(thread: str, address: int, size: int) -> bytes:
    with Path(thread, "mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address).ljust(size, b"\0")
