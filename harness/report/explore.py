"""An exploration on the console: what it found, and exactly what it tried."""

import time
from collections.abc import Container, Iterator
from dataclasses import replace

from rich.text import Text

from harness.explore.campaign import Campaign
from harness.explore.guide import Guide
from harness.report.console import difference, numbered, quoted
from harness.report.output import shell_words
from harness.report.privacy import Mask
from harness.shrink.counterexample import Counterexample
from harness.suite.model import Input, Program
from harness.text import counted, listed, visible
from harness.verdict.compare import groups
from harness.verdict.flakiness import FLAKY_ADVICE, Flaky

_LINES_QUOTED = 8
_ACTIVITIES = ("searching", "confirming", "shrinking", "saving")


def findings_report(campaign: Campaign) -> Iterator[Text]:
    for finding in campaign.findings:
        yield from (*_finding(campaign, finding), Text())
    if campaign.flaky:
        yield from (*_flaky(campaign.program, campaign.flaky), Text())


def search_report(campaign: Campaign) -> Iterator[Text]:
    yield from (Text(visible(line)) for line in (*_tried(campaign), _time(campaign)))
    yield from (Text(visible(line), "yellow") for line in _caveats(campaign))
    yield _conclusion(campaign)


def _finding(campaign: Campaign, finding: Counterexample) -> Iterator[Text]:
    program, given, before = campaign.program, finding.given.input, finding.lines_before_shrinking
    first, *others = finding.transcripts.values()
    undone = (campaign.search.known.undone(given.lines, first, each) for each in others)
    runs = {run.implementation: run for run in (first, *undone)}
    sides = "; ".join(map(listed, groups(runs.values(), program.rules)))
    yield Text(visible(f"FOUND {program.name}: these disagree: {sides}"), "bold red")
    mask = Mask.of(program.rules, given, finding.transcripts.values())
    yield from _input(
        mask.input(given), f", shrunk from {before}" if before > len(given.lines) else ""
    )
    if not finding.is_minimal:
        yield Text("  A simpler input may do too; see --shrink-seconds.", "yellow")
    one, other = (runs[name] for name in finding.disagreement.names)
    if (one, other) != finding.pair:
        yield Text("  They also differ in a known way, which is not shown and may be the cause.")
    yield from difference(one, other, program.rules, mask)


def _flaky(program: Program, flaky: Flaky) -> Iterator[Text]:
    name = flaky.first.implementation
    mask = Mask.of(program.rules, flaky.job.input, (flaky.first, flaky.again))
    yield Text(visible(f"FOUND {program.name}: {flaky.describe(program.rules)}"), "bold red")
    yield from _input(mask.input(flaky.job.input), "")
    again = replace(flaky.again, implementation=f"{name}, again")
    yield from difference(flaky.first, again, program.rules, mask)
    yield Text(f"  The search stopped there. {FLAKY_ADVICE}")


def _input(given: Input, remark: str) -> Iterator[Text]:
    if setting := [*(f"{name}={value}" for name, value in given.env.items()), *given.args]:
        yield Text(f"  Started with {shell_words(setting)}")
    typed = counted(len(given.lines), "typed line")
    yield Text(f"  On the terminal, after {typed}{remark}{', then end of file' * given.has_eof}:")
    yield from numbered(given.lines)


def _tried(campaign: Campaign) -> Iterator[str]:
    tried, history = campaign.statistics, campaign.history
    sessions, new = counted(tried.sessions, "session"), tried.inputs - tried.sessions
    yield (
        f"Tried {sessions} and {counted(new, 'new input')}, {counted(tried.lines, 'line')} in all, "
        f"in {tried.seconds['searching']:.1f} s from seed {campaign.seed}."
    )
    for each in campaign.program.implementations:
        real = tried.on_terminal[each.name]
        ran = tried.ran[each.name] if each.allows_fork else real
        yield f"  {each.name} ran {ran:,}, of which {real:,} on the terminal"
    if history:
        runs = counted(history.searches, "earlier run")
        yield f"It went on from what {runs} had learnt; --fresh starts anew."
    if steering := [_title(each) for each in campaign.guides if tried.probed[each.name]]:
        yield f"It was steered by the branches and comparisons of {listed(steering)}."
    for guide in campaign.guides:
        if guide.implementation.eml_entry and tried.probed[guide.name]:
            yield f"All inputs ran {_coverage(guide, campaign.search.corpus.seen)} of the EML."
            if tried.sessions:
                yield f"The sessions ran {_coverage(guide, campaign.by_sessions)} of the EML."


def _title(guide: Guide) -> str:
    return "the EML" if guide.implementation.eml_entry else guide.name


def _coverage(guide: Guide, seen: Container[int]) -> str:
    def share(is_branch: bool) -> str:
        kind = [ways for point, ways in guide.points if (point.outcome is not None) == is_branch]
        return f"{sum(any(each in seen for each in ways) for ways in kind):,} of {len(kind):,}"

    return f"{share(False)} statements and {share(True)} branches"


def _time(campaign: Campaign) -> str:
    seconds = campaign.statistics.seconds
    parts = [f"{seconds[each]:.1f} s {each}" for each in _ACTIVITIES if each in seconds]
    return f"It took {time.monotonic() - campaign.started:.1f} s in all: {listed(parts)}."


def _caveats(campaign: Campaign) -> Iterator[str]:
    tried, search = campaign.statistics, campaign.search
    if not campaign.guides:
        yield "There is no EML and no Python port, so the search went by the screen alone."
    for guide in campaign.guides:
        if (guide not in search.guides or not tried.probed[guide.name]) and (
            unguided := tried.inputs - tried.probed[guide.name]
        ):
            inputs = counted(unguided, "input")
            yield f"On {inputs} {_title(guide)} needed a terminal, and gave no coverage."
    if names := [each.name for each in campaign.program.implementations if not each.allows_fork]:
        yield f"{listed(names)} behaved otherwise without a terminal, and such runs do not count."
    for exception in sorted(tried.unjudged, key=str):
        what = "a limit on time, output or memory ended the comparison early"
        if exception:
            what = f"all died alike, of {exception}; tracebacks are not compared"
        inputs = counted(tried.unjudged[exception], "input")
        yield f"On {inputs} {what}. One is {_brief(tried.examples[exception])}."
    for number, what in (
        (tried.past_known, "in a way that is known already, and were compared past that"),
        (tried.hidden, "in a way that is known already, and could not be compared past that"),
        (tried.unrepeated, "once, and not when run again"),
    ):
        if number:
            yield f"On {counted(number, 'input')} they diverged {what}."
    by_lines = any(not each.input.is_keys for each in search.starts)
    if by_lines and not (search.types_end_of_file or campaign.findings):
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
