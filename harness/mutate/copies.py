"""A real copy of a program, in which edits are tried. Nothing in it leads to the originals."""

import io
import os
import shutil
import tempfile
import tokenize
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path

from harness.run.confinement import landlock_version
from harness.run.model import Transcript
from harness.suite.model import Implementation
from harness.suite.snapshots import discard

_MOST_FILES, _MOST_BYTES = 3000, 64 * 2**20
"""Of what is copied from outside the program's own folder."""
_NEVER_READ = ("__pycache__", "node_modules", ".git", ".hg", ".hypothesis", ".tox")


def files_in_reach(entry: Path, suite: Path | None) -> tuple[Path, list[Path]]:
    """Return a root, and the files below it that a program may read by a path from its own.

    They are those of its folder, and then as many of the suite's as fit, the nearest first.
    """
    own = entry.parent.resolve()
    root = suite if suite and own.is_relative_to(suite) else own
    found: list[Path] = []
    seen, room = {root / "sessions"}, _MOST_BYTES
    for start in (own, *own.parents)[: len(own.relative_to(root).parts) + 1]:
        pending, most = deque([start]), len(found) + _MOST_FILES
        while pending and (start == own or (len(found) < most and room > 0)):
            folder = pending.popleft()
            if folder.resolve() in seen or (folder != start and (folder / "pyvenv.cfg").exists()):
                continue
            seen.add(folder.resolve())
            with suppress(OSError):
                for path in sorted(folder.iterdir()):
                    if path.is_dir() and not path.name.endswith((*_NEVER_READ, "_cache")):
                        pending.append(path)
                    elif path.is_file() and (start == own or path.stat().st_size <= room):
                        room -= 0 if start == own else path.stat().st_size
                        found.append(path)
    return root, found


class ProgramCopy:
    def __init__(self, entry: Path, suite: Path | None) -> None:
        self._entry = entry
        self._original, self._files = files_in_reach(entry, suite)
        self._scratch = tempfile.TemporaryDirectory(prefix="eml-copy-", ignore_cleanup_errors=True)
        self._names = (Path(self._scratch.name, str(number)) for number in count())
        self._root: Path | None = None

    @contextmanager
    def edited(self, texts: Mapping[Path, str]) -> Iterator[Path]:
        """Yield the copy's entry, with these texts in place of those of some files in its folder.

        Its path is new each time, so that nothing which is cached by path can be taken for it.
        """
        self._root = self._root.rename(next(self._names)) if self._root else self._copied()
        entry = (
            self._root / self._entry.parent.resolve().relative_to(self._original) / self._entry.name
        )
        edited = {entry.parent / path.relative_to(self._entry.parent): path for path in texts}
        before = {path: path.read_bytes() if path.exists() else None for path in edited}
        for path, original in edited.items():
            path.write_bytes(_encoded(path, texts[original]))
        stamps = self._stamps()
        try:
            yield entry
        finally:
            if self._stamps() != stamps:
                discard(self._root)
                self._root = None
            for path, content in before.items() if self._root else ():
                path.unlink() if content is None else path.write_bytes(content)

    def as_original(self, run: Transcript) -> Transcript:
        """Return a run of the copy, with the program's own files named in any traceback."""
        assert self._root
        inside = self._entry.parent.resolve().relative_to(self._original)
        output = run.output.replace(bytes(self._root / inside), bytes(self._entry.parent))
        return replace(run, output=output)

    def _copied(self) -> Path:
        root = next(self._names)
        for file in self._files:
            (copy := root / file.relative_to(self._original)).parent.mkdir(
                parents=True, exist_ok=True
            )
            with suppress(OSError):
                shutil.copyfile(file, copy)
                copy.chmod(file.stat().st_mode | 0o600)
        return root

    def _stamps(self) -> list[object]:
        """Under Landlock no run can write into the copy. Elsewhere this shows whether one has."""
        paths = () if landlock_version() or not self._root else self._root.rglob("*")
        return [(path, (stamp := path.lstat()).st_mtime_ns, stamp.st_size) for path in paths]


@lru_cache(maxsize=4)
def copy_of(entry: Path, suite: Path | None) -> ProgramCopy:
    """Return this process's copy of a program."""
    return ProgramCopy(entry, suite)


def running(original: Implementation, entry: Path, copy: Path) -> Implementation:
    """Return the implementation with a copy in place of its entry."""
    real = os.path.realpath(entry)
    command = tuple(str(copy) if os.path.realpath(w) == real else w for w in original.command)
    return replace(original, command=command, source=original.source and copy).confined()


def _encoded(path: Path, text: str) -> bytes:
    if path.suffix == ".eml":
        return text.encode()
    declared, _ = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)
    return text.encode(declared)
