"""The one way to run an implementation on an input."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness.run.builds import BuildError, built
from harness.run.forkserver.client import ForkClient, ServerKey, server_key
from harness.run.model import Ending, Job, Transcript
from harness.run.pty.driver import drive
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation
from harness.text import decoded

_MOST_SERVERS = 24


class Runner:
    """Not for use in threads. Unless a person is typing, get one from a `Pool`."""

    def __init__(self, builds: Path, is_cancelled: Callable[[], bool] = lambda: False) -> None:
        self._builds = builds
        self._is_cancelled = is_cancelled
        self._clients: dict[ServerKey, ForkClient] = {}

    def run(self, job: Job) -> Transcript:
        """Use the fork server if the job and the program allow it, and otherwise the terminal."""
        try:
            ready = replace(job, implementation=self.built(job.implementation))
            transcript = self._forked(ready) or drive(ready, self._is_cancelled)
        except BuildError as error:
            transcript = Transcript(
                b"", Ending.NOT_RUN, reason=str(error), build_output=error.output
            )
        except OSError as error:  # Such as no terminal, or no disk, left.
            transcript = Transcript(b"", Ending.NOT_RUN, reason=str(error))
        return replace(transcript, implementation=job.implementation.name)

    def built(self, implementation: Implementation) -> Implementation:
        """Run its build step, unless that has been done. Raises `BuildError`."""
        return built(implementation, self._builds, self._is_cancelled)

    def audit(
        self, job: Job, same: Callable[[Transcript, Transcript], bool]
    ) -> tuple[Transcript, bool]:
        """Run the job both ways. Return the terminal's run, and whether forks can be trusted."""
        first = self.run(job)
        if not first.is_forked:
            return first, True
        real = self.run(replace(job, fork=None))
        return replace(real, steps=first.steps), same(first, real)

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def _forked(self, job: Job) -> Transcript | None:
        if not (key := server_key(job)):
            return None
        client = self._clients.pop(key, None) or ForkClient(key, job, self._is_cancelled)
        began = time.monotonic()
        try:
            transcript = client.run(job)
        finally:
            if client.is_open:
                self._clients[key] = client
            if len(self._clients) > _MOST_SERVERS:
                self._clients.pop(next(iter(self._clients))).close()
        return transcript and replace(transcript, seconds=time.monotonic() - began)


def can_fork(job: Job) -> bool:
    """Say whether the runner will try the fork server for this job."""
    return server_key(job) is not None


def started(transcript: Transcript) -> Transcript:
    """Return the transcript, or raise `SuiteError` if its implementation could not be run."""
    if transcript.ending is Ending.NOT_RUN:
        name = transcript.implementation
        output = decoded(transcript.build_output).splitlines()
        raise SuiteError(f"implementation '{name}' cannot start: {transcript.reason}", *output)
    return transcript
