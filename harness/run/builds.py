"""An implementation's build step: run once, by whichever process first needs it."""

import fcntl
import hashlib
import os
import shlex
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.run.confinement import Places, limit_writing
from harness.run.environment import isolated_environment
from harness.run.model import Cancelled
from harness.run.processes import IsCancelled, adopting_orphans
from harness.run.workspace import StartError, writable_places
from harness.suite.model import Implementation

_SECONDS = 600
_OUTPUT_KEPT = 2**16
_LOOK = 0.05


def built(
    implementation: Implementation, builds: Path, is_cancelled: IsCancelled = lambda: False
) -> Implementation:
    """Return the implementation with `{build}` filled in. Raises `StartError` if that failed.

    `builds` is new for each command, so nothing stale is run. Its users share it through a lock.
    """
    if not implementation.build:
        return implementation
    identity = (implementation.name, implementation.program, implementation.build)
    place = builds / hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    folder, log, outcome = place / "build", place / "log", place / "outcome"

    def filled(word: str) -> str:
        return word.replace("{build}", str(folder))

    env = {name: filled(value) for name, value in implementation.env.items()}
    builds.mkdir(0o700, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    with (place / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not outcome.exists():
            for name in ("home", "tmp", "cache"):
                (place / name).mkdir(exist_ok=True)
            isolated = isolated_environment(implementation.isolation, place / "home", place)
            command = [*map(filled, implementation.build)]
            recorded = replace(
                implementation.isolation, is_confined=False
            )  # A build is not edited.
            places = writable_places(recorded, place, isolated | env)
            failure = _build(command, isolated | env, folder, log, places, is_cancelled)
            outcome.write_bytes(os.fsencode(failure))
    if failure := os.fsdecode(outcome.read_bytes()):
        with log.open("rb") as output:
            reason = f"its build {failure}: {shlex.join(implementation.build)}"
            raise StartError(reason, output.read(_OUTPUT_KEPT))
    return replace(implementation, command=tuple(map(filled, implementation.command)), env=env)


def _build(
    command: list[str],
    env: dict[str, str],
    folder: Path,
    log: Path,
    places: Places,
    is_cancelled: IsCancelled,
) -> str:
    """Say how the build failed, or return the empty string."""
    with log.open("wb") as output, adopting_orphans() as tree:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={"PWD": str(folder), **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=partial(limit_writing, places),
            )
        except OSError as error:
            return f"could not start ({error.strerror})"
        try:
            deadline = time.monotonic() + _SECONDS
            while time.monotonic() < deadline:
                if is_cancelled():
                    raise Cancelled
                with suppress(subprocess.TimeoutExpired):
                    status = process.wait(_LOOK)
                    return f"failed with status {status}" if status else ""
            return f"took over {_SECONDS} s"
        finally:
            tree.kill(process.pid)
            process.wait()
