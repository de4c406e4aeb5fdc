"""The `sitecustomize` module of an observed run, followed there by a call of `start`.

It leaves the path, the environment and `sys.modules` as they would have been without it.
"""

import os
import sys


def start(root: str, python_path: "str | None", log: str, options: "tuple[object, ...]") -> None:
    ours = sys.modules.pop("sitecustomize")
    sys.path.remove(os.environ.pop("PYTHONPATH").partition(os.pathsep)[0])
    if python_path is not None:
        os.environ["PYTHONPATH"] = python_path
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours

    imported = set(sys.modules)
    sys.path.insert(0, root)
    try:
        from harness.explain.observer.watcher import install

        install(log, *options)
    except Exception:
        pass  # Such as on a Python that is too old. An empty log says that nothing was seen.
    finally:
        sys.path.remove(root)
    # A port may have a token.py of its own. The engines share their modules with us.
    if "eml_interp" not in sys.modules:
        for name in set(sys.modules) - imported:
            del sys.modules[name]
