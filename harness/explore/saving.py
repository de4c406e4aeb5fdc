"""Findings, and inputs that add coverage, as cases of the suite."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from harness.explore.attempt import log_of, run_probed
from harness.explore.campaign import Campaign
from harness.explore.features import SourcePoint
from harness.explore.recorder import RecorderOptions
from harness.run.model import BoundedInput, Ending, Transcript
from harness.run.pool import OnProgress, Pool
from harness.run.runner import Runner
from harness.shrink.counterexample import Counterexample
from harness.shrink.line_passes import Lines, reduce_lines
from harness.suite import writer
from harness.suite.errors import SuiteError
from harness.suite.model import DEFAULT_TIMEOUT, Case, Expected, Implementation, Program
from harness.text import counted
from harness.verdict.compare import groups, raised
from harness.verdict.judge import new_case

_WORD = re.compile(r"[A-Za-z0-9]+")
_WORDS_IN_A_NAME, _LONGEST_NAME = 5, 48


class Proposal(NamedTuple):
    case: Case | None
    words: str
    """What the case is, or why there is none."""


class _Goal(NamedTuple):
    """A statement or a branch that an input has reached, and no session has."""

    guide: Implementation
    point: SourcePoint
    features: frozenset[int]
    given: BoundedInput


def save(pool: Pool, campaign: Campaign, trust: str | None, show: OnProgress) -> Iterator[str]:
    """Write each finding, then the inputs that add coverage, and say what became of each."""
    program = campaign.program
    proposals: Iterator[Proposal] = (_for_finding(program, f, trust) for f in campaign.findings)
    if not campaign.flaky:
        proposals = chain(proposals, _for_coverage(pool, campaign, show))
    cases = list(campaign.cases)
    for case, words in proposals:
        if case is None:
            yield f"Not saved: {words}"
        elif twin := next((each for each in cases if each.input == case.input), None):
            yield f"{program.name}/{twin.name} is saved already"
        else:
            name = unused_name(program, case.name)
            cases.append(replace(case, name=name))
            writer.save(program.suite, [writer.CaseChange(program.name, cases[-1])])
            yield f"Saved {program.name}/{name}, {counted(len(case.input.lines), 'line')}, {words}"


def _for_finding(program: Program, finding: Counterexample, trust: str | None) -> Proposal:
    """Take the screen of `trust`, or else of the largest group that can be recorded."""
    runs, found = finding.transcripts, finding.disagreement
    ranked = sorted(
        groups(runs.values(), program.rules),
        key=lambda group: (bool(raised(runs[group[0]])), -len(group)),
    )
    texts = [*dict(found.files), *(found.shared + side.rest for side in found.sides)]
    title = case_name("finding", next(filter(_WORD.search, texts), "ending"))
    refusals = []
    for name in [trust] if trust else [group[0] for group in ranked]:
        try:
            case = recorded(program, title, finding.given, runs[name])
        except SuiteError as error:
            refusals.append(f"{name}: {error.args[0]}")
            continue
        if any(run.ending is Ending.TIMED_OUT for run in runs.values()):
            case = replace(case, timeout=finding.given.timeout)
        return Proposal(case, f"with the screen of {name}")
    return Proposal(None, f"a finding has no screen to record ({'; '.join(refusals)})")


def _for_coverage(pool: Pool, campaign: Campaign, show: OnProgress) -> Iterator[Proposal]:
    """Propose a case for each goal that those before it have not reached on the way to theirs."""
    goals = _goals(campaign)
    total = len(goals)
    while goals:
        show(1 - len(goals) / total, "shrinking the inputs that add coverage")
        goal, given = goals[0], goals[0].given
        # Most goals are reached on the way to others, and so need no time of their own.
        if seconds := campaign.shrink_seconds_left / min(len({id(g.given) for g in goals}), 4):
            with campaign.timing("shrinking"):
                given = _shrunk(pool, goal, time.monotonic() + seconds)
        with campaign.timing("saving"):
            guides = {each.guide.name: each.guide for each in goals}.values()
            reached = set[int]().union(*pool.map(partial(_features, g, given) for g in guides))
            proposal = _agreed(pool, campaign.program, goal.point, given)
        if not proposal.case:  # Those that need this very input would be refused for the same.
            goals = [each for each in goals if each.given is not goal.given]
        else:
            goals = [each for each in goals[1:] if reached.isdisjoint(each.features)]
        yield proposal


def _goals(campaign: Campaign) -> list[_Goal]:
    """Return the goals, those furthest in first. The EML comes first, and tests before the rest."""
    shortest, goals = campaign.search.corpus.shortest, []
    for guide in reversed(campaign.guides):
        for point, features in guide.points:
            inputs = [shortest[each] for each in sorted(features) if each in shortest]
            if inputs and campaign.by_sessions.isdisjoint(features):
                given = min(inputs, key=lambda each: len(each.lines))
                goals.append(_Goal(guide.implementation, point, features, given))
    return sorted(
        goals,
        key=lambda each: (
            -len(each.given.lines),
            not each.guide.eml_entry,
            each.point.outcome is None,
        ),
    )


def _shrunk(pool: Pool, goal: _Goal, deadline: float) -> BoundedInput:
    def oracle(given: BoundedInput, inputs: Sequence[Lines]) -> list[int | None]:
        runs = pool.map(partial(_features, goal.guide, given.with_lines(each)) for each in inputs)
        return [min((run[f] for f in goal.features if f in run), default=None) for run in runs]

    given = goal.given.with_lines(goal.given.lines, eof=False)
    if goal.given.input.has_eof and oracle(given, [given.lines]) == [None]:
        given = goal.given
    reduction = reduce_lines(
        given.lines,
        partial(oracle, given),
        deadline,
        batch=2 * pool.jobs,
        open_ended=not given.input.has_eof,
    )
    return given.with_lines(reduction.best)


def _agreed(pool: Pool, program: Program, point: SourcePoint, given: BoundedInput) -> Proposal:
    file = Path(point.file)
    outcome = "" if point.outcome is None else str(point.outcome).lower()
    gain = f"makes the test {outcome} at" if outcome else "runs"
    gain = f"{gain} {file.name}:{point.line}"
    runs = pool.run([given.job(each) for each in program.implementations])
    what = f"an input of {counted(len(given.lines), 'line')} {gain}, but"
    if exception := raised(runs[0]):
        return Proposal(None, f"{what} ends in {exception}, whose traceback no other repeats")
    if len(groups(runs, program.rules)) > 1:
        return Proposal(None, f"{what} the implementations do not agree on it")
    name = "-".join(filter(None, (case_name("explored", point.text), outcome)))
    try:
        return Proposal(recorded(program, name, given, runs[0]), f"which {gain}: {point.text}")
    except SuiteError as error:
        return Proposal(None, f"{what} {error.args[0]}")


def unused_name(program: Program, name: str) -> str:
    """Return the name, with a number after it if the program has a case of that name."""
    folder = program.suite / "sessions" / program.name
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in names if not any(folder.glob(f"{each}.*")))


def case_name(kind: str, text: str) -> str:
    words = [each for each in _WORD.findall(text.lower()) if each != "self"]
    return "-".join([kind, *words[:_WORDS_IN_A_NAME]])[:_LONGEST_NAME].rstrip("-")


def recorded(program: Program, name: str, given: BoundedInput, run: Transcript) -> Case:
    timeout = max(given.timeout, DEFAULT_TIMEOUT)
    return new_case(program, Case(name, given.input, Expected(), timeout=timeout), run)


def _features(guide: Implementation, given: BoundedInput, runner: Runner) -> dict[int, int]:
    return log_of(run_probed(given, guide, RecorderOptions(), runner)).features
