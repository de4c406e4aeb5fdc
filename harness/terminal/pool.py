"""Many scripts, driven in parallel by worker processes."""

import os
from collections.abc import Generator, Iterable

from harness.installation import import_environment
from harness.terminal.script import Ending, Script, Transcript
from harness.terminal.workers import DIED, Workers


class Pool(Workers):
    def __init__(self, jobs: int) -> None:
        env = {**os.environ, **import_environment()}
        lost = Transcript(b"", Ending.NOT_RUN, reason=DIED)
        super().__init__(jobs, "harness.terminal.worker", env, lost)

    def drive(self, scripts: Iterable[Script]) -> list[Transcript]:
        """The transcripts, in the order of the scripts."""
        transcripts = dict(self.as_they_finish(scripts))
        return [transcripts[index] for index in range(len(transcripts))]

    def as_they_finish(self, scripts: Iterable[Script]) -> Generator[tuple[int, Transcript]]:
        """Each script's index and transcript. Closing this ends the runs that are under way."""
        return self._finishing(scripts)
