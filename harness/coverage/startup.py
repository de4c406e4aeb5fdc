"""What a measured port runs first. It is in the port's own Python, and imports nothing of ours."""

import atexit
import os
import signal
import sys
import warnings


def start(library: str, folders: "list[str]", data_file: str, stop_signal: int) -> None:
    """Measure the code in `folders`, the entry's first, with the coverage.py in `library`."""
    del os.environ["EML_HARNESS_HOOKS"]
    imported = set(sys.modules)
    sys.path.append(library)
    try:
        import coverage
    except Exception:  # Such as on a Python that is too old. The lack of data says so.
        return
    finally:
        sys.path.pop()
    warnings.simplefilter("ignore", coverage.exceptions.CoverageWarning)
    collector = coverage.Coverage(data_file, branch=True, config_file=False, source_dirs=folders)
    collector.set_option("run:patch", ["_exit"])  # From here on, `os._exit` saves the data too.
    collector.start()
    atexit.register(collector.save)
    signal.signal(stop_signal, lambda *_: os._exit(0))

    # A port may have a random.py of its own, which the module that coverage.py took must not hide.
    own = {name.partition(".")[0] for name in os.listdir(folders[0])}  # noqa: PTH208
    for name in set(sys.modules) - imported:
        if name.partition(".")[0] in own:
            del sys.modules[name]
