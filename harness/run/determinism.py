"""Giving a run its seed and its clock, and learning what it made of them.

The processes of a run share one file of `_Cells`. In each runtime, a shim draws and tells the time
by it. To cover another runtime, write its shim, and add to `_LOADERS` what makes it load that.
"""

import os
import re
import struct
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from harness.run.environment import SHIMS, tool_folders
from harness.run.model import Transcript, Usage
from harness.suite.model import Input

DEFAULT_SEED = 1
DEFAULT_CLOCK = datetime(2025, 2, 3, 16, 5, 6, tzinfo=UTC)
"""No two of its fields are alike, so a port that mixes them up shows it."""
LIBFAKETIME_ADVICE = (
    "A compiled program gets a case's clock only from libfaketime, which is not installed: "
    "on Linux, run `apt install libfaketime` or the like."
)

_EPOCH = datetime.fromtimestamp(0, UTC)
_LOADERS = {
    "NODE_OPTIONS": (f'--require "{SHIMS / "node" / "seed_and_clock.cjs"}"', " "),
    "PERL5LIB": (str(SHIMS / "perl"), os.pathsep),
    "PERL5OPT": ("-MSeedAndClock", " "),
    "RUBYLIB": (str(SHIMS / "ruby"), os.pathsep),
    "RUBYOPT": ("-rseed_and_clock", " "),
}
"""What to put first in each variable, and what parts that from the user's own value."""
_COVERED_COMMAND = re.compile(r"(python|node|perl|ruby)[\d.]*|java")
_faketime_files = partial(Path("/dev/shm").glob, "*faketime_s[he]m_*")
_LAYOUT = struct.Struct("<6q")
_NO_CLOCK, _SKIPS_SLEEPS, _KEEPS_SLEEPS = range(3)


class _Cells(NamedTuple):
    seed: int
    """-1 for none."""
    drawn: int
    mode: int
    now: int
    """Microseconds since 1970."""
    is_clock_used: int = 0
    owner: int = 0
    """The first process that loaded a shim and still lives. No other skips its sleeps."""


class SeedAndClock:
    def __init__(self, given: Input, file: Path) -> None:
        self._given = given
        self._file = file
        self._earlier = set(_faketime_files()) if given.clock else None
        self._drawn_at: list[int] = []
        file.touch()
        self.restart(given)

    def restart(self, given: Input) -> None:
        # A key may be meant to arrive during a sleep, as in a game loop or for Ctrl-C.
        mode = _NO_CLOCK if not given.clock else _KEEPS_SLEEPS if given.is_keys else _SKIPS_SLEEPS
        now = ((given.clock or _EPOCH) - _EPOCH) // timedelta(microseconds=1)
        self.write(_Cells(-1 if given.seed is None else given.seed, 0, mode, now))

    def read(self) -> _Cells:
        with suppress(OSError, struct.error):
            return _Cells(*_LAYOUT.unpack(self._file.read_bytes()))
        return _Cells(-1, 0, _NO_CLOCK, 0)

    def write(self, cells: _Cells) -> None:
        with self._file.open("r+b") as stream:  # Never shorter, as a process may have mapped it.
            stream.write(_LAYOUT.pack(*cells))

    def note_keystroke(self) -> None:
        self._drawn_at.append(self.read().drawn)

    def usage(self) -> Usage:
        cells, drawn_at = self.read(), tuple(self._drawn_at)
        seed = None if self._given.seed is None else cells.seed  # A restart may have changed it.
        is_clock_used, is_covered = bool(cells.is_clock_used), bool(cells.owner)
        return Usage(seed, self._given.clock, cells.drawn, drawn_at, is_clock_used, is_covered)

    def variables(self, env: Mapping[str, str], command: str) -> dict[str, str]:
        """Return what to add to the run's variables. Python and Java have their own launchers."""
        added = {"EML_HARNESS_STATE": str(self._file)}
        for name, (ours, separator) in _LOADERS.items():
            added[name] = separator.join(filter(None, (ours, env.get(name))))
        if self._given.clock and (library := libfaketime()):
            preload = ":".join(filter(None, (env.get("LD_PRELOAD"), library)))
            # It would only disturb a covered runtime, whose shim hands it on to any children.
            is_covered = _COVERED_COMMAND.fullmatch(Path(command).name)
            added |= {
                "EML_HARNESS_PRELOAD" if is_covered else "LD_PRELOAD": preload,
                "FAKETIME": f"@{int(self._given.clock.timestamp())}",
                "FAKETIME_FMT": "%s",
                "FAKETIME_DONT_RESET": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "NO_FAKE_STAT": "1",
                "ASAN_OPTIONS": f"verify_asan_link_order=0:{env.get('ASAN_OPTIONS', '')}",
            }
        return added

    def close(self) -> None:
        """Remove what libfaketime leaves of a killed process. It fails if the id comes again."""
        for file in set(_faketime_files()) - self._earlier if self._earlier is not None else ():
            if not Path("/proc", file.name.rpartition("_")[2]).exists():
                with suppress(OSError):
                    file.unlink()


def with_defaults(given: Input) -> Input:
    """Add a seed and a clock where there is none, to learn whether the program needs them."""
    seed = DEFAULT_SEED if given.seed is None else given.seed
    return replace(given, seed=seed, clock=given.clock or DEFAULT_CLOCK)


def without_unused(tried: Input, stated: Input, run: Transcript) -> Input:
    """Of what `tried` adds to `stated`, keep what the run was seen to use."""
    return replace(
        tried,
        seed=tried.seed if run.usage and run.usage.drawn else stated.seed,
        clock=tried.clock if run.usage and run.usage.is_clock_used else stated.clock,
    )


@cache
def libfaketime() -> str | None:
    """Return the library that gives a compiled program its clock, if that is installed."""
    prefixes = filter(None, (os.environ.get("CONDA_PREFIX"), "/usr/local", "/usr"))
    places = ("lib*/faketime", "lib*/libfaketime", f"lib/{os.uname().machine}-*/faketime")
    found = (
        file
        for prefix in prefixes
        for place in places
        for file in Path(prefix).glob(f"{place}/libfaketimeMT.so.1")
    )
    return next(map(str, found), None)


@cache
def build_java_agent(java: str) -> None:
    """A run would do this itself, but against its timeout, and might not be allowed to keep it."""
    if folder := tool_folders().get("EML_CACHE_DIR"):
        command = ["sh", str(SHIMS / "java" / "build-agent"), java, folder]
        subprocess.run(command, env={"PATH": os.defpath}, capture_output=True)
