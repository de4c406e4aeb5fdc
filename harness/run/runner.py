"""The one way to run an implementation on an input, after its build step."""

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
from harness.run.forkserver.client import ForkClient, ForkJob, can_fork
from harness.run.model import Cancelled, Ending, ForkOptions, Instrument, Job, Transcript, Watched
from harness.run.processes import IsCancelled, adopting_orphans
from harness.run.pty import driver
from harness.run.workspace import StartError, writable_places
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation
from harness.text import decoded

_MOST_SERVERS = 24
_BUILD_SECONDS = 600
_OUTPUT_KEPT = 2**16
_LOOK = 0.05


class Runner:
    """Not for use in threads. Unless a person is typing, get one from a `Pool`."""

    def __init__(self, builds: Path, is_cancelled: IsCancelled = lambda: False) -> None:
        self._builds = builds
        self._is_cancelled = is_cancelled
        self._clients: dict[object, ForkClient] = {}

    def run(self, job: Job) -> Transcript:
        """Run a fresh process on a terminal."""
        return self.watch(job).transcript

    def watch(
        self, job: Job, instrument: Instrument | None = None, fork: ForkOptions | None = None
    ) -> Watched:
        """Given `fork`, use the fork server if the job and the program allow it."""
        try:
            implementation = built(job.implementation, self._builds, self._is_cancelled)
            ready = replace(job, implementation=implementation)
            forked = fork and self._forked(ForkJob(ready, fork, instrument))
            watched = forked or driver.watch(ready, instrument, self._is_cancelled)
        except (StartError, OSError) as error:  # The latter if no terminal, or no disk, is left.
            reason, output = str(error), getattr(error, "build_output", b"")
            watched = Watched(Transcript(b"", Ending.NOT_RUN, reason=reason, build_output=output))
        named = replace(watched.transcript, implementation=job.implementation.name)
        return watched._replace(transcript=named)

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def _forked(self, task: ForkJob) -> Watched | None:
        if not can_fork(task.job):
            return None
        client = self._clients.pop(key := task.server_key, None) or ForkClient(self._is_cancelled)
        try:
            return client.run(task)
        finally:
            if client.is_open:
                self._clients[key] = client
            if len(self._clients) > _MOST_SERVERS:
                self._clients.pop(next(iter(self._clients))).close()


def started(transcript: Transcript) -> Transcript:
    """Return the transcript, or raise `SuiteError` if its implementation could not be run."""
    if transcript.ending is Ending.NOT_RUN:
        name = transcript.implementation
        output = decoded(transcript.build_output).splitlines()
        raise SuiteError(f"implementation '{name}' cannot start: {transcript.reason}", *output)
    return transcript


def built(
    implementation: Implementation, builds: Path, is_cancelled: IsCancelled = lambda: False
) -> Implementation:
    """Return the implementation with `{build}` filled in. Raises `StartError` if that failed.

    `builds` is new for each command, so nothing stale is run. The first to need a build runs it.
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
            deadline = time.monotonic() + _BUILD_SECONDS
            while time.monotonic() < deadline:
                if is_cancelled():
                    raise Cancelled
                with suppress(subprocess.TimeoutExpired):
                    status = process.wait(_LOOK)
                    return f"failed with status {status}" if status else ""
            return f"took over {_BUILD_SECONDS} s"
        finally:
            tree.kill(process.pid)
            process.wait()
