"""Findings, and a few inputs that add coverage, as cases of the suite."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from harness.debug.edits import Lines, complexity
from harness.debug.reducer import reduce
from harness.playing import as_recorded
from harness.rehearsing.bench import Bench
from harness.rehearsing.crew import Crew
from harness.search.coverage import points
from harness.search.display import Meter
from harness.search.exploration.campaign import Campaign
from harness.search.exploration.comparing import Cast, raised
from harness.search.exploration.findings import Finding, on_the_terminal
from harness.search.exploration.trial import Trial, probe
from harness.search.exploration.typist import Notes, Phrasebook, Plan
from harness.search.exploration.vocabulary import Vocabulary
from harness.search.sources import Sources
from harness.suite.model import DEFAULT_TIMEOUT, Case, Program, SuiteError
from harness.suite.saving import settings_of
from harness.terminal.script import Ending, Transcript
from harness.text import counted
from harness.verdict.agreement import camps
from harness.verdict.judge import objections


class Proposal(NamedTuple):
    case: Case | None
    words: str
    """What the case is, or why there is none."""


def for_finding(program: Program, finding: Finding, trust: str | None) -> Proposal:
    """With the screen of `trust`, or else of the largest camp that can be recorded."""
    ranked = sorted(
        camps(finding.runs, program.redactions),
        key=lambda camp: (bool(raised(finding.runs[camp[0]])), -len(camp)),
    )
    refusals = []
    for name in [trust] if trust else [camp[0] for camp in ranked]:
        try:
            case = _recorded(program, "finding", finding.case, name, finding.runs[name])
        except SuiteError as error:
            refusals.append(f"{name}: {error.args[0]}")
            continue
        if any(run.ending is Ending.TIMED_OUT for run in finding.runs.values()):
            case = replace(case, timeout=finding.case.timeout)
        return Proposal(case, f"with the screen of {name}")
    return Proposal(None, f"a finding has no screen to record ({'; '.join(refusals)})")


def for_coverage(
    crew: Crew, program: Program, sources: Sources, campaign: Campaign, show: Meter
) -> Iterator[Proposal]:
    """Greedily, the input that adds most first. All implementations must agree on each."""
    shortest, cast = campaign.memory.shortest, campaign.cast
    wanted = {c for point in points.of(sources.modules) for c in point.counters}
    wanted = (wanted & shortest.keys()) - campaign.by_sessions
    inputs = {id(shortest[each]): shortest[each] for each in sorted(wanted)}.values()
    candidates = [replace(case, end="waiting") for case in inputs]
    candidates += (case for case in inputs if case.end == "eof")
    candidates.sort(key=lambda case: (case.end == "eof", complexity(case.lines)))
    reached = crew.all(partial(_features, cast, case) for case in candidates)
    offers = [(set(each), case) for each, case in zip(reached, candidates, strict=True)]
    total, deadline = len(wanted), time.monotonic() + campaign.limits.shrinking_seconds
    while offers := [offer for offer in offers if offer[0] & wanted]:
        gain, case = offer = max(offers, key=lambda offer: len(offer[0] & wanted))
        offers.remove(offer)
        gain = gain & wanted
        show(1 - len(wanted) / total, "shrinking the inputs that add coverage")
        share = (deadline - time.monotonic()) / min(len(offers) + 1, 3)
        reduction = reduce(
            case.lines,
            partial(_oracle, crew, cast, case, gain),
            time.monotonic() + share,
            batch=2 * crew.jobs,
            open_ended=case.end != "eof",
        )
        proposal = _agreed(crew, program, cast, replace(case, lines=reduction.lines))
        if proposal.case:
            wanted -= gain
        yield proposal


def _agreed(crew: Crew, program: Program, cast: Cast, case: Case) -> Proposal:
    [runs] = crew.all([partial(on_the_terminal, cast, case)])
    name, run = next(iter(runs.items()))
    what = f"an input of {counted(len(case.lines), 'line')} adds coverage, but"
    if exception := raised(run):
        return Proposal(None, f"{what} ends in {exception}, whose traceback no other repeats")
    if len(camps(runs, program.redactions)) > 1:
        return Proposal(None, f"{what} the implementations do not agree on it")
    try:
        return Proposal(_recorded(program, "explored", case, name, run), "which adds coverage")
    except SuiteError as error:
        return Proposal(None, f"{what} {error.args[0]}")


def _recorded(program: Program, kind: str, case: Case, name: str, run: Transcript) -> Case:
    """Named after what is typed, so that the same input is not saved twice."""
    case = replace(as_recorded(case, run), timeout=max(case.timeout, DEFAULT_TIMEOUT))
    if problems := objections(program, case, name, run):
        raise SuiteError(*problems)
    digest = hashlib.sha256(ascii((case.lines, settings_of(case))).encode()).hexdigest()
    return replace(case, name=f"{kind}-{digest[:8]}")


def _features(cast: Cast, case: Case, bench: Bench) -> dict[int, int]:
    plan = Plan(case.lines, types_end_of_file=case.end == "eof")
    trial = Trial(case, plan, Phrasebook(Vocabulary((), ())), frozenset())
    run = probe(cast, trial, bench)
    return run.notes.features if run and isinstance(run.notes, Notes) else {}


def _oracle(
    crew: Crew, cast: Cast, case: Case, gain: set[int], inputs: Sequence[Lines]
) -> list[int | None]:
    reached = crew.all(partial(_features, cast, replace(case, lines=lines)) for lines in inputs)
    return [max(each[c] for c in gain) if gain <= each.keys() else None for each in reached]
