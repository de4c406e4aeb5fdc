"""An exploration on the console: what it found, and exactly what it tried."""

from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from harness.instrument.features import RAN, is_of_statement, place_of, split
from harness.report.console import besides_lines, difference, numbered, quoted
from harness.report.output import shell_words
from harness.report.privacy import Mask
from harness.search.counterexample import Counterexample
from harness.search.new_cases import as_used
from harness.suite.model import Input, Program
from harness.text import counted, listed, visible
from harness.tools.explore.campaign import Campaign, Objection
from harness.verdict.compare import groups
from harness.verdict.flakiness import FLAKY_ADVICE, Flaky

_LINES_QUOTED = 8
_ACTIVITIES = ("searching", "confirming", "shrinking", "saving")


def findings_report(campaign: Campaign) -> Iterator[Text]:
    for finding in campaign.findings:
        yield from (*_finding(campaign, finding), Text())
    for objection in campaign.objections:
        yield from (*_objection(campaign.program, objection), Text())
    if campaign.flaky:
        yield from (*_flaky(campaign.program, campaign.flaky), Text())


def search_report(campaign: Campaign) -> Iterator[Text]:
    yield from (Text(visible(line)) for line in (*_tried(campaign), _time(campaign)))
    yield from (Text(visible(line), "yellow") for line in _caveats(campaign))
    yield _conclusion(campaign)


def _finding(campaign: Campaign, finding: Counterexample) -> Iterator[Text]:
    program, given, before = campaign.program, finding.given.input, finding.lines_before_shrinking
    first, *others = finding.transcripts.values()
    given = as_used(given, max(finding.pair, key=lambda run: run.usage.drawn if run.usage else 0))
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


def _objection(program: Program, found: Objection) -> Iterator[Text]:
    mask = Mask.of(program.rules, found.given.input, [found.run])
    yield Text(visible(f"FOUND {program.name}: this input fails {program.checks}"), "bold red")
    yield from _input(mask.input(as_used(found.given.input, found.run)), "")
    yield from (Text(visible(f"    {mask.text(problem)}")) for problem in found.problems[:5])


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
    ending = besides_lines(given)
    where = "On pipes" if given.is_piped else "On the terminal"
    yield Text(f"  {where}, after {counted(len(given.lines), 'typed line')}{remark}{ending}:")
    yield from numbered(given.lines)


def _tried(campaign: Campaign) -> Iterator[str]:
    tried, search = campaign.statistics, campaign.search
    sessions, new = counted(tried.sessions, "session"), tried.inputs - tried.sessions
    yield (
        f"Tried {sessions} and {counted(new, 'new input')}, {counted(tried.lines, 'line')} in all, "
        f"in {tried.seconds['searching']:.1f} s from seed {campaign.seed}."
    )
    for each in search.targets:
        real = tried.on_terminal[each.name]
        ran = tried.ran[each.name] if each.may_fork else real
        how = (
            ", most of them as its expansion"
            if each in search.guides and each.implementation.engine and len(search.guides) > 1
            else ""
        )
        yield f"  {each.name} ran {ran:,}, of which {real:,} on the terminal{how}"
    if campaign.earlier_searches:
        runs = counted(campaign.earlier_searches, "earlier run")
        yield f"It went on from what {runs} had learnt; --fresh starts anew."
    if steering := ["the EML" if each.is_eml else each.name for each in search.subjects]:
        yield f"It was steered by the branches and comparisons of {listed(steering)}."
    for subject in (each for each in search.subjects if each.is_eml):
        total = sum(file.eml_statements for file in subject.files)
        for who, features in (
            ("All inputs", search.corpus.counts),
            ("The sessions", campaign.by_sessions),
        ):
            places = (place_of(f) for f in features if is_of_statement(f) and split(f)[1] == RAN)
            ran = sum(
                search.file_of(p)[0] is subject and search.file_of(p)[1].line_of(p.line) > 0
                for p in places
            )
            if tried.sessions or who == "All inputs":
                yield f"{who} ran {ran:,} of {total:,} statements of the EML."


def _time(campaign: Campaign) -> str:
    seconds = campaign.statistics.seconds
    parts = [f"{seconds[each]:.1f} s {each}" for each in _ACTIVITIES if each in seconds]
    return f"It took {campaign.budget.spent:.1f} s in all: {listed(parts)}."


def _caveats(campaign: Campaign) -> Iterator[str]:
    tried, search = campaign.statistics, campaign.search
    if not search.guides:
        yield "There is no EML and no Python port, so the search went by the screen alone."
    if names := [each.name for each in search.targets if not each.may_fork]:
        what = "behaved otherwise without a terminal, or needed one"
        yield f"{listed(names)} {what}, and so ran on it."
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
    end = ["end of file"] if given.has_eof else []
    return ", ".join([*start, *words, *end]) or "no line at all"


def _conclusion(campaign: Campaign) -> Text:
    if found := campaign.found:
        return Text(counted(found, "finding"), "bold red")
    words = "No disagreement on these inputs, which says nothing of others"
    if campaign.asks_for_nothing:
        words = "No disagreement; the program asked for no input, so there was nothing to search"
    return Text(words, "bold")
