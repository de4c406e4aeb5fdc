"""Starts the instrument that the harness has left in the run's private folder."""

# ruff: noqa: PTH118, PTH120, PTH123, PTH208

import marshal
import os
import sys

_HIGH_DESCRIPTOR = 200  # The program's own files get the numbers that they would have had.


def start(root: str, private: str, entry: str, args: "tuple[str, ...]") -> None:
    """Only the first Python of a run is watched. If it is too old, the log stays empty."""
    try:
        opened = os.open(os.path.join(private, "log"), os.O_WRONLY | os.O_CREAT | os.O_EXCL)
    except OSError:
        return
    descriptor, pid, write = os.dup2(opened, _HIGH_DESCRIPTOR, False), os.getpid(), os.write
    os.close(opened)

    def log(record: object) -> None:
        if os.getpid() == pid:  # A forked child has a copy of our counts, and its own output.
            write(descriptor, marshal.dumps(record))  # type: ignore[arg-type]

    if len(eval(os.environ.get("EML_HARNESS_HOOKS", "()"))) == 1:  # No other Python needs a shim.
        del os.environ["EML_HARNESS_HOOKS"]
        paths = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
        if own_paths := [each for each in paths if each != os.path.dirname(__file__)]:
            os.environ["PYTHONPATH"] = os.pathsep.join(own_paths)

    imported, place = set(sys.modules), len(sys.path)
    sys.path.append(root)
    try:
        import pickle

        with open(os.path.join(private, "instrument"), "rb") as stream:
            pickle.load(stream).start(log, entry, args)
    except (ImportError, SyntaxError):
        pass
    finally:
        del sys.path[place]  # The program may have the same folder earlier.
    # A port may have a random.py of its own, which the module that we took must not hide.
    folder = os.path.dirname(entry or os.path.abspath(sys.argv[0]))  # noqa: PTH100
    own = {name[:-3] if name.endswith(".py") else name for name in os.listdir(folder)}
    for name in set(sys.modules) - imported:
        if name.partition(".")[0] in own - {"harness", "eml_interp"}:
            del sys.modules[name]
