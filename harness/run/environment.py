"""The environment of a run: the user's, without what would make bytes differ between machines."""

import os
import site
from collections.abc import Mapping
from pathlib import Path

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
# Where tools keep what they have installed or cached, unless a variable says otherwise.
_KEPT_OUTSIDE = {
    "XDG_CACHE_HOME": ".cache",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "GOPATH": "go",
    "npm_config_cache": ".npm",
}
_MOVED_INSIDE = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


def fresh_home(folder: Path) -> dict[str, str]:
    """Return the variables that make `folder` the home, while caches and packages stay put."""
    real = Path(os.path.expanduser("~"))  # noqa: PTH111 - unlike Path.home, it never raises
    outside = real if real.is_absolute() else folder.parent
    return {
        **{name: os.environ.get(name) or str(outside / at) for name, at in _KEPT_OUTSIDE.items()},
        **{name: str(folder / at) for name, at in _MOVED_INSIDE.items() if name in os.environ},
        "PYTHONUSERBASE": site.getuserbase(),
        "HOME": str(folder),
    }


def run_environment(folder: str, own: Mapping[str, str]) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _NEEDED_TO_START or not (name in _DROPPED_NAMES or name.startswith(_DROPPED))
    }
    return {**inherited, **_FIXED, "PWD": folder, **own}
