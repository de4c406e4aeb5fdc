"""Findings, and a few inputs that add coverage, as cases of the suite."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from harness.coverage import points
from harness.coverage.sources import Sources
from harness.explore.attempt import Attempt, generate
from harness.explore.campaign import Campaign
from harness.explore.generator import Dictionary, InputLog, Plan
from harness.explore.vocabulary import Vocabulary
from harness.run.model import BoundedInput, Ending, Transcript
from harness.run.pool import OnProgress, Pool
from harness.run.runner import Runner
from harness.shrink.counterexample import Counterexample
from harness.shrink.line_passes import Lines, complexity, reduce_lines
from harness.suite.model import DEFAULT_TIMEOUT, Case, Expected, Implementation, Program, SuiteError
from harness.suite.saving import add_case, settings_of
from harness.text import counted
from harness.verdict.compare import groups, raised
from harness.verdict.judge import new_case


class Proposal(NamedTuple):
    case: Case | None
    words: str
    """What the case is, or why there is none."""


def save(pool: Pool, campaign: Campaign, trust: str | None, show: OnProgress) -> Iterator[str]:
    """Write each finding, then the inputs that add coverage, and say what became of each."""
    program = campaign.program
    proposals: Iterator[Proposal] = (_for_finding(program, f, trust) for f in campaign.findings)
    if campaign.sources and not campaign.flaky:
        proposals = chain(proposals, _for_coverage(pool, campaign.sources, campaign, show))
    for case, words in proposals:
        if case is None:
            yield f"Not saved: {words}"
        elif (program.suite / "sessions" / program.name / f"{case.name}.in").exists():
            yield f"{program.name}/{case.name} is saved already"
        else:
            add_case(program.suite, program.name, case)
            yield f"Saved {program.name}/{case.name}, {words}"


def _for_finding(program: Program, finding: Counterexample, trust: str | None) -> Proposal:
    """Take the screen of `trust`, or else of the largest group that can be recorded."""
    runs = finding.transcripts
    ranked = sorted(
        groups(runs.values(), program.rules),
        key=lambda group: (bool(raised(runs[group[0]])), -len(group)),
    )
    refusals = []
    for name in [trust] if trust else [group[0] for group in ranked]:
        try:
            case = _recorded(program, "finding", finding.given, runs[name])
        except SuiteError as error:
            refusals.append(f"{name}: {error.args[0]}")
            continue
        if any(run.ending is Ending.TIMED_OUT for run in runs.values()):
            case = replace(case, timeout=finding.given.timeout)
        return Proposal(case, f"with the screen of {name}")
    return Proposal(None, f"a finding has no screen to record ({'; '.join(refusals)})")


def _for_coverage(
    pool: Pool, sources: Sources, campaign: Campaign, show: OnProgress
) -> Iterator[Proposal]:
    """Propose the input that adds most first. All implementations must agree on each."""
    shortest, program = campaign.corpus.shortest, campaign.program
    features = partial(_features, program, sources.interpreter)

    def oracle(given: BoundedInput, gain: set[int], inputs: Sequence[Lines]) -> list[int | None]:
        reached = pool.map(partial(features, given.with_lines(lines)) for lines in inputs)
        return [max(each[c] for c in gain) if gain <= each.keys() else None for each in reached]

    wanted = {c for point in points.of(sources.modules) for c in point.counters}
    wanted = (wanted & shortest.keys()) - campaign.by_sessions
    inputs = {id(shortest[each]): shortest[each] for each in sorted(wanted)}.values()
    candidates = [given.with_lines(given.lines, eof=False) for given in inputs]
    candidates += (given for given in inputs if given.input.has_eof)
    candidates.sort(key=lambda given: (given.input.has_eof, complexity(given.lines)))
    reached = pool.map(partial(features, given) for given in candidates)
    offers = [(set(each), given) for each, given in zip(reached, candidates, strict=True)]
    total, deadline = len(wanted), time.monotonic() + campaign.limits.shrinking_seconds
    while offers := [offer for offer in offers if offer[0] & wanted]:
        gain, given = offer = max(offers, key=lambda offer: len(offer[0] & wanted))
        offers.remove(offer)
        gain = gain & wanted
        show(1 - len(wanted) / total, "shrinking the inputs that add coverage")
        share = (deadline - time.monotonic()) / min(len(offers) + 1, 3)
        reduction = reduce_lines(
            given.lines,
            partial(oracle, given, gain),
            time.monotonic() + share,
            batch=2 * pool.jobs,
            open_ended=not given.input.has_eof,
        )
        proposal = _agreed(pool, program, given.with_lines(reduction.best))
        if proposal.case:
            wanted -= gain
        yield proposal


def _agreed(pool: Pool, program: Program, given: BoundedInput) -> Proposal:
    runs = pool.run([given.job(each) for each in program.implementations])
    what = f"an input of {counted(len(given.lines), 'line')} adds coverage, but"
    if exception := raised(runs[0]):
        return Proposal(None, f"{what} ends in {exception}, whose traceback no other repeats")
    if len(groups(runs, program.rules)) > 1:
        return Proposal(None, f"{what} the implementations do not agree on it")
    try:
        return Proposal(_recorded(program, "explored", given, runs[0]), "which adds coverage")
    except SuiteError as error:
        return Proposal(None, f"{what} {error.args[0]}")


def _recorded(program: Program, kind: str, given: BoundedInput, run: Transcript) -> Case:
    """Name the case after what is typed, so that the same input is not saved twice."""
    timeout = max(given.timeout, DEFAULT_TIMEOUT)
    case = new_case(program, Case("", given.input, Expected(), timeout=timeout), run)
    digest = hashlib.sha256(ascii((case.input.lines, settings_of(case))).encode()).hexdigest()
    return replace(case, name=f"{kind}-{digest[:8]}")


def _features(
    program: Program, guide: Implementation, given: BoundedInput, runner: Runner
) -> dict[int, int]:
    plan = Plan(given.lines, types_end_of_file=given.input.has_eof)
    run = generate(Attempt(program, guide, given, plan, Dictionary(Vocabulary((), ()))), runner)
    return run.log.features if isinstance(run.log, InputLog) else {}
