"""In a worker: the generator makes an input on one implementation, and the others are given it."""

import re
from dataclasses import dataclass, replace
from functools import partial

from harness.explore.feedback import ProbeFeedback
from harness.explore.generator import Dictionary, InputGenerator, InputLog, Plan
from harness.run.model import BoundedInput, Ending, ForkOptions, Job, Transcript
from harness.run.runner import Runner, can_fork, started
from harness.shrink.disagreement import Disagreement, disagreement
from harness.suite.model import Expected, Implementation, Program
from harness.text import decoded
from harness.verdict.compare import raised, same


@dataclass(frozen=True)
class Attempt:
    program: Program
    guide: Implementation | None
    """The interpreter, whose probes guide the search even if neither engine is compared."""
    start: BoundedInput
    plan: Plan
    dictionary: Dictionary
    known: frozenset[int] = frozenset()
    """The features that are not new."""
    is_session: bool = False
    is_for_all: bool = True
    """Otherwise those that need a terminal, and are slow, run only if a feature is new."""
    is_audited: bool = False


@dataclass(frozen=True)
class Outcome:
    given: BoundedInput
    log: InputLog
    is_probed: bool
    is_waiting: bool
    """Whether the generator's own run was left asking for input."""
    ran: tuple[str, ...]
    on_terminal: tuple[str, ...]
    seconds: float
    """Of the slowest run that came to an end."""
    unfaithful: frozenset[str]
    """Those whose fork-server run was not what the terminal shows."""
    suspicions: tuple[Disagreement, ...]
    is_undecided: bool
    """Whether a limit of the search stopped it before the end."""
    raised: str | None
    """The exception that ended all the runs."""


def run_attempt(attempt: Attempt, runner: Runner) -> Outcome:
    program, first = attempt.program, generate(attempt, runner)
    log = first.log if isinstance(first.log, InputLog) else InputLog()
    is_new = not attempt.known.issuperset(log.features)
    given, runs = attempt.start, {}
    is_cut_short = first.is_cut_off and not (is_new or attempt.is_session)
    if not attempt.is_session:
        lines = [each.line for each in log.exchanges][: -1 if is_cut_short else None]
        given = given.with_lines(lines, eof=attempt.plan.types_end_of_file and not is_cut_short)
        if not (first.is_forked or is_cut_short):
            runs[first.implementation] = first

    unfaithful = set()
    jobs = [_job(attempt, given, each) for each in program.implementations]
    is_for_all = is_new or attempt.is_for_all or log.used_queue or sum(map(can_fork, jobs)) < 2
    for job in sorted(jobs, key=lambda job: not can_fork(job)):
        if (name := job.implementation.name) in runs or not (is_for_all or can_fork(job)):
            continue
        # Another's screen stands in for a recording, by which the driver types where it cannot see.
        if whole := next((run for run in runs.values() if not run.is_cut_off), None):
            job = replace(job, expected=Expected(whole.output, is_waiting=not given.input.has_eof))
        if attempt.is_audited and not first.is_cut_off:
            runs[name], is_faithful = audit(program, job, runner)
            unfaithful |= set() if is_faithful else {name}
        else:
            runs[name] = runner.run(job)
        started(runs[name])

    runs = {each.name: runs[each.name] for each in program.implementations if each.name in runs}
    may_be_slow = first.is_cut_off and not attempt.is_session and _may_be_slow(given, runs)
    found = disagreements(program, given, runs, may_be_slow=may_be_slow)
    return Outcome(
        given,
        log,
        bool(attempt.guide) and first.is_forked,
        first.ending is Ending.WAITING,
        tuple(runs),
        tuple(name for name, run in runs.items() if not run.is_forked),
        max((run.seconds for run in runs.values() if not run.is_cut_off), default=0),
        frozenset(unfaithful),
        tuple(found),
        is_undecided=not found and (is_cut_short or any(r.is_cut_off for r in runs.values())),
        raised=None if found else next(filter(None, map(raised, runs.values())), None),
    )


def generate(attempt: Attempt, runner: Runner) -> Transcript:
    """Run the generator. Probes make the run no evidence of what `interp` does."""
    candidates = [*filter(None, [attempt.guide]), *attempt.program.implementations]
    jobs = [_job(attempt, attempt.start.with_lines((), eof=False), each) for each in candidates]
    job = next(filter(can_fork, jobs), jobs[0])
    if job.fork and job.implementation is attempt.guide:
        job = replace(job, fork=replace(job.fork, probes=ProbeFeedback))
    typist = partial(InputGenerator, attempt.plan, attempt.dictionary)
    return started(runner.run(replace(job, typist=typist)))


def audit(program: Program, job: Job, runner: Runner) -> tuple[Transcript, bool]:
    return runner.audit(job, partial(same, rules=program.rules, may_be_slow=True))


def disagreements(
    program: Program, given: BoundedInput, runs: dict[str, Transcript], *, may_be_slow: bool = False
) -> list[Disagreement]:
    """Compare the first run with each of the others, and return the earliest differences first."""
    first, *others = runs.values()
    compare = partial(disagreement, given.lines, rules=program.rules, may_be_slow=may_be_slow)
    found = filter(None, (compare(first, other) for other in others))
    return sorted(found, key=lambda each: len(each.lines))


def _job(attempt: Attempt, given: BoundedInput, implementation: Implementation) -> Job:
    """A session is known to end, so only its timeout bounds it."""
    job = given.job(implementation, may_fork=True)
    return replace(job, fork=ForkOptions()) if attempt.is_session else job


def _may_be_slow(given: BoundedInput, runs: dict[str, Transcript]) -> bool:
    """Say whether an unfinished input may merely be slow: a number may ask for any work."""
    engine_ended = any(not runs[name].is_cut_off for name in ("interp", "cpython") if name in runs)
    return engine_ended or not given.lines or bool(re.search(r"\d\d", decoded(given.lines[-1])))
