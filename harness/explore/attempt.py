"""In a worker: the generator makes an input on one implementation, and the others are given it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from harness.explore.features import TRUE, split
from harness.explore.generator import Dictionary, InputGenerator, Plan
from harness.explore.known import KnownChanges
from harness.explore.probes import EmlProbes
from harness.explore.python_probes import PythonProbes
from harness.explore.recorder import InputLog, Recorder, RecorderOptions
from harness.explore.solver import Solver
from harness.run.model import BoundedInput, Ending, ForkOptions, Job, Transcript
from harness.run.runner import Runner, can_fork, started
from harness.shrink.disagreement import Disagreement
from harness.shrink.line_passes import Lines
from harness.suite.model import Expected, Implementation, Program
from harness.text import decoded
from harness.verdict.compare import raised, same

_TAIL = 15
"""How many lines follow a solution, since a wrong value may show only later."""


@dataclass(frozen=True)
class Attempt:
    program: Program
    guides: tuple[Implementation, ...]
    """The implementations to run with probes. The generator types on the first; EML is last."""
    start: BoundedInput
    """The input that supplies everything but the lines, such as the arguments."""
    plan: Plan
    dictionary: Dictionary
    seen: frozenset[int] = frozenset()
    """The features that are not new."""
    known: KnownChanges = field(default_factory=KnownChanges)
    quickest: str = ""
    """The generator types on this one if there is no guide, and none can run in a fork."""
    wants_hints: bool = False
    is_session: bool = False
    is_thorough: bool = False
    """Whether every implementation runs, and without probes."""
    is_audited: bool = False


@dataclass(frozen=True)
class Outcome:
    given: BoundedInput
    log: InputLog
    probed: tuple[str, ...]
    """The guides that gave feedback."""
    unprobed: tuple[str, ...]
    """The guides that did something for which they had to run on a terminal, without probes."""
    is_waiting: bool
    """Whether the generator's own run was left asking for input."""
    ran: tuple[str, ...]
    on_terminal: tuple[str, ...]
    seconds: Mapping[str, float]
    """For each implementation whose run came to an end."""
    unfaithful: frozenset[str]
    """Those whose fork-server run was not what the terminal shows."""
    suspicions: tuple[Disagreement, ...]
    is_past_known: bool
    """Whether the runs were compared past a known divergence."""
    is_undecided: bool
    """Whether a limit of the search stopped it before the end."""
    raised: str | None
    """The exception that ended all the runs."""
    runs: tuple[Transcript, ...] = ()
    """Kept only for a session on which they disagree."""


@dataclass(frozen=True)
class TaskResult:
    outcomes: list[Outcome]
    solved: list[int] = field(default_factory=list)
    """The sites of the comparisons that the solver worked on."""


def run_planned(attempt: Attempt, runner: Runner) -> TaskResult:
    return TaskResult([_run(attempt, runner)])


def run_solver(
    attempt: Attempt, guide: Implementation, wanted: Mapping[int, float], runner: Runner
) -> TaskResult:
    """Solve comparisons that the start's own lines reach on `guide`, and try each solution."""

    def measure(lines: Lines) -> InputLog:
        given = attempt.start.with_lines(lines, eof=False)
        return log_of(run_probed(given, guide, replace(_options(attempt), operands=True), runner))

    chance = Random(attempt.plan.seed)
    dictionary = replace(attempt.dictionary, queues={})
    solver, outcomes = Solver(measure, chance), []
    for lines in solver.solutions(attempt.start.lines, wanted):
        plan = replace(attempt.plan, lines=(*lines, *[None] * _TAIL), seed=chance.getrandbits(64))
        outcomes.append(_run(replace(attempt, plan=plan, dictionary=dictionary), runner))
        if outcomes[-1].suspicions and not attempt.known.changes:
            break
    return TaskResult(outcomes, solver.tried)


def run_probed(
    given: BoundedInput, guide: Implementation, options: RecorderOptions, runner: Runner
) -> Transcript:
    job = _with_probes(given.with_lines((), eof=False).job(guide, may_fork=True))
    typist = partial(Recorder, given.lines, given.input.has_eof, options)
    return started(runner.run(replace(job, typist=typist)))


def log_of(run: Transcript) -> InputLog:
    return run.log if isinstance(run.log, InputLog) else InputLog()


def audit(program: Program, job: Job, runner: Runner) -> tuple[Transcript, bool]:
    return runner.audit(job, partial(same, rules=program.rules, may_be_slow=True))


def disagreements(
    program: Program,
    known: KnownChanges,
    given: BoundedInput,
    runs: Mapping[str, Transcript],
    *,
    may_be_slow: bool = False,
) -> list[Disagreement]:
    """Compare the first run with each of the others, and return the earliest differences first."""
    first, *others = (runs[each.name] for each in program.implementations if each.name in runs)
    found = (
        known.disagreement(given.lines, first, other, program.rules, may_be_slow=may_be_slow)
        for other in others
    )
    return sorted(filter(None, found), key=lambda each: len(each.lines))


def _run(attempt: Attempt, runner: Runner) -> Outcome:
    forkable = (each for each in attempt.guides if can_fork(attempt.start.job(each, may_fork=True)))
    attempt = replace(attempt, guides=tuple(forkable))
    program, (given, guided) = attempt.program, _guided_runs(attempt, runner)
    log = _merged([log_of(run) for run in guided])

    # The EML says how much work an input asks for. Without it, every guide must find it too much.
    has_eml = any(each.eml_entry for each in attempt.guides)
    has_run_away = not attempt.is_session and all(
        run.is_cut_off for run in (guided[-1:] if has_eml else guided)
    )
    is_new = bool(new := log.features.keys() - attempt.seen)
    if attempt.guides and any(split(feature)[1] <= TRUE for feature in new):  # A new branch.
        attempt = replace(attempt, is_thorough=True)
    is_cut_short = has_run_away and not is_new
    if has_run_away:  # Its last line is slow everywhere, so that is tried only for something new.
        typed = len(guided[-1].typed_at)
        del log.exchanges[typed:]
        lines = [each.line for each in log.exchanges][: -1 if is_cut_short else None]
        given = given.with_lines(lines, eof=typed > len(given.lines) and not is_cut_short)

    # A run with probes stands in for a plain one as long as nothing seems wrong.
    names = {each.name for each in program.implementations}
    usable = [
        run
        for run in guided
        if run.implementation in names
        and not attempt.is_session
        and not (has_run_away and (is_cut_short or run is not guided[-1]))
        and not (run.is_forked and (attempt.is_thorough or run.is_cut_off))
    ]
    runs = {run.implementation: replace(run, log=None) for run in usable}
    unfaithful = _complete(runs, attempt, given, is_new or log.used_queue, has_run_away, runner)

    def compared() -> list[Disagreement]:
        may_be_slow = has_run_away and _may_be_slow(given, runs)
        return disagreements(program, attempt.known, given, runs, may_be_slow=may_be_slow)

    if (found := compared()) and (again := [run for run in usable if run.is_forked]):
        for name in (run.implementation for run in again):
            runs[name] = started(runner.run(_job(attempt, given, program.implementation(name))))
        found = compared()
    return Outcome(
        given,
        log,
        tuple(run.implementation for run in guided if attempt.guides and run.is_forked),
        tuple(run.implementation for run in guided if attempt.guides and not run.is_forked),
        guided[0].ending is Ending.WAITING,
        tuple(runs),
        tuple(name for name, run in runs.items() if not run.is_forked),
        {name: run.seconds for name, run in runs.items() if not run.is_cut_off},
        unfaithful,
        tuple(found),
        is_past_known=bool(attempt.known.changes)
        and len(disagreements(program, KnownChanges(), given, runs)) > len(found),
        is_undecided=not found and (is_cut_short or any(r.is_cut_off for r in runs.values())),
        raised=None if found else next(filter(None, map(raised, runs.values())), None),
        runs=tuple(runs.values()) if found and attempt.is_session else (),
    )


def _guided_runs(attempt: Attempt, runner: Runner) -> tuple[BoundedInput, list[Transcript]]:
    """Return the input that the generator makes, with its own run and those of the other guides."""
    first, given = _generate(attempt, runner), attempt.start
    if not attempt.is_session:
        lines = [each.line for each in log_of(first).exchanges]
        given = given.with_lines(lines, eof=attempt.plan.types_end_of_file)
    others = (run_probed(given, each, _options(attempt), runner) for each in attempt.guides[1:])
    return given, [first, *others]


def _generate(attempt: Attempt, runner: Runner) -> Transcript:
    blank = attempt.start.with_lines((), eof=False)
    if attempt.guides:
        job = _with_probes(_job(attempt, blank, attempt.guides[0]))
    else:
        jobs = [_job(attempt, blank, each) for each in attempt.program.implementations]
        job = min(jobs, key=lambda j: (not can_fork(j), j.implementation.name != attempt.quickest))
    typist = partial(InputGenerator, attempt.plan, attempt.dictionary, _options(attempt))
    return started(runner.run(replace(job, typist=typist)))


def _options(attempt: Attempt) -> RecorderOptions:
    is_keys, most = attempt.start.input.is_keys, attempt.plan.most_effort
    return RecorderOptions(attempt.wants_hints, is_keys=is_keys, most_decisions=most)


def _merged(logs: Sequence[InputLog]) -> InputLog:
    """Return the generator's log, with what the other guides made of the same lines."""
    log, *others = logs
    for other in others:
        log.features |= other.features
        log.hints |= other.hints
        for index, (ours, theirs) in enumerate(zip(log.exchanges, other.exchanges, strict=False)):
            log.exchanges[index] = ours._replace(effect=hash((ours.effect, theirs.effect)))
    return log


def _complete(
    runs: dict[str, Transcript],
    attempt: Attempt,
    given: BoundedInput,
    is_promising: bool,
    has_run_away: bool,
    runner: Runner,
) -> frozenset[str]:
    """Add the runs that are missing, and return the implementations that failed an audit.

    Unless the attempt is thorough, and if two others are compared, it leaves out the second engine,
    and for an input that is not promising those that need a terminal.
    """
    jobs = [_job(attempt, given, each) for each in attempt.program.implementations]
    is_spare = {"cpython"} if len(jobs) > 2 and "interp" in runs else set()
    unfaithful = set()
    for job in sorted(jobs, key=lambda job: not can_fork(job)):
        name = job.implementation.name
        is_slow = not (can_fork(job) or is_promising) and len(runs) + len(is_spare) >= 2
        if name in runs or (not attempt.is_thorough and (is_slow or name in is_spare)):
            continue
        # Another's screen stands in for a recording, by which the driver types where it cannot see.
        if whole := next((run for run in runs.values() if not run.is_cut_off), None):
            expected = Expected(whole.output, is_waiting=whole.ending is Ending.WAITING)
            rules = attempt.program.rules.of(name, whole.implementation)
            job = replace(job, expected=expected, rules=rules)
        if attempt.is_audited and not has_run_away:
            runs[name], is_faithful = audit(attempt.program, job, runner)
            unfaithful |= set() if is_faithful else {name}
        else:
            runs[name] = runner.run(job)
        started(runs[name])
    return frozenset(unfaithful)


def _job(attempt: Attempt, given: BoundedInput, implementation: Implementation) -> Job:
    """Return a job that may fork. A session is known to end, so only its timeout bounds it."""
    job = given.job(implementation, may_fork=True)
    return replace(job, fork=ForkOptions()) if attempt.is_session else job


def _with_probes(job: Job) -> Job:
    fork = job.fork or ForkOptions()
    if job.implementation.eml_entry:
        return replace(job, fork=replace(fork, probes=EmlProbes))
    return replace(job, fork=replace(fork, compiler=PythonProbes))


def _may_be_slow(given: BoundedInput, runs: dict[str, Transcript]) -> bool:
    """Say whether an unfinished input may merely be slow: a number may ask for any work."""
    engine_ended = any(not runs[name].is_cut_off for name in ("interp", "cpython") if name in runs)
    return engine_ended or not given.lines or bool(re.search(r"\d\d", decoded(given.lines[-1])))
