"""The environment of a run: a short list of the user's variables, and fixed values for the rest."""

import os
import re
import site
import sys
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import translate
from functools import cache
from pathlib import Path

import eml_interp
from harness.suite.model import Isolation


def _locale() -> dict[str, str]:
    """macOS before 15 has no C.UTF-8, so there it is put together from its two halves."""
    if sys.platform == "darwin" and not Path("/usr/share/locale/C.UTF-8").is_dir():
        return {"LANG": "C", "LC_CTYPE": "en_US.UTF-8", "LC_ALL": ""}
    return {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}


FIXED = {
    "TERM": "dumb",
    **_locale(),
    "TZ": "UTC",
    "INPUTRC": os.devnull,
    "PYTHON_COLORS": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
SHIMS = Path(__file__).with_name("shims")
WORKER_MARK = "EML_HARNESS_WORKER"

_NEEDED_TO_START = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "NIX_LD*", "SDKROOT", WORKER_MARK),
    *("PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION"),
    *("CC", "CXX", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH", "RUSTUP_TOOLCHAIN"),
    *("JAVA_HOME", "CLASSPATH", "DOTNET_ROOT", "GOROOT", "GOMODCACHE", "GOTOOLCHAIN"),
    *("NODE_PATH", "PERL5LIB", "RUBYLIB", "GEM_HOME", "GEM_PATH", "RBENV_VERSION"),
)
_OF_THE_HOME = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "USER", "LOGNAME")
# Where tools keep what they have installed or cached, unless their own variable says otherwise.
_TOOLS_IN_HOME = {
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
    "NUGET_PACKAGES": ".nuget/packages",
    "npm_config_cache": ".npm",
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "ASDF_DATA_DIR": ".asdf",
}
_TOOLS_IN_CACHE = {
    "GOCACHE": "go-build",
    "CCACHE_DIR": "ccache",
    "DENO_DIR": "deno",
    "UV_CACHE_DIR": "uv",
    "ZIG_GLOBAL_CACHE_DIR": "zig",
}


def worker_environment() -> dict[str, str]:
    """A worker's forks run programs, and a hash seed or a locale is fixed when Python starts."""
    needed = ("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
    kept = (name for name in os.environ if name in needed or not name.startswith("PYTHON"))
    return {**{name: os.environ[name] for name in kept}, **FIXED}


def isolated_environment(isolation: Isolation, home: Path, private: Path) -> dict[str, str]:
    """Return the variables of a run or a build, whose `tmp` and `cache` are in `private`."""
    patterns = (*isolation.pass_env, *(() if isolation.has_fresh_home else _OF_THE_HOME))
    return {
        **_passed(patterns),
        **tool_folders(),
        **FIXED,
        **({"HOME": str(home)} if isolation.has_fresh_home else {}),
        "TMPDIR": f"{private}/tmp",
        "XDG_CACHE_HOME": f"{private}/cache",
        "TEST_TELEMETRY_DIR": os.devnull,  # Or the go command writes counters into the home.
    }


@cache
def tool_folders() -> Mapping[str, str]:
    """Return the variables by which our cache, and those of compilers, are still found."""
    found = {"PYTHONUSERBASE": site.getuserbase()}
    with suppress(FileNotFoundError):
        found["EML_CACHE_DIR"] = eml_interp.cache_folder()
    if (home := Path(os.path.expanduser("~"))).is_absolute():  # noqa: PTH111 - never raises
        caches = Path(os.environ.get("XDG_CACHE_HOME", ""))
        caches = caches if caches.is_absolute() else home / ".cache"
        ours = Path(found.get("EML_CACHE_DIR", caches), "tools")
        for folder, tools in ((home, _TOOLS_IN_HOME), (caches, _TOOLS_IN_CACHE)):
            for name, at in tools.items():  # No run could make a folder in the home.
                usual = folder / at if os.path.lexists(folder / at) else ours / at
                found[name] = os.environ.get(name) or str(usual)
    return found


def caches_of(env: Mapping[str, str]) -> tuple[str, ...]:
    """Return the folders that a run's tools must be able to write to. Go's holds sources too."""
    names = ("EML_CACHE_DIR", "GOMODCACHE", *_TOOLS_IN_HOME, *_TOOLS_IN_CACHE)
    caches = {name: env[name].partition(os.pathsep)[0] for name in names if env.get(name)}
    return tuple(f"{path}/pkg" if name == "GOPATH" else path for name, path in caches.items())


@cache
def _passed(patterns: tuple[str, ...]) -> Mapping[str, str]:
    wanted = re.compile("|".join(map(translate, (*_NEEDED_TO_START, *patterns))))
    return {name: value for name, value in os.environ.items() if wanted.match(name)}
