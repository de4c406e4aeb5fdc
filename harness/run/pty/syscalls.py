"""What a sleeping Linux thread is waiting for, read from /proc."""

import ctypes
import os
import platform
import re
import select
import struct
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.run.processes import read_proc

_X86_64 = {
    **dict.fromkeys((0, 19, 275, 326, 327), "read"),  # with readv, splice and their like
    7: "poll",
    271: "ppoll",
    23: "select",
    270: "select",
    232: "epoll",
    281: "epoll",
    441: "epoll2",
    202: "futex",
    128: "sigtimedwait",
    **dict.fromkeys((35, 219, 230), "sleep"),
}
_GENERIC = {
    **dict.fromkeys((63, 65, 76, 285, 286), "read"),
    73: "ppoll",
    72: "select",
    22: "epoll",
    441: "epoll2",
    98: "futex",
    137: "sigtimedwait",
    **dict.fromkeys((101, 115, 128), "sleep"),
}
_CALLS = {"x86_64": _X86_64, "aarch64": _GENERIC, "riscv64": _GENERIC}.get(platform.machine(), {})
KNOWN_ARCHITECTURE = bool(_CALLS)

# Which argument of a call is its timeout: as milliseconds (-1 for none), or as a pointer.
_MILLISECONDS = {"poll": 2, "epoll": 3}
_POINTER = {"ppoll": 2, "select": 4, "epoll2": 3, "futex": 3, "sigtimedwait": 2}
_DEV_TTY = os.makedev(5, 0)


class Wait(NamedTuple):
    on_terminal: bool
    has_timeout: bool


def wait_of(thread: str, device: int, read: Callable[[str], bytes] = read_proc) -> Wait:
    """Raises `PermissionError` if we may not look, and another `OSError` if the thread is gone."""
    number, *words = read(f"{thread}/syscall").split()
    call = _CALLS.get(int(number)) if number.isdigit() else None
    if call is None:
        return Wait(on_terminal=False, has_timeout=False)
    arguments = [int(word, 16) for word in words[:5]]
    has_timeout = (
        call == "sleep"
        or (call in _MILLISECONDS and ctypes.c_int(arguments[_MILLISECONDS[call]]).value >= 0)
        or (call in _POINTER and arguments[_POINTER[call]] != 0)
    )
    watched = _descriptors(thread, call, arguments)
    return Wait(any(_is_terminal(thread, fd, device) for fd in watched), has_timeout)


def _descriptors(thread: str, call: str, arguments: list[int]) -> list[int]:
    """Those that the call waits to read from."""
    first, second = arguments[:2]
    match call:
        case "read":
            return [first]
        case "poll" | "ppoll" if second:
            entries = struct.iter_unpack("ihh", _memory(thread, first, 8 * second))
            return [fd for fd, events, _ in entries if events & select.POLLIN]
        case "select" if second:
            bits = int.from_bytes(_memory(thread, second, (first + 7) // 8), "little")
            return [fd for fd in range(first) if bits >> fd & 1]
        case "epoll" | "epoll2":
            listing = read_proc(f"{thread}/fdinfo/{first}")
            watches = re.findall(rb"tfd:\s*(\d+)\s+events:\s*(\w+)", listing)
            return [int(fd) for fd, events in watches if int(events, 16) & select.POLLIN]
    return []


def _memory(thread: str, address: int, size: int) -> bytes:
    with Path(thread, "mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address).ljust(size, b"\0")


def _is_terminal(thread: str, fd: int, device: int) -> bool:
    try:
        return os.stat(f"{thread}/fd/{fd}").st_rdev in (device, _DEV_TTY)  # noqa: PTH116 - hot
    except FileNotFoundError:
        return False
