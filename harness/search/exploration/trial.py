"""In a worker: a typist makes an input on one implementation, and the others are given it."""

import re
from dataclasses import dataclass, replace
from functools import partial

from harness.playing import unguided
from harness.rehearsing.bench import Bench
from harness.rehearsing.rehearsal import Rehearsed, part_for
from harness.search.exploration import comparing
from harness.search.exploration.comparing import Cast, Parting, Runs, is_whole, parting, partings
from harness.search.exploration.sense import Probing
from harness.search.exploration.typist import Notes, Phrasebook, Plan, Typist
from harness.suite.commands import engines
from harness.suite.model import Case
from harness.terminal.script import Ending, Transcript
from harness.text import decoded


@dataclass(frozen=True)
class Trial:
    case: Case
    plan: Plan
    book: Phrasebook
    known: frozenset[int]
    """The features that are no news."""
    is_session: bool = False
    is_for_all: bool = True
    """Otherwise those that need a terminal, and are slow, are given it only if it brings news."""
    is_audited: bool = False
    """It is played on the terminal too, to see that rehearsals still tell the truth."""


@dataclass(frozen=True)
class Outcome:
    case: Case
    notes: Notes
    is_probed: bool
    ending: Ending
    """Of the typist's own run."""
    ran: tuple[str, ...]
    played: tuple[str, ...]
    """Those that ran on the terminal."""
    seconds: float
    """Of the slowest run that came to an end."""
    unfaithful: frozenset[str]
    suspicions: tuple[Parting, ...]
    is_undecided: bool
    """A limit of the search stopped it before the end."""
    raised: str | None
    """What they all died of."""


def attempt(cast: Cast, trial: Trial, bench: Bench) -> Outcome:
    runs = Runs()
    scouted, is_probed = _scout(cast, trial, runs, bench)
    notes = scouted.notes if isinstance(scouted.notes, Notes) else Notes()
    is_news = not trial.known.issuperset(notes.features)
    case, ran_away = _as_typed(trial, notes), scouted.exhausted or not is_whole(scouted.transcript)
    if is_cut_short := ran_away and not (is_news or trial.is_session):
        case, runs = replace(case, lines=case.lines[:-1], end="waiting"), Runs()

    comparing.rehearse(cast, case, runs, bench, is_patient=trial.is_session)
    if is_news or trial.is_for_all or notes.kept_to_agenda or len(runs.best(cast)) < 2:
        comparing.play(cast, case, runs, bench, again=False)

    if trial.is_audited and not ran_away:
        comparing.play(cast, case, runs, bench, again=True)

    best = runs.best(cast)
    may_be_slow = ran_away and not trial.is_session and _may_be_slow(case, best)
    found = partings(cast, case, best, may_be_slow=may_be_slow)
    return Outcome(
        case,
        notes,
        is_probed,
        Ending.TIMED_OUT if ran_away else scouted.transcript.ending,
        tuple(best),
        tuple(runs.played),
        max((run.seconds for run in best.values() if is_whole(run)), default=0),
        _unfaithful(cast, case, runs),
        tuple(found),
        is_undecided=not found and (is_cut_short or not all(map(is_whole, best.values()))),
        raised=None if found else next(filter(None, map(comparing.raised, best.values())), None),
    )


def audit(cast: Cast, case: Case, bench: Bench) -> frozenset[str]:
    """Those whose rehearsal of the case is not what the terminal shows."""
    runs = Runs()
    comparing.rehearse(cast, case, runs, bench)
    comparing.play(cast, case, runs, bench, again=True)
    return _unfaithful(cast, case, runs)


def expects_end_of_file(cast: Cast, case: Case, bench: Bench) -> bool:
    """Whether the first implementation ends well if that is all that is typed."""
    first = cast.only([cast.implementations[0].name])
    case, runs = replace(case, lines=(), end="eof"), Runs()
    comparing.rehearse(first, case, runs, bench)
    comparing.play(first, case, runs, bench, again=False)
    [run] = runs.best(first).values()
    return run.ending is Ending.EXITED and run.status == 0


def probe(cast: Cast, trial: Trial, bench: Bench) -> Rehearsed | None:
    """Under the interpreter's probes, which make it no evidence of what `interp` does."""
    if not (cast.entry and (part := part_for(trial.case, engines(cast.entry)[0]))):
        return None
    take = comparing.take_for(trial.case, (), is_patient=trial.is_session)
    typist = partial(Typist, trial.plan, trial.book)
    return bench.rehearse(replace(part, probes=Probing), replace(take, typist=typist))


def _scout(cast: Cast, trial: Trial, runs: Runs, bench: Bench) -> tuple[Rehearsed, bool]:
    """The typist's run, by the best means that works, and whether that was with probes."""
    if scouted := probe(cast, trial, bench):
        return scouted, True
    take = comparing.take_for(trial.case, (), is_patient=trial.is_session)
    take = replace(take, typist=partial(Typist, trial.plan, trial.book))
    for each in cast.implementations:
        part = part_for(trial.case, each) if cast.can_rehearse(trial.case, each) else None
        if part and (scouted := bench.rehearse(part, take)):
            return scouted, False

    first, typist = cast.implementations[0], Typist(trial.plan, trial.book)
    script = unguided(replace(trial.case, lines=(), end="waiting"), first)
    run = bench.play(replace(script, output_limit=take.output_limit), typist)
    if not trial.is_session:
        runs.played[first.name] = run
    return Rehearsed(comparing.started(first, run), notes=typist.notes()), False


def _as_typed(trial: Trial, notes: Notes) -> Case:
    if trial.is_session:
        return trial.case
    lines = tuple(each.line for each in notes.exchanges)
    return replace(
        trial.case, lines=lines, end="eof" if trial.plan.types_end_of_file else "waiting"
    )


def _may_be_slow(case: Case, runs: dict[str, Transcript]) -> bool:
    """Of an input that the typist's run did not finish. A number may ask for any amount of work."""
    engine_ended = any(is_whole(runs[name]) for name in ("interp", "cpython") if name in runs)
    return engine_ended or not case.lines or bool(re.search(r"\d\d", decoded(case.lines[-1])))


def _unfaithful(cast: Cast, case: Case, runs: Runs) -> frozenset[str]:
    return frozenset(
        name
        for name, run in runs.rehearsed.items()
        if name in runs.played and parting(cast, case, run, runs.played[name], may_be_slow=True)
    )
