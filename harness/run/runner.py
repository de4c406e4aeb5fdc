"""The one way to run an implementation on an input."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness.run.builds import built
from harness.run.forkserver.client import ForkClient, ForkJob, can_fork
from harness.run.model import Ending, ForkOptions, Instrument, Job, Transcript, Watched
from harness.run.pty import driver
from harness.run.workspace import StartError
from harness.suite.errors import SuiteError
from harness.text import decoded

_MOST_SERVERS = 24


class Runner:
    """Not for use in threads. Unless a person is typing, get one from a `Pool`."""

    def __init__(self, builds: Path, is_cancelled: Callable[[], bool] = lambda: False) -> None:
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
        except StartError as error:
            watched = Watched(error.transcript())
        except OSError as error:  # Such as no terminal, or no disk, left.
            watched = Watched(Transcript(b"", Ending.NOT_RUN, reason=str(error)))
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
