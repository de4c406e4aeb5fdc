"""New screens and files for the cases that no longer conform, where the evidence allows them."""

import glob
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.api.drafts import require_sound_source
from harness.run.model import Job, Transcript
from harness.run.pool import OnProgress, Pool
from harness.suite.bundle_metadata import is_published_port
from harness.suite.cases import read_case
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Implementation, KnownDivergence, Program
from harness.suite.writer import CaseChange, pin_changes, save
from harness.text import listed
from harness.verdict.compare import groups, raised
from harness.verdict.endings import as_recorded, ending_facts, ending_of, ending_problems
from harness.verdict.file_differences import file_differences
from harness.verdict.flakiness import FLAKY_ADVICE
from harness.verdict.judge import Verdict, judge
from harness.verdict.replay import TRACEBACK_ADVICE, replay_failures, terminal_question
from harness.verdict.results import Row, check_programs


@dataclass(frozen=True)
class Refusal:
    reasons: tuple[str, ...]
    """What is wrong, and then what to do about it."""
    runs: tuple[Transcript, Transcript] | None = None
    """Two that disagree, if that is the reason."""


@dataclass(frozen=True)
class Renewal:
    case: Case
    pins: Mapping[str, KnownDivergence]
    """For each implementation whose known divergence is pinned anew, what is then excused."""


def update(
    pool: Pool,
    programs: Sequence[Program],
    review: Callable[[Row, Renewal | Refusal], str],
    progress: AbstractContextManager[OnProgress],
) -> Counter[str]:
    """Offer each failing case's new recording to `review`, and save it if that says "accepted".

    Returns how often it gave each answer, with "unchanged" for the cases that pass.
    """
    for program in programs:
        if program.bundle:
            raise SuiteError(f"{program.bundle}: a bundle is not updated; `import` it first")
    with progress as show:
        report = check_programs(pool, programs, show=show)
    if report.errors:
        raise SuiteError(*report.errors)
    rows = report.rows
    for row in rows:
        if row.failures:
            require_sound_source(row.program)
    answers, saved = Counter[str](), set[str]()
    for row in sorted(rows, key=_depth):
        folder = Path(row.case.origin).parent
        if f"{row.program.name}/{row.case.source}" in saved:  # It now starts from other files.
            cases = (read_case(folder, row.case.name),)
            [row] = check_programs(pool, [replace(row.program, cases=cases)]).rows
        if row.failures or row.lacks_typed_at:
            answers[answer := review(row, renewal := _proposal(row, pool))] += 1
            if answer == "accepted" and isinstance(renewal, Renewal):
                _save(row, renewal)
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


def _save(row: Row, renewal: Renewal) -> None:
    root, program = row.program.suite, row.program.name
    save(root, [CaseChange(program, renewal.case, row.case)])
    for name, known in renewal.pins.items():
        save(root, others=partial(pin_changes, root, program, renewal.case, name, known))


def _proposal(row: Row, pool: Pool) -> Renewal | Refusal:
    """Return a new recording with which `check` would pass, or why there is none."""
    if isinstance(case := _renewed(row, pool), Refusal):
        return case
    pins = {}
    for implementation in row.program.implementations:
        if known := row.program.known.get((case.name, implementation.name)):
            [run] = pool.run([Job(implementation, case.input, case.timeout, settle=case.settle)])
            if not judge(row.program, case, run).verdict.is_failure:
                continue
            if isinstance(pin := _pin(pool, row, case, known, run), Refusal):
                return pin
            pins[implementation.name] = pin
    if case == row.case and not pins:
        return Refusal(("no new screen would mend it",))
    return Renewal(case, pins)


def _pin(
    pool: Pool, row: Row, case: Case, known: KnownDivergence, run: Transcript
) -> KnownDivergence | Refusal:
    program, name = row.program, run.implementation
    result = judge(replace(program, known={}), case, run)
    if result.matches_recording:
        return Refusal(("the screen is right; a [[known]] entry about it is not",))
    has_started = run.typed_at or not run.status or not case.input.lines
    if result.verdict is not Verdict.DIVERGED or not has_started:
        return Refusal((f"{name} {ending_of(run)}, which no [[known]] entry excuses",))
    if known.pinned and case.expected == row.case.expected:
        advice = "if that is right, remove `screen` from the entry, and update again"
        return Refusal((f"{name} no longer diverges as its [[known]] entry says", advice))
    typed_at = run.typed_at if run.unechoed else None
    pinned = replace(case.expected, screen=run.output, files=run.files, typed_at=typed_at)
    ending = ending_facts(run) if any(ending_problems(case, run)) else None
    pin = replace(known, pinned=pinned, ending=ending)
    alone = replace(program.only([name]), cases=(case,), known={(case.name, name): pin})
    if not check_programs(pool, [replace(alone, recordings=())]).conforms:
        return Refusal((f"{name} does not diverge in the same way twice", FLAKY_ADVICE))
    return pin


def _ignoring_what_varies(row: Row, pool: Pool, implementation: Implementation) -> Case:
    """For a case that gets its first `.after`, leave out the files that differ from run to run."""
    case = row.case
    [first] = [r.transcript for r in row.results if r.implementation == implementation.name]
    if not file_differences(case.expected.files, first.files):
        return case
    [again] = pool.run([Job(implementation, case.input, case.timeout, settle=case.settle)])
    varying = [
        glob.escape(each.name)
        for each in file_differences(first.files, again.files)
        if each.kind == "different"
        and all(each.name in (r.transcript.files or ()) for r in row.results)
    ]
    return replace(case, input=replace(case.input, ignore=(*case.input.ignore, *varying)))


def _renewed(row: Row, pool: Pool) -> Case | Refusal:
    """Return the case as all implementations reproduce it, if the program's checks accept that.

    An implementation that is `[[known]]` to diverge has no say. How a case ends is never changed:
    a program that has begun to crash must not become the recording.
    """
    program, case = row.program, row.case
    trusted = [i for i in program.implementations if (case.name, i.name) not in program.known]
    failing = {each.implementation for each in row.results if each.verdict.is_failure}
    if not (row.lacks_typed_at or failing & {each.name for each in trusted}):
        return case
    if not case.has_after:
        case = _ignoring_what_varies(row, pool, trusted[0])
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
        again = shlex.join(["eml-harness", "record", row.label, "--force", "--from", case.name])
        advice = f"only screens and files are updated; if this is right, edit {case.name}.in or "
        advice += f".toml, or run `{again}`"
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
    return renewed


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
