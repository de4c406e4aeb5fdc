"""Making a case from a run."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import eml_interp
from harness import files
from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.run.pty.keyboard import Keyboard
from harness.run.runner import Runner
from harness.suite.cases import read_draft
from harness.suite.folder import Suite
from harness.suite.model import Case, End, Implementation, Program, SuiteError, compiling
from harness.suite.names import unusable
from harness.suite.saving import case_files, settings_of
from harness.suite.selection import chosen
from harness.suite.typed import typed_lines
from harness.text import counted
from harness.verdict.compare import truncated
from harness.verdict.endings import as_recorded
from harness.verdict.results import Report, check_programs


class RefusedError(Exception):
    """The run is not fit to be a recording, and nothing was saved."""


@dataclass(frozen=True)
class Recording:
    files: tuple[Path, ...]
    report: Report
    """The check of the new case, under every implementation."""


def record(
    suite: str | os.PathLike[str],
    target: str,
    typed: str | bytes = b"",
    *,
    implementation: str | None = None,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    end: End | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
) -> Recording:
    """Do what `eml-harness record` does with the lines of `typed` piped in, and print nothing."""
    draft = open_draft(Path(suite), target, implementation, args, env or {}, end, timeout)
    content = typed.encode() if isinstance(typed, str) else typed
    return draft.record(typed_lines(content, "the typed lines"), jobs)


@dataclass(frozen=True)
class Draft:
    """A case that is about to be recorded."""

    program: Program
    implementation: Implementation
    case: Case
    folder: Path

    def record(self, lines: Sequence[bytes], jobs: int | None) -> Recording:
        case = replace(self.case, input=self.case.input.with_lines(lines))
        with Pool(jobs) as pool:
            [transcript] = pool.run([Job(self.implementation, case.input, case.timeout)])
            return self._save(pool, case, transcript, [])

    def record_live(self, keyboard: Callable[[bool], Keyboard], jobs: int | None) -> Recording:
        """Let a person type. `keyboard` is told whether their Ctrl-D types end of file."""
        if os.path.lexists(typed := self.folder / f"{self.case.name}.in"):
            raise SuiteError(
                f"{typed}: exists, and is not overwritten; give it as --input to use it"
            )
        given, warnings = self.case.input, []
        person = keyboard(eof := self.case.end != "waiting")
        job = Job(self.implementation, replace(given, keystrokes=()), math.inf)
        transcript = Runner().run(replace(job, typist=lambda _: person))
        case = replace(self.case, input=given.with_lines(person.lines, eof=eof))
        if not given.has_eof and _mishandles_end_of_file(transcript, len(person.lines)):
            transcript = truncated(transcript, len(person.lines))
            warnings.append(
                "the program does not handle end of file, so the case stops where it was waiting"
            )
        with Pool(jobs) as pool:
            return self._save(pool, case, transcript, warnings)

    def _save(self, pool: Pool, case: Case, run: Transcript, warnings: list[str]) -> Recording:
        try:
            recorded = as_recorded(case, run)
        except SuiteError as error:
            raise RefusedError(f"{run.implementation}: {'; '.join(error.args)}") from None
        if unread := len(case.input.lines) - len(recorded.input.lines):
            warnings.append(
                f"the program exited before the last {counted(unread, 'line')}, left out"
            )
        if os.fsencode(self.program.suite.absolute()) + b"/" in run.output:
            warnings.append(
                "the screen holds the suite's path, so it will not match from another folder"
            )
        written = _complete_case(self.folder, recorded)
        fresh = replace(recorded, recorded_by=run.implementation)
        report = check_programs(pool, [replace(self.program, cases=(fresh,))])
        return Recording(tuple(written), replace(report, warnings=tuple(warnings)))


def open_draft(
    root: Path,
    target: str,
    implementation: str | None,
    args: Sequence[str],
    env: Mapping[str, str],
    end: End | None,
    timeout: float | None,
) -> Draft:
    """Start from the `.toml` that the case may have. Raises `SuiteError` if it has a screen."""
    name, _, case_name = target.partition("/")
    if not case_name:
        raise SuiteError(f"{target}: expected PROGRAM/CASE, with a name for the new case")
    for part in (name, case_name):
        if reason := unusable(part):
            raise SuiteError(f"{target}: {part!r} {reason}")
    for word in (*args, *env, *env.values()):
        if word != word.encode(errors="replace").decode():
            raise SuiteError(f"{word}: not UTF-8, so CASE.toml could not hold it")
    program = Suite.open(root, name).program_to_record(name)
    folder = root / "sessions" / name
    if os.path.lexists(screen := folder / f"{case_name}.screen"):
        raise SuiteError(f"{screen}: exists, and is not overwritten; `update` renews a screen")
    require_sound_source(program)
    case = read_draft(folder, case_name)
    given = replace(case.input, args=tuple(args) or case.input.args, env={**case.input.env, **env})
    case = replace(case, input=given, timeout=timeout or case.timeout).ending_with(end or case.end)
    return Draft(program, chosen(program, implementation), case, folder)


def require_sound_source(program: Program) -> None:
    """Refuse EML that does not compile: both engines print that alike, and it is no recording."""
    if program.entry:
        with compiling():
            eml_interp.load(program.entry)


def _mishandles_end_of_file(transcript: Transcript, lines: int) -> bool:
    """Say whether end of file was typed, and made the program ask again or raise."""
    if len(transcript.typed_at) <= lines:
        return False
    has_raised = transcript.status and b"EOFError" in transcript.output[transcript.typed_at[-1] :]
    return bool(has_raised) or transcript.ending is not Ending.EXITED


def _complete_case(folder: Path, case: Case) -> list[Path]:
    """Write those of a case's files that are not there yet. The others must say the same."""
    draft = read_draft(folder, case.name)
    contents = case_files(folder, case)
    typed, settings, screen = contents
    if os.path.lexists(typed) and draft.input.lines != case.input.lines:
        raise SuiteError(f"{typed}: exists, but the program read other lines; nothing is saved")
    if os.path.lexists(settings) and settings_of(draft) != settings_of(case):
        cause = f"exists, but the run needs {settings_of(case) or 'the defaults'}"
        raise SuiteError(f"{settings}: {cause}; nothing is saved")
    missing = {
        file: content
        for file, content in contents.items()
        if content is not None and (file == screen or not os.path.lexists(file))
    }
    files.write(missing, replace=False)
    return list(missing)
