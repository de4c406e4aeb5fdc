"""What an observed run does first. It leaves the path and `sys.modules` as it found them."""

import os
import sys


def start(root: str, log: str, options: "tuple[object, ...]") -> None:
    del os.environ["EML_HARNESS_HOOKS"]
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
