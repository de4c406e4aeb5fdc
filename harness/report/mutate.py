"""A mutation campaign on the console."""

import difflib
from collections.abc import Iterator
from itertools import islice

from rich.text import Text

from harness.coverage.sources import Sources
from harness.mutate.campaign import KILLED, MutationResult
from harness.mutate.execution import Fate
from harness.mutate.mutants import Mutant
from harness.report.coverage import left_out
from harness.suite.model import Program
from harness.text import counted, percentage, visible

_STYLES = {"-": "red", "+": "green"}


def mutate_report(program: Program, sources: Sources, campaign: MutationResult) -> Iterator[Text]:
    for mutant, fate in campaign.fates.items():
        if fate is Fate.SURVIVED:
            yield from _survivor(sources, mutant, is_reached=mutant not in campaign.unreached)
            yield Text()
    yield from left_out(program, campaign.sessions)
    for case in campaign.unusable:
        reason = "it passed once, and then failed on an unchanged copy of the program"
        yield Text(visible(f"not counted: {program.target(case)}: {reason}"), "yellow")
    yield from _summary(campaign)


def _survivor(sources: Sources, mutant: Mutant, *, is_reached: bool) -> Iterator[Text]:
    module = sources.modules[mutant.module]
    note = "" if is_reached else " (no session reaches it)"
    heading = visible(f"{sources.shown(module)}:{mutant.line}: {mutant.change}{note}")
    yield Text.assemble(("SURVIVED ", "bold yellow"), (heading, "bold"))
    old, new = module.text.split("\n"), mutant.edit.applied(module.text).split("\n")
    for line in islice(difflib.unified_diff(old, new, lineterm="", n=0), 3, None):
        yield Text(visible(line.expandtabs(4)), _STYLES.get(line[0], "dim"))


def _summary(campaign: MutationResult) -> Iterator[Text]:
    killed, survived = campaign.count(*KILLED), campaign.count(Fate.SURVIVED)
    unreached = sum(campaign.fates[mutant] is Fate.SURVIVED for mutant in campaign.unreached)
    yield Text(
        f"killed: {campaign.count(Fate.FAILED):,} by a session's verdict, "
        f"{campaign.count(Fate.RUNAWAY):,} by the bound on steps or memory, "
        f"{campaign.count(Fate.TIMED_OUT):,} by a timeout"
    )
    if invalid := campaign.count(Fate.INVALID):
        yield Text(f"not counted: {counted(invalid, 'change')} that did not compile or did nothing")
    if len(campaign.fates) < campaign.population:
        yield Text(
            f"a sample: {len(campaign.fates):,} of {campaign.population:,} changes were made"
        )
    parts = [
        f"{killed:,} killed ({percentage(killed, campaign.counted)})",
        f"{survived:,} survived",
    ]
    if unreached:
        parts[-1] += f" ({unreached:,} that no session reaches)"
    if undecided := campaign.count(None):
        parts.append(f"{undecided:,} undecided when time ran out")
    yield Text(f"{counted(campaign.counted, 'mutant')}: {', '.join(parts)}", "bold")
