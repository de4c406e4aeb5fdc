"""The one way into a run's Python. It is first on PYTHONPATH, and so runs before the program.

The program keeps its own command, and so its arguments, its `__main__` and its tracebacks. This
file may meet any Python, and imports nothing that Python has not loaded already.
"""

# ruff: noqa: PTH118, PTH120

import os
import sys

HERE = os.path.dirname(__file__)


def start_shims(shims):
    # type: (list[tuple[str, tuple[object, ...]]]) -> list[object]
    """Return what each `start` does: `None`, or a function to call before another run."""
    outcomes, loader = [], sys.modules["_frozen_importlib_external"].SourceFileLoader
    for name, arguments in shims:
        path = os.path.join(HERE, name + ".py")
        namespace = {"__name__": "eml_harness_" + name, "__file__": path}
        exec(loader(name, path).get_code(name), namespace)  # It has bytecode, once installed.
        outcomes.append(namespace["start"](*arguments))  # type: ignore[operator]
    return outcomes


if __name__ == "sitecustomize":
    ours = sys.modules.pop(__name__)
    sys.path[:] = [each for each in sys.path if each != HERE]
    try:
        import sitecustomize  # type: ignore[import-not-found]  # noqa: F401 - the user's own
    except ImportError:
        sys.modules[__name__] = ours
    if sys.version_info.major > 2:  # noqa: UP036 - a port may run on any Python
        start_shims(eval(os.environ.get("EML_HARNESS_HOOKS", "()")))
