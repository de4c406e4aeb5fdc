"""An exploration on the console: what it found, and exactly what it tried."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from rich.text import Text

from harness.coverage import points
from harness.explore.campaign import Campaign
from harness.report.invocation import shell_words
from harness.report.runs import difference, numbered, quoted
from harness.shrink.counterexample import Counterexample
from harness.suite.model import Input, Program
from harness.text import counted, listed, visible
from harness.verdict.compare import groups
from harness.verdict.flakiness import FLAKY_ADVICE, Flaky

_LINES_QUOTED = 8


def explore_report(campaign: Campaign) -> Iterator[Text]:
    for finding in campaign.findings:
        yield from (*_finding(campaign.program, finding), Text())
    if campaign.flaky:
        yield from (*_flaky(campaign.program, campaign.flaky), Text())
    yield from (Text(visible(line)) for line in _tried(campaign))
    yield from (Text(visible(line), "yellow") for line in _caveats(campaign))
    yield _conclusion(campaign)


def _finding(program: Program, finding: Counterexample) -> Iterator[Text]:
    sides = "; ".join(map(listed, groups(finding.transcripts.values(), program.rules)))
    yield Text(visible(f"FOUND {program.name}: these disagree: {sides}"), "bold red")
    given, before = finding.given.input, finding.lines_before_shrinking
    yield from _input(given, f", shrunk from {before}" if before > len(given.lines) else "")
    if not finding.is_minimal:
        yield Text("  A simpler input may do too.", "yellow")
    yield from difference(*finding.pair, program.rules)


def _flaky(program: Program, flaky: Flaky) -> Iterator[Text]:
    name = flaky.first.implementation
    yield Text(visible(f"FOUND {program.name}: {flaky.describe(program.rules)}"), "bold red")
    yield from _input(flaky.job.input, "")
    again = replace(flaky.again, implementation=f"{name}, again")
    yield from difference(flaky.first, again, program.rules)
    yield Text(f"  The search stopped there. {FLAKY_ADVICE}")


def _input(given: Input, remark: str) -> Iterator[Text]:
    if setting := [*(f"{name}={value}" for name, value in given.env.items()), *given.args]:
        yield Text(f"  Started with {shell_words(setting)}")
    typed = counted(len(given.lines), "typed line")
    yield Text(f"  On the terminal, after {typed}{remark}{', then end of file' * given.has_eof}:")
    yield from numbered(given.lines)


def _tried(campaign: Campaign) -> Iterator[str]:
    tried = campaign.statistics
    yield (
        f"Tried {counted(tried.sessions, 'session')} and "
        f"{counted(tried.inputs - tried.sessions, 'new input')}, {counted(tried.lines, 'line')} "
        f"in all, in {tried.seconds:.1f} s from seed {campaign.limits.seed}."
    )
    for each in campaign.program.implementations:
        real = tried.on_terminal[each.name]
        ran = tried.ran[each.name] if each.allows_fork else real
        yield f"  {each.name} ran {ran:,}, of which {real:,} on the terminal"
    if (sources := campaign.sources) and tried.probed:
        every = points.of(sources.modules)
        statements = [each for each in every if each.outcome is None]
        branches = [each for each in every if each.outcome is not None]
        for who, seen in (
            ("All inputs", campaign.corpus.seen),
            ("The sessions", campaign.by_sessions),
        ):
            if who == "All inputs" or tried.sessions:
                yield (
                    f"{who} ran {_reached(statements, seen)} statements "
                    f"and {_reached(branches, seen)} branches of the EML."
                )


def _reached(every: Sequence[points.Point], seen: Container[int]) -> str:
    hit = sum(any(counter in seen for counter in point.counters) for point in every)
    return f"{hit:,} of {len(every):,}"


def _caveats(campaign: Campaign) -> Iterator[str]:
    tried = campaign.statistics
    if not campaign.guide:
        yield "There is no EML, so the search went by the screen alone."
    elif unguided := tried.inputs - tried.probed:
        yield f"On {counted(unguided, 'input')} the EML needed a terminal, and gave no coverage."
    if names := [each.name for each in campaign.program.implementations if not each.allows_fork]:
        yield f"{listed(names)} behaved otherwise without a terminal, and such runs do not count."
    for exception in sorted(tried.unjudged, key=str):
        what = "a limit on time, output or corpus ended the comparison early"
        if exception:
            what = f"all died alike, of {exception}; tracebacks are not compared"
        inputs = counted(tried.unjudged[exception], "input")
        yield f"On {inputs} {what}. One is {_brief(tried.examples[exception])}."
    if tried.excused:
        yield f"On {counted(tried.excused, 'input')} they diverged in a way that is known already."
    if tried.unrepeated:
        yield f"On {counted(tried.unrepeated, 'input')} they diverged once, and not when run again."
    if campaign.corpus.starts and not (campaign.types_end_of_file or campaign.findings):
        yield "End of file was not typed; --eof tries that too."


def _brief(given: Input) -> str:
    words = [quoted(line[:40]) for line in given.lines[-_LINES_QUOTED:]]
    skipped = len(given.lines) - len(words)
    start = [counted(skipped, "line")] if skipped else []
    return ", ".join([*start, *words, *["end of file"] * given.has_eof]) or "no line at all"


def _conclusion(campaign: Campaign) -> Text:
    if found := len(campaign.findings) + bool(campaign.flaky):
        return Text(counted(found, "finding"), "bold red")
    words = "No disagreement on these inputs, which says nothing of others"
    if campaign.asks_for_nothing:
        words = "No disagreement; the program asked for no input, so there was nothing to search"
    return Text(words, "bold")
