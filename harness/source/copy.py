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
from harness.source.subject import SourceFile, Subject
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
        self._inside = entry.parent.resolve().relative_to(self._original)
        self._scratch = tempfile.TemporaryDirectory(prefix="eml-copy-", ignore_cleanup_errors=True)
        self._names = (Path(self._scratch.name, str(number)) for number in count())
        self._root: Path | None = None

    @contextmanager
    def edited(self, texts: Mapping[Path, str]) -> Iterator[Path]:
        """Yield the copy's entry, with these texts in place of those of some files in its folder.

        An edited copy has a new path, so that nothing which is cached by path is taken for it.
        """
        if not self._root:
            self._root = self._copied()
        elif texts:
            self._root = self._root.rename(next(self._names))
        folder = self._root / self._inside
        copies = {
            folder / path.relative_to(self._entry.parent): text for path, text in texts.items()
        }
        before = {path: path.read_bytes() for path in copies}
        for path, text in copies.items():
            path.write_bytes(file_content(path, text))
        stamps = self._stamps()
        try:
            yield folder / self._entry.name
        finally:
            if self._stamps() != stamps:
                discard(self._root)
                self._root = None
            elif before:
                for path, content in before.items():
                    path.write_bytes(content)
                self._root = self._root.rename(next(self._names))

    def _copied(self) -> Path:
        root = next(self._names)
        for file in self._files:
            copy = root / file.relative_to(self._original)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                shutil.copyfile(file, copy)
                copy.chmod(file.stat().st_mode | 0o600)
        return root

    def _stamps(self) -> list[object]:
        """Under Landlock no run can write into the copy. Elsewhere this shows whether one has."""
        paths = () if landlock_version() or not self._root else self._root.rglob("*")
        return [(path, (stamp := path.lstat()).st_mtime_ns, stamp.st_size) for path in paths]


@lru_cache(maxsize=4)
def _copy_of(files: tuple[SourceFile, ...], suite: Path | None) -> ProgramCopy:
    return ProgramCopy(files[0].path, suite)


@contextmanager
def planted(subject: Subject, texts: Mapping[Path, str]) -> Iterator[Implementation]:
    """Yield an implementation that runs a copy of the program, with these texts in some files."""
    original, real = subject.implementation, os.path.realpath(subject.entry)
    with _copy_of(subject.files, original.isolation.suite).edited(texts) as entry:
        command = tuple(str(entry) if os.path.realpath(w) == real else w for w in original.command)
        yield replace(original, command=command, source=entry).confined()


def with_original_paths(run: Transcript, subject: Subject, copy: Implementation) -> Transcript:
    """Return the run of a copy, with the program's own files named in any traceback."""
    assert copy.source
    folders = bytes(copy.source.parent), bytes(subject.entry.parent)
    return replace(run, output=run.output.replace(*folders), stderr=run.stderr.replace(*folders))


def file_content(path: Path, text: str) -> bytes:
    if path.suffix == ".eml":
        return text.encode()
    declared, _ = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)
    return text.encode(declared)
