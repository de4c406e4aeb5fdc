"""The one way into a run's Python. It is first on PYTHONPATH, and so runs before the program.

The program keeps its own command, and so its arguments, its `__main__` and its tracebacks. This
file may meet any Python 3, and imports nothing that Python has not loaded already.
"""

# ruff: noqa: PTH118, PTH120, PTH123

import os
import sys


def launch() -> None:
    """Run the user's own `sitecustomize`, and then `start` in each file that the harness names."""
    ours, here = sys.modules.pop(__name__), os.path.dirname(__file__)
    sys.path[:] = [each for each in sys.path if each != here]
    try:
        import sitecustomize  # type: ignore[import-not-found]  # noqa: F401
    except ImportError:
        sys.modules[__name__] = ours
    for file, arguments in eval(os.environ.get("EML_HARNESS_HOOKS", "()")):
        path = os.path.join(here, file)
        namespace = {"__name__": "eml_harness_hook", "__file__": path}
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec"), namespace)
        namespace["start"](*arguments)  # type: ignore[operator]


launch()
