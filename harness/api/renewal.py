"""A new recording for one case, where the evidence allows one."""

import glob
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.report.diff import aligned, split_lines
from harness.run.model import Job, Transcript
from harness.run.pool import Pool
from harness.suite.bundle_metadata import is_published_port
from harness.suite.documents import Table, exists
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Expected, Implementation, KnownDivergence, Program, Selection
from harness.suite.rules import Rules
from harness.text import listed
from harness.verdict.compare import groups, raised
from harness.verdict.differences import file_differences
from harness.verdict.endings import (
    as_recorded,
    ending_facts,
    ending_of,
    ending_problems,
    failed_before_reading,
)
from harness.verdict.flakiness import (
    FLAKY_ADVICE,
    TRACEBACK_ADVICE,
    find_flaky,
    replay_failures,
    terminal_question,
)
from harness.verdict.judge import Verdict, judge
from harness.verdict.results import Row, check_programs


class Refusal(Exception):
    """The arguments say what is wrong, and then what to do about it."""

    def __init__(self, *reasons: str, runs: tuple[Transcript, Transcript] | None = None) -> None:
        super().__init__(*reasons)
        self.runs = runs
        """Two that disagree, if that is the reason."""


@dataclass(frozen=True)
class Renewal:
    row: Row
    case: Case
    pins: Mapping[str, KnownDivergence] = field(default_factory=dict)
    """For each implementation whose known divergence is pinned anew, what is then excused."""
    gone: frozenset[str] = frozenset()
    """The prompts whose lines are dropped."""


def is_draft(case: Case) -> bool:
    return not exists(Path(case.origin))


def advice_to_record(row: Row) -> str:
    again = shlex.join(["eml-harness", "record", row.label, "--force", "--from", row.case.name])
    return f"if this is right, edit {row.case.name}.in or .toml, or run `{again}`"


def disagreement(sides: Sequence[Sequence[str]]) -> str:
    return f"the implementations disagree: {' against '.join(map(listed, sides))}"


def renewed(pool: Pool, row: Row, case: Case, trusted: Sequence[Implementation]) -> Case:
    """Return the case as the trusted implementations reproduce it, if the checks accept that.

    How a case ends is never changed: a program that has begun to crash must not become the
    recording. Raises `Refusal`.
    """
    program = replace(row.program, known={})
    runs = pool.run([Job.of(each, case) for each in trusted])
    if not case.has_after and (varying := _varying_files(pool, case, trusted[0], runs)):
        case = replace(case, input=replace(case.input, ignore=(*case.input.ignore, *varying)))
        runs = pool.run([Job.of(each, case) for each in trusted])
    if len(sides := groups(runs, program.rules)) > 1:
        jobs = [Job.of(each, case) for each in trusted]
        for flaky in find_flaky(pool, zip(jobs, runs, strict=True), program.rules):
            raise Refusal(flaky.describe(program.rules), FLAKY_ADVICE)
        other = next(run for run in runs if run.implementation == sides[1][0])
        raise Refusal(disagreement(sides), *_ways_to_agree(row, sides), runs=(runs[0], other))
    # A question to the terminal is no obstacle if a rule excuses it, and another run lacks it.
    run = min(runs, key=lambda run: terminal_question(run) is not None)
    try:
        if is_draft(case) and not (raised(run) or failed_before_reading(case.input, run)):
            stated = Table.read_if_present(Path(case.origin).with_suffix(".toml")).fields.keys()
            if not stated & {"exit", "signal"} and ("end" not in stated or case.end == "eof"):
                case = replace(case, expected=as_recorded(case, run).expected)
        if problems := tuple(ending_problems(case, run)):
            last = [f"it raised {raised(run)}"] if raised(run) else []
            advice = f"how a case ends is not updated; {advice_to_record(row)}"
            raise Refusal(*problems, *last, terminal_question(run) or advice)
        new = as_recorded(case, run)
    except SuiteError as error:
        raise Refusal(*error.args) from None
    if reasons := tuple(replay_failures(pool, program, new, run)):
        raise Refusal(*reasons)
    kept = replace(new, expected=_keeping_redacted(row.case.expected, new.expected, program.rules))
    results = [judge(program, kept, each) for each in runs]
    if all(result.verdict is Verdict.EQUAL for result in results):
        return kept
    for result in (judge(program, new, each) for each in runs):
        if not result.matches_recording:
            reason = "the implementations end alike, but no one screen fits them all"
            raise Refusal(reason, TRACEBACK_ADVICE) if any(map(raised, runs)) else Refusal(reason)
        if result.verdict is not Verdict.EQUAL:
            raise Refusal("the screen fails the program's checks", *result.problems)
    return new


def new_pins(pool: Pool, row: Row, case: Case) -> dict[str, KnownDivergence]:
    """Return the pins that the case's known divergences now need. Raises `Refusal`."""
    program, pins = row.program, {}
    for each in program.implementations:
        if known := program.known.get((case.name, each.name)):
            [run] = pool.run([Job.of(each, case)])
            if judge(_with_case(program, row.case, case), case, run).verdict.is_failure:
                pins[each.name] = _pin(pool, row, case, known, run)
    after = {**program.known, **{(case.name, name): pin for name, pin in pins.items()}}
    for name, pin in pins.items():
        others = (each for each in after.values() if each.screen == pin.screen)
        is_shared = any((o.pinned, o.ending) != (pin.pinned, pin.ending) for o in others)
        if pin.screen and (is_shared or exists(pin.screen.with_suffix(".in"))):
            cause = f"{name} needs a new pin, but {pin.screen} has another use too"
            raise Refusal(cause, "put {case} into the entry's `screen`, or remove that key")
    return pins


def _with_case(program: Program, old: Case, new: Case) -> Program:
    """A pin that has no files of its own expects those of its case, and so follows them."""
    known = dict(program.known)
    for key, each in known.items():
        if key[0] == old.name and each.pinned and each.pinned.files is old.expected.files:
            known[key] = replace(each, pinned=replace(each.pinned, files=new.expected.files))
    return replace(program, known=known)


def _pin(
    pool: Pool, row: Row, case: Case, known: KnownDivergence, run: Transcript
) -> KnownDivergence:
    program, name = row.program, run.implementation
    result = judge(replace(program, known={}), case, run)
    if result.matches_recording:
        problems = judge(program, case, run).problems
        raise Refusal("the screen is right; a [[known]] entry about it is not", *problems)
    if result.verdict is not Verdict.DIVERGED or failed_before_reading(case.input, run):
        raise Refusal(f"{name} {ending_of(run)}, which no [[known]] entry excuses")
    typed_at = run.typed_at if run.unechoed else None
    pinned = replace(
        case.expected, screen=run.output, stderr=run.stderr, files=run.files, typed_at=typed_at
    )
    ending = ending_facts(run) if any(ending_problems(case, run)) else None
    if old := known.pinned:
        # An earlier release kept CRLF in raw mode, and pinned no files. Such a pin is renewed.
        was, now = (re.sub(rb"\r*\n|\x1bD", b"\n", each.screen) for each in (old, pinned))
        is_same = not run.is_piped and program.rules.of(name).reconcile(was, now).expected == now
        is_old = is_same and ending == known.ending and old.files is row.case.expected.files
        if case == row.case and not is_old:
            step = (
                f"delete {known.screen}" if known.is_pattern else "remove `screen` from the entry"
            )
            advice = f"if that is right, {step}, and update again"
            raise Refusal(f"{name} no longer diverges as its [[known]] entry says", advice)
        pinned = _keeping_redacted(old, pinned, program.rules)
    pin = replace(known, pinned=pinned, ending=ending)
    alone = replace(program.only([name]), known={(case.name, name): pin})
    if not check_programs(pool, [Selection(alone, (case,))]).conforms:
        raise Refusal(f"{name} does not diverge in the same way twice", FLAKY_ADVICE)
    return pin


def _varying_files(
    pool: Pool, case: Case, first: Implementation, runs: Sequence[Transcript]
) -> list[str]:
    """For a case that gets its first `.after`, name the files that differ from run to run."""
    if not file_differences(case.expected.files, runs[0].files):
        return []
    [again] = pool.run([Job.of(first, case)])
    return [
        glob.escape(each.name)
        for each in file_differences(runs[0].files, again.files)
        if each.kind == "different" and all(each.name in (run.files or ()) for run in runs)
    ]


def _keeping_redacted(old: Expected, new: Expected, rules: Rules) -> Expected:
    """Give the new screen the old one's text wherever a redaction excuses that."""
    if not (rules := Rules(rules.redactions)).redactions:
        return new
    screen, stderr = _kept(old.screen, new.screen, rules), _kept(old.stderr, new.stderr, rules)
    places = (len(rules.reconcile(new.screen[:at], screen).expected) for at in new.typed_at or ())
    return replace(new, screen=screen, stderr=stderr, typed_at=tuple(places) or None)


def _kept(old: bytes, new: bytes, rules: Rules) -> bytes:
    olds, news, parts = split_lines(old), split_lines(new), []
    for _, was, now in aligned(split_lines(rules.blanked(old)), split_lines(rules.blanked(new))):
        texts = b"".join(news[now.start : now.stop]), b"".join(olds[was.start : was.stop])
        parts.append(rules.reconcile(*texts).expected)
    return b"".join(parts)


def _ways_to_agree(row: Row, sides: Sequence[Sequence[str]]) -> Iterator[str]:
    corpus, reference = (row.program.suite / p / row.program.name for p in ("corpus", "reference"))
    ports = (i for i in row.program.implementations if i.source == reference / "main.py")
    if any([each.name] in sides for each in ports) and is_published_port(corpus, reference):
        yield f"{reference} is no port, but the bundle's own Python, which `import` wrote"
        renew = shlex.join(["eml-interp", "transpile", str(corpus), "-o", str(reference)])
        yield f"to renew it from the EML, delete that folder and run: {renew}"
    else:
        explain = shlex.join(["eml-harness", "explain", row.label])
        yield f"mend the one that is wrong, or list it as [[known]]; `{explain}` shows its line"
    yield "if the others have yet to follow one of them, name that one with --trust"
