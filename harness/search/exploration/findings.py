"""From a disagreement on the terminal to the simplest input that shows it there, twice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from harness.debug.reducer import Reduction
from harness.debug.shrinking import Run, shrink
from harness.search.exploration import comparing
from harness.search.exploration.comparing import Cast, Parting, Runs, parting
from harness.search.running.bench import Bench
from harness.search.running.crew import Crew
from harness.suite.model import Case
from harness.terminal.script import Transcript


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
    deadline: float,
    on_progress: Callable[[Reduction], None],
) -> Finding | Unsteady | None:
    """`None` if it does not come again. `deadline` bounds only the shrinking."""
    needs_end_of_file = suspicion.found.needs_end_of_file
    case = replace(case, lines=suspicion.found.lines, end="eof" if needs_end_of_file else "waiting")
    original = _confirmed(crew, cast, case, suspicion.names)
    if not isinstance(original, Finding):
        return original

    simpler, reduction = shrink(
        crew, case, original.pair, cast.redactions, deadline, on_progress=on_progress
    )
    shrunk = _confirmed(crew, cast, replace(case, lines=simpler.lines), suspicion.names)
    if isinstance(shrunk, Finding):
        return replace(shrunk, typed=original.typed, is_minimal=reduction.is_minimal)
    return original


def on_the_terminal(cast: Cast, case: Case, bench: Bench) -> dict[str, Transcript]:
    runs = Runs()
    comparing.play(cast, case, runs, bench, again=True)
    return runs.played


def _confirmed(
    crew: Crew, cast: Cast, case: Case, names: tuple[str, str]
) -> Finding | Unsteady | None:
    runs, again = crew.all(
        partial(on_the_terminal, each, case) for each in (cast, cast.only(names))
    )
    one, other = (Run(each, runs[each.name]) for each in cast.only(names).implementations)
    for run in (one, other):
        if parting(cast, case, run.transcript, again[run.name]):
            rerun = replace(run.implementation, name=f"{run.name}, again")
            return Unsteady(case, (run, Run(rerun, again[run.name])))
    if not (found := parting(cast, case, one.transcript, other.transcript)):
        return None
    return Finding(case, Parting(names, found), (one, other), runs, len(case.lines), False)
