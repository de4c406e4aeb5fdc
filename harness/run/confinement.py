"""Limiting where this process, and all that it starts, can write. It is for accidents, on Linux.

The four system calls of Landlock are made directly, as they must work between a fork and an exec.
"""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from harness.run.processes import libc, syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _PR_SET_NO_NEW_PRIVS = 444, 445, 446, 38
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


def write_only_in(places: Iterable[str | Path]) -> None:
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
    libc().prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def write_only_outside(folders: Sequence[str], exceptions: Sequence[str]) -> None:
    """Make the folders read-only, but for the exceptions in them. All the paths are resolved.

    A mount does just that, but only root may make one. Landlock can only allow whatever lies
    beside the way to a folder, so under it nothing new can be made directly above one either.
    """
    if sys.platform == "linux" and not _mounted_read_only(folders, exceptions):
        write_only_in([*_beside(folders), *exceptions])


def within(folders: Iterable[str], paths: Iterable[str]) -> list[str]:
    starts = tuple(folder.rstrip("/") + "/" for folder in folders)
    return [path for path in paths if f"{path}/".startswith(starts)]


def _mounted_read_only(folders: Sequence[str], exceptions: Sequence[str]) -> bool:
    def mount(folder: str, flags: int) -> bool:
        name = os.fsencode(folder)
        return not libc().mount(name, name, None, ctypes.c_ulong(flags), None)

    if libc().unshare(_CLONE_NEWNS) or not mount("/", _RECURSIVE | _SLAVE):
        return False
    for folder in (*exceptions, *folders):
        mount(folder, _BIND | _RECURSIVE)
    return all(mount(folder, _REMOUNT | _BIND | _READ_ONLY) for folder in folders)


def _beside(folders: Sequence[str]) -> Iterator[str]:
    above = {str(up) for each in folders for up in Path(each).parents}
    for up in above.difference(within(folders, above)):
        with suppress(OSError):
            for entry in os.scandir(up):
                if not (entry.is_symlink() or entry.path in above or entry.path in folders):
                    yield entry.path
