"""Keeping an input that a search has found as a case of the suite."""

import re
from itertools import chain, count

from harness.run.determinism import without_unused
from harness.run.model import Transcript
from harness.search.target import BoundedInput
from harness.suite import writer
from harness.suite.model import DEFAULT_TIMEOUT, Case, Expected, Input, Program
from harness.verdict.judge import new_case

_WORD = re.compile(r"[A-Za-z0-9]+")
_WORDS_IN_A_NAME, _LONGEST_NAME = 6, 48


def recorded(program: Program, kind: str, text: str, given: BoundedInput, run: Transcript) -> Case:
    """Return a case named after `text`. Raises `SuiteError` if the checks refuse the run."""
    words = [each for each in _WORD.findall(text.lower()) if each != "self"]
    name = "-".join([kind, *words[:_WORDS_IN_A_NAME]])[:_LONGEST_NAME].rstrip("-")
    folder = program.suite / "sessions" / program.name
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    name = next(each for each in names if not any(folder.glob(f"{each}.*")))
    timeout = max(given.timeout, DEFAULT_TIMEOUT)
    case = Case(
        name,
        as_used(given.input, run),
        Expected(),
        timeout=timeout,
        has_after=bool(given.input.files),
    )
    return new_case(program, case, run)


def as_used(given: Input, run: Transcript) -> Input:
    """Leave out a seed and a clock that the run's own runtime was seen not to use."""
    is_known = run.usage and run.usage.is_covered
    return without_unused(given, Input(), run) if is_known else given


def add_case(program: Program, case: Case) -> None:
    writer.save(program.suite, [writer.CaseChange(program.name, case)])
