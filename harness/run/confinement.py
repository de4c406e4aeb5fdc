"""Limiting where this process, and all that it starts, can write. It is for accidents, on Linux.

The four system calls of Landlock are made directly, as they must work between a fork and an exec.
"""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import TypeAlias

from harness.run.processes import forgo_privileges, libc, syscall

Places: TypeAlias = Mapping[str, bool]
"""Whether each of some resolved folders is writable. The nearest decides; without one, all is."""

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _CHANGE_ENTRIES, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_DEVICES = [f"/dev/{name}" for name in ("null", "zero", "full", "tty", "ptmx", "pts", "shm")]
_CLONE_NEWNS = 0x20000
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 32, 4096, 16384, 1 << 19


@cache
def landlock_version() -> int:
    """Return 0 if the kernel has no Landlock."""
    with suppress(OSError):
        return syscall(_CREATE_RULESET, 0, 0, 1) if sys.platform == "linux" else 0
    return 0


def limit_writing(places: Places) -> None:
    """A mount makes a folder read-only, but only root may make one.

    Landlock can only allow whatever lies beside the way to a folder, so under it nothing new can
    be made directly above one either.
    """
    if places and sys.platform == "linux" and ("/" in places or not _mounted(places)):
        closed = [folder for folder, is_open in places.items() if not is_open]
        starts = {"/", *places}.difference(closed)
        _write_only_in(path for start in starts for path in _beside(start, closed))


def is_inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _write_only_in(places: Iterable[str]) -> None:
    if not (version := landlock_version()):
        return
    of_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    rights = of_files | _CHANGE_ENTRIES | (_REFER if version >= 2 else 0)
    handled = ctypes.c_uint64(rights)
    ruleset = syscall(_CREATE_RULESET, ctypes.addressof(handled), ctypes.sizeof(handled), 0)
    rule = ctypes.create_string_buffer(12)
    for place in (*places, *_DEVICES):
        with suppress(OSError):
            descriptor = os.open(place, os.O_PATH)
            is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
            struct.pack_into("=Qi", rule, 0, rights if is_folder else of_files, descriptor)
            with suppress(OSError):
                syscall(_ADD_RULE, ruleset, 1, ctypes.addressof(rule), 0)
            os.close(descriptor)
    forgo_privileges()
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _mounted(places: Places) -> bool:
    def mount(folder: str, flags: int) -> bool:
        name = os.fsencode(folder)
        return not libc().mount(name, name, None, ctypes.c_ulong(flags), None)

    if libc().unshare(_CLONE_NEWNS) or not mount("/", _RECURSIVE | _SLAVE):
        return False
    for folder in sorted(places):  # The outer ones first, or they would cover the others.
        mount(folder, _BIND | _RECURSIVE)
    closed = (folder for folder, is_open in places.items() if not is_open)
    return all(mount(folder, _REMOUNT | _BIND | _READ_ONLY) for folder in closed)


def _beside(path: str, closed: list[str]) -> Iterator[str]:
    """Yield the largest parts of `path` that hold none of the closed folders."""
    if not any(is_inside(folder, path) for folder in closed):
        yield path
    elif path not in closed:
        with suppress(OSError):
            for entry in os.scandir(path):
                yield from () if entry.is_symlink() else _beside(entry.path, closed)
