"""The likely causes of a failure, for the console and as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, zip_longest

from rich.text import Text

from harness.explain.diagnosis import MOST_CAUSES, Diagnosis
from harness.report.console import cause_lines, wrapped
from harness.text import listed, visible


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
