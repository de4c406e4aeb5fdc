"""Where the kernel cannot limit writing, Python's own audit events do, for this process alone."""

# ruff: noqa: PTH100, PTH118, PTH120

import errno
import os
import sys

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each event, the places among its arguments of the paths that it changes.
_CONTENTS = dict.fromkeys(("open", "os.truncate", "os.chmod", "os.utime", "sqlite3.connect"), (0,))
_ENTRIES = dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "shutil.rmtree"), (0,))
_CHANGED = {**_CONTENTS, **_ENTRIES, "os.rename": (0, 1), "os.link": (0, 1), "os.symlink": (1,)}


def start(places: "dict[str, bool]") -> None:
    def is_writable(path: str) -> bool:
        while path not in places and path != "/":
            path = os.path.dirname(path)
        return places.get(path, True)

    def refuse(event: str, arguments: "tuple[object, ...]") -> None:
        if event not in _CHANGED or (event == "open" and not arguments[2] & _WRITING):  # type: ignore[operator]
            return
        if event == "sqlite3.connect" and "/" not in places:  # A recorded run may only be reading.
            return
        for path in (arguments[index] for index in _CHANGED[event]):
            if not isinstance(path, (str, bytes, os.PathLike)):  # It is open already.
                continue
            folder, name = os.path.split(whole := os.path.abspath(os.fsdecode(path)))
            entry = os.path.join(os.path.realpath(folder), name)  # A link, and not its target.
            real = os.path.realpath(entry) if event in _CONTENTS else entry
            if not (whole.startswith("/dev/") or is_writable(real)):
                number = (
                    errno.EEXIST if event == "os.mkdir" and os.path.lexists(real) else errno.EACCES
                )
                raise OSError(number, os.strerror(number), path)

    if hasattr(sys, "addaudithook"):  # A port may run on any Python.
        sys.addaudithook(refuse)
