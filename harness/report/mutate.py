"""A mutation campaign on the console."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.report.console import numbered
from harness.report.coverage import label, left_out
from harness.report.privacy import Mask
from harness.suite.model import Program
from harness.text import counted, percentage, visible
from harness.tools.mutate.campaign import KILLED, Campaign, Fate
from harness.tools.mutate.mutants import Mutant
from harness.tools.mutate.new_cases import Note


def mutate_report(program: Program, results: Sequence[Campaign]) -> Iterator[Text]:
    for result in results:
        for mutant in result.having(Fate.SURVIVED):
            note = "" if result.cases_of(mutant) else " (no session reaches it)"
            heading = visible(f"{mutant}{note}")
            yield Text.assemble(("SURVIVED ", "bold yellow"), (heading, "bold"))
            yield from (*_diff(mutant), Text())
    for result in results:
        # A session that conforms can kill mutants even if it left no data on what it reaches.
        unused = [each for each in result.sessions if not each.conforms]
        yield from left_out(program, result.subject, unused)
        for case in result.unusable.values():
            reason = "it passed once, and then failed on an unchanged copy of the program"
            yield Text(visible(f"not counted: {program.target(case)}: {reason}"), "yellow")
        yield from _details(result)
        yield Text(label(result.subject, len(results)) + _summary(result), "bold")


def saving_report(program: Program, notes: Sequence[Note]) -> Iterator[Text]:
    for text, found in notes:
        yield Text(visible(text))
        if found:
            mask = Mask.of(program.rules, found.given.input, found.transcripts.values())
            yield from numbered(mask.input(found.given.input).lines)
    if notes:
        yield Text()


def _diff(mutant: Mutant) -> Iterator[Text]:
    for sign, style, lines in zip("-+", ("red", "green"), mutant.lines, strict=True):
        yield from (
            Text(visible(f"{sign}{line}".expandtabs(4)), style) for line in lines.split("\n")
        )


def _details(result: Campaign) -> Iterator[Text]:
    failed, runaway, timed_out = (len(result.having(fate)) for fate in KILLED)
    yield Text(
        f"killed: {failed:,} by a session's verdict, "
        f"{runaway:,} by the bound on steps or memory, {timed_out:,} by a timeout"
    )
    if invalid := len(result.having(Fate.INVALID)):
        yield Text(f"not counted: {counted(invalid, 'change')} that did not compile or did nothing")
    for mutant in result.having(Fate.EQUIVALENT):
        reason = result.sample.marks[mutant].reason
        yield Text(visible(f"not counted: {mutant}: marked as equivalent: {reason}"))
    if len(result.sample.mutants) < (population := result.sample.population):
        yield Text(f"a sample: {len(result.sample.mutants):,} of {population:,} changes were made")


def _summary(result: Campaign) -> str:
    killed, total = result.score
    survivors, undecided = result.having(Fate.SURVIVED), len(result.having(None))
    score = f" ({percentage(killed, total)})" if total and not undecided else ""
    summary = f"{counted(total, 'mutant')}: {killed:,} killed{score}, {len(survivors):,} survived"
    if unreached := sum(not result.cases_of(each) for each in survivors):
        summary += f" ({unreached:,} that no session reaches)"
    if undecided:
        return f"incomplete: {summary}, {undecided:,} undecided when time ran out"
    return summary
