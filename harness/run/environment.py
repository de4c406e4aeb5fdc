"""The environment of a run: the user's, without what would make bytes differ between machines."""

import os
from collections.abc import Mapping

_FIXED = {
    "TERM": "dumb",
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "INPUTRC": os.devnull,
    "PYTHON_COLORS": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONDONTWRITEBYTECODE": "1",  # Nothing is written into the suite.
}
_DROPPED = ("PYTHON", "LC_", "CLICOLOR")
_DROPPED_NAMES = {"COLUMNS", "LINES", "LANGUAGE", "COLORTERM", "FORCE_COLOR", "NO_COLOR", "OLDPWD"}
_NEEDED_TO_START = {"PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE"}


def run_environment(folder: str, own: Mapping[str, str]) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _NEEDED_TO_START or not (name in _DROPPED_NAMES or name.startswith(_DROPPED))
    }
    return {**inherited, **_FIXED, "PWD": folder, **own}
