"""In a worker: the typist makes an input on one implementation, and the others are given it."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from random import Random

from harness.instrument.features import Features, Step, steps_of
from harness.run.model import Ending, Transcript, Watched
from harness.run.runner import Runner, started
from harness.search.dialogue import Exchange, Reply
from harness.search.disagreement import Disagreement
from harness.search.known_changes import KnownChanges
from harness.search.line_passes import Lines
from harness.search.plan import Plan
from harness.search.solver import solutions
from harness.search.target import BoundedInput, Target
from harness.search.typist import PlanTypist
from harness.suite.model import Program
from harness.text import encoded
from harness.verdict.checks import CheckError, run_checks
from harness.verdict.compare import raised, same

FILES_OF_A_GUIDE = 1024
_TAIL = 12
"""How many lines follow a solution, since a wrong value may show only later."""
_NO_STEP = Step(0, (), {}, set())
_WORD = re.compile(rb"\w+")
_NOT_A_WORD = re.compile(rb"[^A-Za-z\n]+")


@dataclass(frozen=True)
class Attempt:
    program: Program
    targets: tuple[Target, ...]
    """Those that are compared."""
    guides: tuple[Target, ...]
    """Those that run with probes. The typist answers the first, or else the first target."""
    start: BoundedInput
    """The input that supplies everything but the lines, such as the arguments."""
    plan: Plan
    known: KnownChanges = field(default_factory=KnownChanges)
    is_thorough: bool = False
    """Whether every implementation runs, as itself and without probes."""
    is_audited: bool = False
    """Whether they also run on the terminal, to see that their forks can be trusted."""
    keeps_steps: bool = False


@dataclass(frozen=True)
class Outcome:
    given: BoundedInput
    exchanges: Sequence[Exchange]
    features: Mapping[int, int]
    """Each with how many lines had been typed when it first showed."""
    replies: Sequence[Reply]
    is_waiting: bool
    ran: Mapping[str, tuple[bool, float | None]]
    """For each implementation: whether it was a fork, and its seconds if it came to an end."""
    fell_back: frozenset[str]
    """Those that needed a terminal for this input."""
    unfaithful: frozenset[str]
    """Those whose forks did not do what the terminal shows."""
    suspicions: tuple[Disagreement, ...]
    objections: tuple[str, ...]
    """What the program's checks find wrong with the output."""
    is_past_known: bool
    is_undecided: bool
    """Whether a limit of the search stopped it before the end."""
    raised: str | None
    """The exception that ended all the runs."""
    runs: Mapping[str, Transcript]
    """Kept only if something is wrong, or with the steps."""
    steps: Mapping[str, Sequence[Step]]


def run_planned(attempt: Attempt, runner: Runner) -> list[Outcome]:
    program, plan = attempt.program, attempt.plan
    lead, *others = attempt.guides or attempt.targets[:1]
    folder = str(source.absolute().parent) if (source := lead.implementation.source) else ""
    typist = partial(PlanTypist, plan, folder, attempt.start.input.is_keys)
    first = lead.run(
        runner, attempt.start.with_lines((), eof=False), probes_of(attempt, lead), typist
    )
    exchanges: list[Exchange] = first.typed or []
    lines = [encoded(each.line) for each in exchanges]
    has_ended = len(lines) == len(plan.start) + plan.length
    given = attempt.start.with_lines(lines, eof=plan.has_eof and has_ended)
    guided = {lead.name: first}
    for each in others:
        guided[each.name] = each.run(
            runner, given, probes_of(attempt, each), None, first.transcript, program.rules
        )
    steps = {name: steps_of(run.log) for name, run in guided.items()}
    output, typed_at = first.transcript.output, first.transcript.typed_at
    replies = [output[start:end] for start, end in pairwise((*typed_at, None))]
    led = steps[lead.name] or list(_screen_steps(replies))
    features: dict[int, int] = {}
    for step in reversed([*led, *(step for each in others for step in steps[each.name])]):
        features.update(dict.fromkeys(step.features, step.typed))
    by_line = {step.typed: step for step in reversed(led)}

    # The EML says how much work an input asks for. Without it, every guide must find it too much.
    eml = [guided[each.name] for each in attempt.guides if each.implementation.engine]
    has_run_away = plan.length > 0 and all(
        run.transcript.is_cut_off for run in eml or guided.values()
    )
    if has_run_away:
        given = given.with_lines(
            lines[: len((eml or [first])[0].transcript.typed_at) - 1], eof=False
        )

    def runs_of(is_thorough: bool) -> dict[str, Watched]:
        """A run with probes stands in for a plain one as long as nothing seems wrong."""
        names = {each.name for each in attempt.targets}
        runs = {} if is_thorough else {n: run for n, run in guided.items() if n in names}
        for each in sorted(attempt.targets, key=lambda each: not each.forks(given)):
            is_spare = each.implementation.engine and len(attempt.guides) > 1
            if each.name not in runs and (is_thorough or not is_spare):
                like = None if has_run_away else first.transcript
                runs[each.name] = each.plain().run(runner, given, None, None, like, program.rules)
        return runs

    runs = runs_of(attempt.is_thorough or has_run_away)
    if _compared(attempt, given, runs) and not (attempt.is_thorough or attempt.keeps_steps):
        runs = runs_of(True)
    unfaithful = set()
    fell_back = {
        t.name
        for t in attempt.targets
        if t.name in runs and t.forks(given) and not runs[t.name].is_forked
    }
    for name, run in list(runs.items()) if attempt.is_audited else ():
        if run.is_forked:
            job = given.job(program.implementation(name), run.transcript)
            runs[name] = Watched(started(runner.run(job)))
            if not same(run.transcript, runs[name].transcript, program.rules, may_be_slow=True):
                unfaithful.add(name)

    found, transcripts = _compared(attempt, given, runs), {n: r.transcript for n, r in runs.items()}
    objections = () if found else objections_to(program, next(iter(transcripts.values())), given)
    outcome = Outcome(
        given,
        exchanges,
        features,
        [
            _reply(text, b"".join(lines[typed - 1 : typed]), by_line.get(typed, _NO_STEP))
            for typed, text in enumerate(replies, 1)
        ],
        first.transcript.ending is Ending.WAITING,
        {
            n: (r.is_forked, None if r.transcript.is_cut_off else r.transcript.seconds)
            for n, r in runs.items()
        },
        frozenset(fell_back),
        frozenset(unfaithful),
        tuple(found),
        objections,
        bool(attempt.known.changes)
        and len(_compared(replace(attempt, known=KnownChanges()), given, runs)) > len(found),
        not found and (has_run_away or any(each.is_cut_off for each in transcripts.values())),
        None if found else next(filter(None, map(raised, transcripts.values())), None),
        transcripts if found or objections or attempt.keeps_steps else {},
        steps if attempt.keeps_steps else {},
    )
    return [outcome]


def run_solver(
    attempt: Attempt, guide: Target, seen: frozenset[int], runner: Runner
) -> list[Outcome]:
    """Solve the comparisons that the start's own lines reach on `guide`, and try each solution."""
    probes, chance = (
        replace(probes_of(attempt, guide) or Features(), has_operands=True),
        Random(attempt.plan.seed),
    )

    def measure(lines: Lines) -> list[Step]:
        return steps_of(guide.run(runner, attempt.start.with_lines(lines, eof=False), probes).log)

    outcomes: list[Outcome] = []
    for lines in solutions(attempt.start.lines, measure, seen, chance):
        plan = replace(
            attempt.plan, start=lines, varied=frozenset(), length=_TAIL, seed=chance.getrandbits(64)
        )
        outcomes += run_planned(replace(attempt, plan=plan), runner)
    return outcomes


def probes_of(attempt: Attempt, target: Target) -> Features | None:
    names = [each.name for each in attempt.guides]
    if target.name not in names:
        return None
    return Features(names.index(target.name) * FILES_OF_A_GUIDE, has_repeats=attempt.keeps_steps)


def disagreements(
    program: Program, known: KnownChanges, given: BoundedInput, runs: Mapping[str, Transcript]
) -> list[Disagreement]:
    """Compare the first run with each of the others, and return the earliest differences first."""
    first, *others = (runs[each.name] for each in program.implementations if each.name in runs)
    # An engine that is slower than the other has not hung.
    slow = [each.name for each in program.implementations if each.engine and each.name in runs]
    may_be_slow = any(runs[name].is_cut_off for name in slow)
    found = (
        known.disagreement(given.lines, first, other, program.rules, may_be_slow=may_be_slow)
        for other in others
    )
    return sorted(filter(None, found), key=lambda each: len(each.lines))


def objections_to(program: Program, run: Transcript, given: BoundedInput) -> tuple[str, ...]:
    """Return the problems that the checks find. One that fails on made-up input finds none."""
    with suppress(CheckError):
        if program.checks and run.ending in (Ending.EXITED, Ending.WAITING):
            findings = run_checks(program.checks, run.output, run.output, given.timeout)
            return tuple(
                f"{f.kind}, line {f.line}: {each}" for f in findings for each in f.problems
            )
    return ()


def _compared(
    attempt: Attempt, given: BoundedInput, runs: Mapping[str, Watched]
) -> list[Disagreement]:
    transcripts = {name: run.transcript for name, run in runs.items()}
    return disagreements(attempt.program, attempt.known, given, transcripts)


def _screen_steps(replies: Sequence[bytes]) -> Iterator[Step]:
    """Without probes, each line's first words are a feature, unless they were typed."""
    typed = set[bytes]()
    for count, reply in enumerate(replies, start=1):
        echo, *lines = _NOT_A_WORD.sub(b" ", reply[:4000]).lower().split(b"\n")
        typed.update(echo.split()[1:] if b" " in echo.strip() else ())
        own = ([w for w in line.split() if w not in typed and w not in echo] for line in lines)
        features = tuple(zlib.crc32(b" ".join(words[:3])) << 7 for words in own)
        yield Step(count, features, {}, set(), hash(features), len(features))


def _reply(text: bytes, line: bytes, step: Step) -> Reply:
    """Its checksum leaves out the echo, the next prompt, and the words that a refusal may quote."""
    words = _WORD.findall(text.partition(b"\n")[2].rpartition(b"\n")[0][:400].lower())
    quoted = set(_WORD.findall(line.lower())) if words else ()
    checksum = zlib.crc32(b" ".join([each for each in words if each not in quoted]))
    return Reply(checksum, step.path, step.depth, step.effects)
