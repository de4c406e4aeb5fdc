"""The `sessions/P/checks.py` hook: `check(transcript, recording)` yields `Finding`s."""

import runpy
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.finding import Field, Finding
from harness.suite.model import SuiteError


class CheckError(Exception):
    """The hook itself failed, so the transcript is not verified."""


@dataclass(frozen=True)
class Checks:
    file: Path
    _check: Callable[[bytes, bytes], Iterable[Finding]]

    @staticmethod
    @cache
    def load(file: Path) -> "Checks":
        try:
            check = runpy.run_path(str(file)).get("check")
        except (Exception, SystemExit) as error:
            raise SuiteError(_describe(error, file)) from None
        if not callable(check):
            raise SuiteError(f"{file}: expected a function check(transcript, recording)")
        return Checks(file, check)

    def __call__(self, transcript: bytes, recording: bytes) -> tuple[Finding, ...]:
        try:
            findings = tuple(self._check(transcript, recording))
            return tuple(map(_vetted, findings))
        except (Exception, SystemExit) as error:
            raise CheckError(_describe(error, self.file)) from None


def _vetted(finding: object) -> Finding:
    if not isinstance(finding, Finding):
        raise TypeError(f"check() must yield harness.Finding, not {finding!r:.60}")
    problems = [finding.problems] if isinstance(finding.problems, str) else finding.problems
    fields = tuple(map(_vetted_field, finding.fields))
    return Finding(str(finding.kind), int(finding.line), tuple(map(str, problems)), fields)


def _vetted_field(field: object) -> Field:
    if not isinstance(field, Field):
        raise TypeError(f"a finding's fields must be harness.Field, not {field!r:.60}")
    values = (field.recorded, field.got, field.computed)
    return Field(str(field.name), *(None if each is None else str(each) for each in values))


def _describe(error: BaseException, file: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename == str(file):
        return f"{file}:{error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(file)]
    return f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
