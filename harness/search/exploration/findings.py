"""From a suspicion to the simplest input that shows it on the terminal, twice."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from harness.debug.reducer import Reduction
from harness.debug.shrinking import Run, shrink
from harness.rehearsing.bench import Bench
from harness.rehearsing.crew import Crew
from harness.search.exploration import comparing
from harness.search.exploration.comparing import Cast, Parting, Runs, is_whole, parting
from harness.suite.model import Case
from harness.terminal.script import End, Ending, Transcript

_PATIENCE = 2
_FEWEST_RUNS, _LONGEST_SHRINKING = 30, 60


@dataclass(frozen=True)
class Finding:
    case: Case
    parting: Parting
    pair: tuple[Run, Run]
    runs: dict[str, Transcript]
    """Of every implementation, on the terminal."""
    typed: int
    """How many lines there were before shrinking."""
    is_minimal: bool


@dataclass(frozen=True)
class Unsteady:
    """An implementation that disagrees with itself, so that nothing can be compared with it."""

    case: Case
    pair: tuple[Run, Run]


def investigate(
    crew: Crew,
    cast: Cast,
    case: Case,
    suspicion: Parting,
    seconds: float,
    on_progress: Callable[[Reduction], None],
) -> Finding | Unsteady | None:
    """`None` if it does not come again. `seconds` are for shrinking; a slow port gets more."""
    end: End = "eof" if suspicion.found.needs_end_of_file else "waiting"
    case, names = replace(case, lines=suspicion.found.lines, end=end), suspicion.names
    # With more time, a run that was merely slow gets past the line at which it was stopped.
    patient = replace(case, timeout=_PATIENCE * case.timeout)
    original = _confirmed(crew, cast.only(names), patient, names)
    if not isinstance(original, Finding):
        return original

    slowest = max((run.seconds for run in original.runs.values() if is_whole(run)), default=0)
    deadline = time.monotonic() + max(seconds, min(_FEWEST_RUNS * slowest, _LONGEST_SHRINKING))
    simpler, reduction = shrink(
        crew, case, original.pair, cast.redactions, deadline, on_progress=on_progress
    )
    shrunk = _confirmed(crew, cast, replace(case, lines=simpler.lines), names)
    if isinstance(shrunk, Finding):
        return replace(shrunk, typed=original.typed, is_minimal=reduction.is_minimal)
    return _confirmed(crew, cast, patient, names)


def on_the_terminal(cast: Cast, case: Case, bench: Bench) -> dict[str, Transcript]:
    runs = Runs()
    comparing.play(cast, case, runs, bench, again=True)
    return runs.played


def _confirmed(
    crew: Crew, cast: Cast, case: Case, names: tuple[str, str]
) -> Finding | Unsteady | None:
    [runs] = crew.all([partial(on_the_terminal, cast, case)])
    one, other = (Run(each, runs[each.name]) for each in cast.only(names).implementations)
    # A hang was seen in the search already, and would take the whole timeout once more.
    ended = [run for run in (one, other) if run.transcript.ending is not Ending.TIMED_OUT]
    [again] = crew.all([partial(on_the_terminal, cast.only([run.name for run in ended]), case)])
    for run in ended:
        if parting(cast, case, run.transcript, again[run.name]):
            rerun = replace(run.implementation, name=f"{run.name}, again")
            return Unsteady(case, (run, Run(rerun, again[run.name])))
    if not (found := parting(cast, case, one.transcript, other.transcript)):
        return None
    return Finding(case, Parting(names, found), (one, other), runs, len(case.lines), False)
