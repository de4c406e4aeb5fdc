"""The folder that a run lives in."""

import tempfile
from pathlib import Path

from harness.run.environment import run_environment
from harness.run.model import Job


class Workspace:
    def __init__(self, job: Job) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="eml-run-", ignore_cleanup_errors=True)
        self.private = Path(self._temporary.name)
        """For the harness's own files, which the program is not told of."""
        self.folder = self.private / "work"
        self.folder.mkdir()
        self.env = run_environment(str(self.folder), {**job.implementation.env, **job.input.env})

    def is_unchanged(self) -> bool:
        return self.folder.is_dir() and not any(self.folder.iterdir())

    def close(self) -> None:
        self._temporary.cleanup()
