"""The `sitecustomize` module of a measured Python port, followed there by a call of `start`.

It runs in the port's own Python, so it imports nothing of the harness. The port is started by its
usual command, and so keeps its arguments, its `__main__` and its tracebacks.
"""

import atexit
import os
import signal
import sys


def start(
    library: str, python_path: "str | None", folders: "list[str]", data_file: str, stop_signal: int
) -> None:
    """Measure the code in `folders`, the entry's first, with the coverage.py in `library`."""
    ours = sys.modules.pop("sitecustomize")
    sys.path.remove(os.environ.pop("PYTHONPATH").partition(os.pathsep)[0])
    if python_path is not None:
        os.environ["PYTHONPATH"] = python_path
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours

    imported = set(sys.modules)
    sys.path.append(library)
    try:
        import coverage
    except Exception:  # Such as on a Python that is too old. The lack of data says so.
        return
    finally:
        sys.path.pop()
    collector = coverage.Coverage(data_file, branch=True, config_file=False, source_dirs=folders)
    collector.set_option("run:patch", ["_exit"])
    collector.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer", "no-sysmon"])
    collector.start()
    atexit.register(collector.save)
    signal.signal(stop_signal, lambda *_: os._exit(0))

    # A port may have a random.py of its own, which the module that coverage.py took must not hide.
    own = {name.partition(".")[0] for name in os.listdir(folders[0])}  # noqa: PTH208
    for name in set(sys.modules) - imported:
        if name.partition(".")[0] in own:
            del sys.modules[name]
