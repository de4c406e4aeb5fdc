"""An exploration on the console: what it found, and exactly what it tried."""

from collections.abc import Container, Iterator, Sequence

from rich.text import Text

from harness.debug.contrast import difference, numbered, quoted
from harness.report.invocation import shell_words
from harness.search.coverage import points
from harness.search.exploration.campaign import Campaign
from harness.search.exploration.findings import Finding, Unsteady
from harness.search.sources import Sources
from harness.suite.model import Case, Program
from harness.text import counted, listed, visible
from harness.verdict.agreement import camps

_LINES_QUOTED = 8


def report(program: Program, sources: Sources | None, campaign: Campaign) -> Iterator[Text]:
    for finding in campaign.findings:
        yield from (*_finding(program, finding), Text())
    if campaign.unsteady:
        yield from (*_unsteady(program, campaign.unsteady), Text())
    yield from (Text(visible(line)) for line in _tried(sources, campaign))
    yield from (Text(visible(line), "yellow") for line in _caveats(campaign))
    yield _conclusion(campaign)


def _finding(program: Program, finding: Finding) -> Iterator[Text]:
    sides = "; ".join(map(listed, camps(finding.runs, program.redactions)))
    yield Text(visible(f"FOUND {program.name}: these disagree: {sides}"), "bold red")
    shrunk = f", shrunk from {finding.typed}" if finding.typed > len(finding.case.lines) else ""
    yield from _input(finding.case, shrunk)
    if not finding.is_minimal:
        yield Text("  A simpler input may do too.", "yellow")
    yield from difference(*finding.pair, program.redactions)


def _unsteady(program: Program, unsteady: Unsteady) -> Iterator[Text]:
    name = unsteady.pair[0].name
    heading = f"FOUND {program.name}: {name} disagrees with itself from run to run"
    yield Text(visible(heading), "bold red")
    yield from _input(unsteady.case, "")
    yield from difference(*unsteady.pair, program.redactions)
    yield Text("  The search stopped there. Give it a fixed seed, or [[redact]] what varies.")


def _input(case: Case, remark: str) -> Iterator[Text]:
    if setting := [*(f"{name}={value}" for name, value in case.env.items()), *case.args]:
        yield Text(f"  Started with {shell_words(setting)}")
    ending = ", then end of file" if case.end == "eof" else ""
    yield Text(
        f"  On the terminal, after {counted(len(case.lines), 'typed line')}{remark}{ending}:"
    )
    yield from numbered(case.lines)


def _tried(sources: Sources | None, campaign: Campaign) -> Iterator[str]:
    tally = campaign.tally
    yield (
        f"Tried {counted(tally.sessions, 'session')} and "
        f"{counted(tally.inputs - tally.sessions, 'new input')}, {counted(tally.lines, 'line')} "
        f"in all, in {tally.seconds:.1f} s from seed {campaign.limits.seed}."
    )
    for name in (each.name for each in campaign.cast.implementations):
        ran = tally.played if name in campaign.cast.unfaithful else tally.ran
        yield f"  {name} ran {ran[name]:,}, of which {tally.played[name]:,} on the terminal"
    if sources and tally.probed:
        every = points.of(sources.modules)
        statements = [each for each in every if each.outcome is None]
        branches = [each for each in every if each.outcome is not None]
        for who, seen in (
            ("All inputs", campaign.memory.seen),
            ("The sessions", campaign.by_sessions),
        ):
            if who == "All inputs" or tally.sessions:
                yield (
                    f"{who} ran {_reached(statements, seen)} statements "
                    f"and {_reached(branches, seen)} branches of the EML."
                )


def _reached(every: Sequence[points.Point], seen: Container[int]) -> str:
    hit = sum(any(counter in seen for counter in point.counters) for point in every)
    return f"{hit:,} of {len(every):,}"


def _caveats(campaign: Campaign) -> Iterator[str]:
    tally = campaign.tally
    if not campaign.cast.entry:
        yield "There is no EML, so the search went by the screen alone."
    elif unguided := tally.inputs - tally.probed:
        yield f"On {counted(unguided, 'input')} the EML needed a terminal, and gave no coverage."
    if names := sorted(campaign.cast.unfaithful):
        yield f"{listed(names)} behaved otherwise without a terminal, and such runs do not count."
    for exception in sorted(tally.unjudged, key=str):
        what = "a limit on time, output or memory ended the comparison early"
        if exception:
            what = f"all died alike, of {exception}; tracebacks are not compared"
        inputs = counted(tally.unjudged[exception], "input")
        yield f"On {inputs} {what}. One is {_brief(tally.examples[exception])}."
    if tally.excused:
        yield f"On {counted(tally.excused, 'input')} they parted in a way that is known already."
    if tally.unrepeated:
        yield f"On {counted(tally.unrepeated, 'input')} they parted once, and not when run again."
    if campaign.memory.starts and not (campaign.types_end_of_file or campaign.findings):
        yield "End of file was not typed; --eof tries that too."


def _brief(case: Case) -> str:
    words = [quoted(line[:40]) for line in case.lines[-_LINES_QUOTED:]]
    skipped = len(case.lines) - len(words)
    start = [counted(skipped, "line")] if skipped else []
    return ", ".join([*start, *words, *["end of file"] * (case.end == "eof")]) or "no line at all"


def _conclusion(campaign: Campaign) -> Text:
    if found := len(campaign.findings) + bool(campaign.unsteady):
        return Text(counted(found, "finding"), "bold red")
    words = "No disagreement on these inputs, which says nothing of others"
    if campaign.asks_for_nothing:
        words = "No disagreement; the program asked for no input, so there was nothing to search"
    return Text(words, "bold")
