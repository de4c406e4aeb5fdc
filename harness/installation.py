"""Where this copy of the project lives."""

import os
import site
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent


def shipped_suite() -> Path:
    """Inside the package in a wheel; beside it in a checkout."""
    packaged = _ROOT / "harness" / "shipped"
    return packaged if packaged.is_dir() else _ROOT


@cache
def import_environment() -> Mapping[str, str]:
    """What a child Python needs to import this same copy, even from an uninstalled checkout."""
    if any(Path(folder).resolve() == _ROOT for folder in site.getsitepackages()):
        return {}
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [_ROOT, *(Path(folder).absolute() for folder in inherited)]
    return {"PYTHONPATH": os.pathsep.join(map(str, folders))}
