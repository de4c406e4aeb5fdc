"""New screens and files for the cases that no longer conform, where the evidence allows them."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from harness.api.drafts import require_sound_source
from harness.run.model import Job, Transcript
from harness.run.pool import OnProgress, Pool
from harness.suite.bundle_metadata import is_published_port
from harness.suite.cases import read_case
from harness.suite.errors import SuiteError
from harness.suite.journal import change_case
from harness.suite.model import Case, Files, Program
from harness.text import listed
from harness.verdict.compare import groups, raised
from harness.verdict.endings import as_recorded, ending_problems
from harness.verdict.judge import Verdict, judge
from harness.verdict.replay import TRACEBACK_ADVICE, replay_failures, terminal_question
from harness.verdict.results import Row, check_programs


@dataclass(frozen=True)
class Refusal:
    reasons: tuple[str, ...]
    """What is wrong, and then what to do about it."""
    runs: tuple[Transcript, Transcript] | None = None
    """Two that disagree, if that is the reason."""


def update(
    pool: Pool,
    programs: Sequence[Program],
    review: Callable[[Row, Case | Refusal], str],
    progress: AbstractContextManager[OnProgress],
) -> Counter[str]:
    """Offer each failing case's new recording to `review`, and save it if that says "accepted".

    Returns how often it gave each answer, with "unchanged" for the cases that pass.
    """
    for program in programs:
        if program.bundle:
            raise SuiteError(f"{program.bundle}: a bundle is not updated; `import` it first")
    with progress as show:
        rows = check_programs(pool, programs, show=show).rows
    for row in rows:
        if row.failures:
            require_sound_source(row.program)
    answers, saved = Counter[str](), set[str]()
    for row in sorted(rows, key=_depth):
        folder = Path(row.case.origin).parent
        if f"{row.program.name}/{row.case.source}" in saved:  # It now starts from other files.
            cases = (read_case(folder, row.case.name),)
            [row] = check_programs(pool, [replace(row.program, cases=cases)]).rows
        if row.failures:
            answers[answer := review(row, renewed := _proposal(row, pool))] += 1
            if answer == "accepted" and isinstance(renewed, Case):
                _save(folder, row.case, renewed)
                saved.add(row.label)
    return answers + Counter(unchanged=len(rows) - answers.total())


def _depth(row: Row) -> int:
    """Count the cases that this one starts from, directly or not, so that they come first."""
    if not row.case.source:
        return 0
    sources, chain = {case.name: case.source for case in row.program.cases}, [row.case.name]
    while (source := sources.get(chain[-1])) and source not in chain:
        chain.append(source)
    return len(chain)


def _save(folder: Path, old: Case, new: Case) -> None:
    if read_case(folder, old.name).expected != old.expected:
        raise SuiteError(f"{old.origin}: it was changed meanwhile, and is not overwritten")
    parts: dict[str, bytes | Files | None] = {".screen": new.expected.screen}
    if new.expected.files != old.expected.files:
        parts[".after"] = new.expected.files
    change_case(folder, old.name, parts)


def _proposal(row: Row, pool: Pool) -> Case | Refusal:
    """Return the case as all implementations reproduce it, if the program's checks accept that.

    An implementation that is `[[known]]` to diverge has no say. How a case ends is never changed:
    a program that has begun to crash must not become the recording.
    """
    program, case = row.program, row.case
    trusted = [i for i in program.implementations if (case.name, i.name) not in program.known]
    if not trusted:
        return Refusal(("every implementation is [[known]] to diverge",))
    runs = pool.run([Job(each, case.input, case.timeout, settle=case.settle) for each in trusted])
    for run in runs:
        with suppress(_NoRecording):
            if reasons := tuple(replay_failures(pool, program, _recorded(case, run), run)):
                return Refusal(reasons)
    if len(sides := groups(runs, program.rules)) > 1:
        disagree = f"the implementations disagree: {' against '.join(map(listed, sides))}"
        other = next(run for run in runs if run.implementation == sides[1][0])
        return Refusal((disagree, *_ways_to_agree(row, sides)), (runs[0], other))
    if problems := tuple(ending_problems(case, runs[0])):
        advice = f"only screens and files are updated; if this is right, edit {case.name}.in or "
        advice += f".toml, or run `eml-harness record {row.label} --force`"
        return Refusal((*problems, terminal_question(runs[0]) or advice))
    try:
        renewed = _recorded(case, runs[0])
    except _NoRecording as error:
        return Refusal(error.args)

    for result in (judge(program, renewed, run) for run in runs):
        if not result.matches_recording:
            reason = "the implementations end alike, but no one screen fits them all"
            return Refusal((reason, TRACEBACK_ADVICE) if any(map(raised, runs)) else (reason,))
        if result.verdict is not Verdict.EQUAL:
            return Refusal(("the screen fails the program's checks", *result.problems))
    if all(result.matches_recording for result in row.results):
        return Refusal(("the screen is right; a [[known]] entry about it is not",))
    return Refusal(("no new screen would mend it",)) if renewed == case else renewed


class _NoRecording(Exception):
    pass


def _recorded(case: Case, run: Transcript) -> Case:
    try:
        return as_recorded(case, run)
    except SuiteError as error:
        raise _NoRecording(*error.args) from None


def _ways_to_agree(row: Row, sides: Sequence[Sequence[str]]) -> Iterator[str]:
    corpus, reference = (row.program.suite / p / row.program.name for p in ("corpus", "reference"))
    if ["reference"] in sides and is_published_port(corpus, reference):
        yield f"{reference} is no port, but the bundle's own Python, which `import` wrote"
        renew = shlex.join(["eml-interp", "transpile", str(corpus), "-o", str(reference)])
        yield f"to renew it from the EML, delete that folder and run: {renew}"
    else:
        explain = shlex.join(["eml-harness", "explain", row.label])
        yield f"mend the one that is wrong, or list it as [[known]]; `{explain}` shows its line"
