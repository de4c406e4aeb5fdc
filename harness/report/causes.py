"""The likely causes of a failure, and the writes to a name, for the console and as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, zip_longest

from rich.text import Text

from harness.explain.diagnosis import MOST_CAUSES, Diagnosis
from harness.explain.evidence import after_typing
from harness.explain.history import WriteHistory
from harness.report.console import cause_lines, wrapped
from harness.suite.documents import suggestion
from harness.suite.model import Input
from harness.text import counted, listed, visible

_MOST_WRITES = 60


def diagnosis_lines(diagnosis: Diagnosis) -> Iterator[Text]:
    if not (diagnosis.causes or diagnosis.notes):
        return
    names = visible(listed([result.implementation for result in diagnosis.results]))
    yield from (Text(), Text(f"  Likely causes of the difference in {names}:", "bold"))
    for rank, cause in enumerate(diagnosis.causes, start=1):
        place = (visible(str(cause.place)), "bold cyan")
        yield Text.assemble(f"    {rank}. ", place, visible(f" ({cause.implementation})"))
        yield from cause_lines(cause, 7)
    for note in diagnosis.notes:
        yield from wrapped(note, 4)


def history_lines(history: WriteHistory, typed: Input, is_full: bool) -> Iterator[Text]:
    name, side = visible(history.name), visible(history.implementation)
    yield Text()
    if history.writes is None:
        yield Text(f"  Writes are listed only for EML and Python, so not for {side}.")
        return
    if not history.writes:
        hint = "" if history.name in history.names else suggestion(history.name, history.names)
        yield Text(f"  {side} had not written to {name}{visible(hint) or '.'}")
    else:
        yield Text(f"  {side} wrote to {name} {counted(len(history.writes), 'time')}:", "bold")
    shown = history.writes if is_full else history.writes[-_MOST_WRITES:]
    if earlier := len(history.writes) - len(shown):
        yield Text(f"    ... {counted(earlier, 'earlier write')}, which --full lists", "dim")
    for write in shown:
        when = visible(after_typing(typed, write.step))
        yield Text.assemble("    ", (visible(str(write.place)), "cyan"), f", {when}")
        yield Text(f"      | {visible(write.text.expandtabs(4))}", "dim")
        yield Text(f"        {name} = {visible(write.value)}")
    if history.is_cut:
        yield Text("    The run is too long to be traced further.", "yellow")


def causes_as_json(diagnoses: Sequence[Diagnosis]) -> str:
    """Return the causes of all distinct failures, taking each one's likeliest in turn."""
    causes = filter(None, chain(*zip_longest(*(each.causes for each in diagnoses))))
    document = {
        "version": 1,
        "causes": [asdict(cause) for cause in causes][:MOST_CAUSES],
        "failures": [
            {
                "implementations": [result.implementation for result in each.results],
                "printed_by": each.printed_by and each.printed_by._asdict(),
                "notes": each.notes,
            }
            for each in diagnoses
        ],
    }
    return json.dumps(document, indent=2) + "\n"
