"""The folder that a run lives in."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from harness.run.environment import fresh_home, run_environment
from harness.run.model import Job, Transcript
from harness.suite.snapshots import snapshot, without_ignored


class Workspace:
    def __init__(self, job: Job) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="eml-run-", ignore_cleanup_errors=True)
        self._input = job.input
        self.private = Path(self._temporary.name)
        """For the harness's own files, which the program is not told of."""
        self.folder = self.private / "work"
        self.folder.mkdir()
        self._fill()
        home = fresh_home(self.folder) if job.implementation.has_fresh_home else {}
        own = {**home, **job.implementation.env, **job.input.env}
        self.env = run_environment(str(self.folder), own)

    def is_unchanged(self) -> bool:
        return self.folder.is_dir() and snapshot(self.folder) == self._input.files

    def reset(self) -> bool:
        """Give the folder its first content again, and say whether that worked."""
        if self.is_unchanged():
            return True
        if self.folder.is_symlink():
            return False
        with suppress(OSError):
            # The folder itself stays, since a fork server is in it.
            for path in list(self.folder.iterdir()):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            self._fill()
        return self.is_unchanged()

    def with_files(self, transcript: Transcript) -> Transcript:
        """Add what the folder holds now, which is to be once every process of the run has ended."""
        given = self._input
        files = snapshot(self.folder, given.ignore)
        if given.compares_files:
            return replace(transcript, files=files)
        before = without_ignored(given.files, given.ignore)
        changed = tuple(name for name, content in files.items() if before.get(name) != content)
        return replace(transcript, uncompared_files=changed)

    def close(self) -> None:
        self._temporary.cleanup()

    def _fill(self) -> None:
        for name, content in self._input.files.items():
            path = self.folder / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/") and isinstance(content, bytes):
                path.write_bytes(content)
