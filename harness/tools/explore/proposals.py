"""Findings, and inputs that add coverage, as cases of the suite."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from harness.instrument.features import FALSE, RAN, TRUE, is_of_statement, place_of, split
from harness.run.model import Ending
from harness.run.pool import OnProgress, Pool
from harness.search.budget import Budget
from harness.search.counterexample import Counterexample
from harness.search.line_passes import Lines, reduce_lines
from harness.search.loop import Search
from harness.search.new_cases import add_case, recorded
from harness.search.target import BoundedInput
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Program
from harness.text import counted, decoded
from harness.tools.explore.campaign import Campaign
from harness.verdict.compare import groups, raised

_WORDS = re.compile(r"[A-Za-z]{2,}")
_OUTCOMES = {RAN: "", FALSE: "false", TRUE: "true"}


class Proposal(NamedTuple):
    case: Case | None
    words: str
    """What the case is, or why there is none."""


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
            cases.append(case)
            add_case(program, case)
            size = counted(len(case.input.lines), "line")
            yield f"Saved {program.name}/{case.name}, {size}, {words}"
    for _ in campaign.objections:
        yield "Not saved: an input that fails the checks has no right screen to record"


def _for_finding(program: Program, finding: Counterexample, trust: str | None) -> Proposal:
    """Take the screen of `trust`, or else of the largest group that can be recorded."""
    runs, found = finding.transcripts, finding.disagreement
    ranked = sorted(
        groups(runs.values(), program.rules),
        key=lambda group: (bool(raised(runs[group[0]])), -len(group)),
    )
    # It is named after the last command, and the words of the line that differs.
    texts = [*dict(found.files), *(found.shared + side.rest for side in found.sides), "ending"]
    words = next(filter(None, map(_WORDS.findall, texts)))
    command = (
        _WORDS.findall(decoded(found.lines[-1]))[:1] if found.lines and not found.files else []
    )
    title = " ".join(dict.fromkeys(each.lower() for each in (*command, *words)))
    refusals = []
    for name in [trust] if trust else [group[0] for group in ranked]:
        try:
            case = recorded(program, "finding", title, finding.given, runs[name])
        except SuiteError as error:
            refusals.append(f"{name}: {error.args[0]}")
            continue
        if any(run.ending is Ending.TIMED_OUT for run in runs.values()):
            case = replace(case, timeout=finding.given.timeout)
        return Proposal(case, f"with the screen of {name}")
    return Proposal(None, f"a finding has no screen to record ({'; '.join(refusals)})")


def _for_coverage(pool: Pool, campaign: Campaign, show: OnProgress) -> Iterator[Proposal]:
    """Propose a case for each goal that those before it have not reached on the way to theirs.

    A goal is a statement or a branch that no session reaches. Those furthest in come first, and
    then those of the EML, and tests before the rest.
    """
    search, shortest = campaign.search, campaign.search.corpus.shortest
    new = shortest.keys() - campaign.by_sessions if search.guides else ()
    goals = [each for each in new if is_of_statement(each) and _line(search, each)]
    goals.sort(
        key=lambda f: (
            -shortest[f].typed,
            not search.file_of(place_of(f))[0].is_eml,
            split(f)[1] == RAN,
            f,
        )
    )
    total = len(goals)
    while goals:
        show(1 - len(goals) / total, "shrinking the inputs that add coverage")
        goal, example = goals[0], shortest[goals[0]]
        given = example.start
        # Most goals are reached on the way to others, and so need no time of their own.
        if seconds := campaign.shrink_seconds_left / min(len({id(shortest[g]) for g in goals}), 4):
            with campaign.timing("shrinking"):
                given = _shrunk(pool, search, goal, given, Budget(seconds))
        with campaign.timing("saving"):
            reached = search.features_of(given)
            proposal = _agreed(pool, search, goal, given)
        if proposal.case:
            goals = [each for each in goals[1:] if each not in reached]
        else:  # Those that need this very input would be refused for the same.
            goals = [each for each in goals if shortest[each] is not example]
        yield proposal


def _line(search: Search, feature: int) -> int:
    return search.file_of(place := place_of(feature))[1].line_of(place.line)


def _shrunk(
    pool: Pool, search: Search, goal: int, given: BoundedInput, budget: Budget
) -> BoundedInput:
    def oracle(inputs: Sequence[Lines]) -> list[int | None]:
        return [
            each.features.get(goal) for each in search.outcomes_of(map(given.with_lines, inputs))
        ]

    is_open = not given.input.has_eof
    reduction = reduce_lines(
        given.lines, oracle, budget.deadline, batch=2 * pool.jobs, open_ended=is_open
    )
    return given.with_lines(reduction.best)


def _agreed(pool: Pool, search: Search, goal: int, given: BoundedInput) -> Proposal:
    program, (_, file) = search.program, search.file_of(place_of(goal))
    outcome, text = _OUTCOMES[split(goal)[1]], file.line_text(line := _line(search, goal))
    gain = f"{f'makes the test {outcome} at' if outcome else 'runs'} {file.path.name}:{line}"
    runs = pool.run([given.job(each) for each in program.implementations])
    what = f"an input of {counted(len(given.lines), 'line')} {gain}, but"
    if exception := raised(runs[0]):
        return Proposal(None, f"{what} ends in {exception}, whose traceback no other repeats")
    if len(groups(runs, program.rules)) > 1:
        return Proposal(None, f"{what} the implementations do not agree on it")
    title = " ".join([*re.findall(r"[^\W_]+", text.replace("self.", ""))[:5], outcome])
    try:
        return Proposal(
            recorded(program, "explored", title, given, runs[0]), f"which {gain}: {text}"
        )
    except SuiteError as error:
        return Proposal(None, f"{what} {error.args[0]}")
