"""A mutation campaign on the console."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.mutate.campaign import MutationResult
from harness.mutate.execution import KILLED, Fate
from harness.mutate.mutants import Mutant
from harness.report.coverage import label, left_out
from harness.suite.model import Program
from harness.text import counted, percentage, visible


def mutate_report(program: Program, results: Sequence[MutationResult]) -> Iterator[Text]:
    for result in results:
        for mutant in result.having(Fate.SURVIVED):
            note = " (no session reaches it)" if mutant in result.unreached else ""
            heading = visible(f"{mutant}{note}")
            yield Text.assemble(("SURVIVED ", "bold yellow"), (heading, "bold"))
            yield from (*_diff(mutant), Text())
    for result in results:
        # A session that conforms can kill mutants even if it left no data on what it reaches.
        unused = [each for each in result.coverage.sessions if not each.conforms]
        yield from left_out(program, result.coverage.subject, unused)
        for case in result.unusable:
            reason = "it passed once, and then failed on an unchanged copy of the program"
            yield Text(visible(f"not counted: {program.target(case)}: {reason}"), "yellow")
        yield from _details(result)
        yield Text(label(result.coverage.subject, len(results)) + _summary(result), "bold")


def saving_report(notes: Sequence[str]) -> Iterator[Text]:
    if notes:
        yield from (*(Text(visible(note)) for note in notes), Text())


def _diff(mutant: Mutant) -> Iterator[Text]:
    for sign, style, lines in zip("-+", ("red", "green"), mutant.lines, strict=True):
        yield from (Text(visible(f"{sign}{line}".expandtabs(4)), style) for line in lines)


def _details(result: MutationResult) -> Iterator[Text]:
    failed, runaway, timed_out = (len(result.having(fate)) for fate in KILLED)
    yield Text(
        f"killed: {failed:,} by a session's verdict, "
        f"{runaway:,} by the bound on steps or memory, {timed_out:,} by a timeout"
    )
    if invalid := len(result.having(Fate.INVALID)):
        yield Text(f"not counted: {counted(invalid, 'change')} that did not compile or did nothing")
    for mutant in result.having(Fate.EQUIVALENT):
        reason = result.selection.marks[mutant].reason
        yield Text(visible(f"not counted: {mutant}: marked as equivalent: {reason}"))
    if len(result.fates) < (population := result.selection.population):
        yield Text(f"a sample: {len(result.fates):,} of {population:,} changes were made")


def _summary(result: MutationResult) -> str:
    killed, total = result.score
    survivors, undecided = result.having(Fate.SURVIVED), len(result.having(None))
    score = f" ({percentage(killed, total)})" if total and not undecided else ""
    summary = f"{counted(total, 'mutant')}: {killed:,} killed{score}, {len(survivors):,} survived"
    if unreached := len(result.unreached.intersection(survivors)):
        summary += f" ({unreached:,} that no session reaches)"
    if undecided:
        return f"incomplete: {summary}, {undecided:,} undecided when time ran out"
    return summary
