"""Everything that a run can see or touch: its folders, its variables and where it may write."""

import marshal
import os
import pickle
import pwd
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from harness.run import AWAITS_STOP
from harness.run.confinement import Places, is_inside, landlock_version, limit_writing
from harness.run.determinism import SeedAndClock, build_java_agent
from harness.run.environment import SHIMS, caches_of, isolated_environment
from harness.run.model import Instrument, Job, Transcript
from harness.suite.commands import PACKAGE
from harness.suite.model import Isolation
from harness.suite.snapshots import discard, empty, fill, snapshot

_which = cache(shutil.which)
_SHARED = {"/", *map(os.path.realpath, ("/tmp", "/var/tmp"))}


class StartError(Exception):
    def __init__(self, reason: str, build_output: bytes = b"") -> None:
        super().__init__(reason)
        self.build_output = build_output

    @classmethod
    def of(cls, program: str, error: Exception) -> "StartError":
        """Say why a file that was found could not be run."""
        if isinstance(error, FileNotFoundError):
            return cls(f"{program}: the interpreter that its #! line names was not found")
        cause = re.sub(r"^\[Errno \d+\] |: '.*", "", str(error))  # pexpect keeps only this text.
        return cls(f"{program}: {cause}")


def writable_places(isolation: Isolation, private: Path, env: Mapping[str, str]) -> Places:
    """Return where a run, a build or a check may write. `env` has the variables that it gets."""
    own = os.path.realpath(private)
    if isolation.is_confined:
        return {"/": False, own: True}
    if not (isolation.suite and isolation.has_fresh_home):
        return {}
    closed = (*map(str, (isolation.suite, *isolation.sources)), *_homes())
    places = _protected(closed, (os.environ.get("TMPDIR", "/"), *caches_of(env)))
    return {own: True, **places} if any(is_inside(own, each) for each in closed) else places


@cache
def _homes() -> set[str]:
    """A program may ask for the account's home, whatever `HOME` says. A container's may be `/`."""
    homes = [os.environ.get("HOME", "")]
    with suppress(KeyError):
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    return set(map(os.path.realpath, filter(os.path.isdir, homes))) - _SHARED


@cache
def _protected(closed: tuple[str, ...], caches: tuple[str, ...]) -> Places:
    """Only a folder that exists can be left open, so a cache is made if it is missing."""
    places = dict.fromkeys(closed, False)
    for path in sorted(map(os.path.realpath, filter(os.path.isabs, caches))):
        around = [folder for folder in sorted(places) if is_inside(path, folder)]
        if around and not places[around[-1]] and path not in closed:
            with suppress(OSError):
                Path(path).mkdir(0o700, parents=True, exist_ok=True)
                places[path] = True
    return places


class Workspace:
    def __init__(self, job: Job, instrument: Instrument | None = None) -> None:
        self.job = job
        self.private = Path(tempfile.mkdtemp(prefix="eml-run-"))
        """Holds the run's folders, and the harness's own files."""
        self.folder = self.private / "work"
        self._scratch = self.private / "tmp", self.private / "cache"
        implementation, isolation = job.implementation, job.implementation.isolation
        self.command = (*implementation.command, *job.input.args)
        self.env = isolated_environment(isolation, self.folder, self.private)
        self.env |= {"PWD": str(self.folder), **implementation.env, **job.input.env}
        self.seed_and_clock: SeedAndClock | None = None
        try:
            for folder in (self.folder, *self._scratch):
                folder.mkdir()
            if job.input.seed is not None or job.input.clock:
                self.seed_and_clock = SeedAndClock(job.input, self.private / "state")
            fill(self.folder, job.input.files)
        except OSError:
            self.close()
            raise
        self.hooks: list[tuple[str, tuple[object, ...]]] = []
        """The shims whose `start` the run's Python calls first, each with its arguments."""
        self._places = writable_places(isolation, self.private, self.env)
        if self._places and not landlock_version():
            self.hooks.append(("confinement", (self._places,)))
        if self.seed_and_clock:
            self.env |= self.seed_and_clock.variables(self.env, self.command[0])
            self.hooks.append(("seed_and_clock", ()))
        if isolation.has_bytecode:
            folders = (isolation.suite, *isolation.sources)
            self.hooks.append(("bytecode", tuple(map(str, folders))))
        if instrument:
            entry = str(implementation.source.absolute()) if implementation.source else ""
            (self.private / "instrument").write_bytes(pickle.dumps(instrument))
            arguments = str(PACKAGE.parent), str(self.private), entry, job.input.args
            self.hooks.append(("instrument", arguments))
        if self.hooks:
            self._prepend("PYTHONPATH", SHIMS / "python")
            self.env["EML_HARNESS_HOOKS"] = ascii(self.hooks)
        if not implementation.source:
            self._stand_in_for_java()

    def executable(self) -> str:
        """Return the file that the command names. Raises `StartError`."""
        program = self.command[0]
        if "/" in program and not program.startswith("/"):
            cause = (
                "a run starts in an empty folder, so a path in the suite must begin with {suite}"
            )
            if self.job.implementation.build:
                cause += ", and one that the build step made with {build}"
            raise StartError(f"{program} is a relative path; {cause}")
        if not (found := _which(program, path=self.env.get("PATH"))):
            raise StartError(f"{program} was not found, or is not executable")
        return found

    def confine(self) -> None:
        """Limit where the thread that calls this, and all that it starts, can write."""
        limit_writing(self._places)

    def is_unchanged(self) -> bool:
        with suppress(OSError):
            is_used = any(os.listdir(each) for each in self._scratch)  # noqa: PTH208
            return not is_used and snapshot(self.folder) == self.job.input.files
        return False

    def reset(self) -> bool:
        """Give the folders their first content again, and say whether that worked."""
        if self.is_unchanged():
            return True
        folders = (self.folder, *self._scratch)
        if any(map(Path.is_symlink, folders)):
            return False
        with suppress(OSError):
            for folder in folders:
                empty(folder)  # The folder itself stays, since a fork server is in it.
            fill(self.folder, self.job.input.files)
        return self.is_unchanged()

    def with_files(self, transcript: Transcript) -> Transcript:
        """Add what the folder holds now, which is to be once every process of the run has ended."""
        if self.seed_and_clock:
            transcript = replace(transcript, usage=self.seed_and_clock.usage())
        if self.folder.is_symlink():
            return replace(transcript, files={"./": "a symbolic link"})
        return replace(transcript, files=snapshot(self.folder, self.job.input.ignore))

    def log(self) -> list[object]:
        """Return what the instrument has logged. The end of the run may have cut a record short."""
        records = []
        with suppress(OSError, EOFError, ValueError), (self.private / "log").open("rb") as stream:
            while True:
                records.append(marshal.load(stream))
        return records

    def awaits_stop(self) -> bool:
        """Say whether the instrument keeps its log until it is told that the run is over."""
        return AWAITS_STOP in self.log()[:1]

    def close(self) -> None:
        if self.seed_and_clock:
            self.seed_and_clock.close()
        discard(self.private)

    def _prepend(self, variable: str, folder: Path) -> None:
        self.env[variable] = os.pathsep.join(filter(None, (str(folder), self.env.get(variable))))

    def _stand_in_for_java(self) -> None:
        is_named = Path(self.command[0]).name == "java"
        if java := _which(self.command[0] if is_named else "java", path=self.env.get("PATH")):
            self.env["EML_HARNESS_JAVA"] = java
            self._prepend("PATH", SHIMS / "bin")
            self.command = ("java", *self.command[1:]) if is_named else self.command
            if is_named and self.seed_and_clock:
                build_java_agent(java)
