"""The smallest input of a failure and its likely causes, for the console and as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, zip_longest

from rich.text import Text

from harness.report.console import besides_lines, cause_lines, difference, numbered, wrapped
from harness.report.privacy import Mask
from harness.suite.rules import Rules
from harness.text import counted, decoded, listed, visible
from harness.verdict.causes import MOST_CAUSES, Comparison, Diagnosis

_MOST_LINES, _MOST_REPLY_LINES = 40, 6


def smallest_lines(found: Comparison, rules: Rules) -> Iterator[Text]:
    yield from _input("The smallest input that shows it", found, rules)
    yield from difference(found.sound, found.suspect, rules, _mask(found, rules))


def passing_lines(found: Comparison, rules: Rules) -> Iterator[Text]:
    yield from _input("The nearest input on which they agree", found, rules)
    run = _mask(found, rules).run(found.sound)
    reply = decoded(run.output[max(run.typed_at, default=0) :]).split("\n")[1:]
    yield from (Text(f"        | {visible(line)}", "dim") for line in reply[:_MOST_REPLY_LINES])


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


def causes_as_json(diagnoses: Sequence[Diagnosis], rules: Rules, mask: Mask) -> str:
    """Return the causes of all distinct failures, taking each one's likeliest in turn."""

    def typed(found: Comparison | None) -> list[str] | None:
        return [mask.text(decoded(line)) for line in _lines(found, rules)] if found else None

    shown = [mask.diagnosis(each) for each in diagnoses]
    causes = filter(None, chain(*zip_longest(*(each.causes for each in shown))))
    failures = [
        {
            "implementations": [result.implementation for result in each.results],
            "printed_by": each.printed_by and each.printed_by._asdict(),
            "input": typed(each.smallest),
            "passing_input": typed(each.passing),
            "notes": masked.notes,
        }
        for each, masked in zip(diagnoses, shown, strict=True)
    ]
    document = {
        "version": 1,
        "causes": list(map(asdict, causes))[:MOST_CAUSES],
        "failures": failures,
    }
    return json.dumps(document, indent=2) + "\n"


def _mask(found: Comparison, rules: Rules) -> Mask:
    """What is left of a password after shrinking is no longer the case's own line."""
    return Mask.of(rules, found.input, (found.sound, found.suspect))


def _lines(found: Comparison, rules: Rules) -> Sequence[bytes]:
    return _mask(found, rules).input(found.input).lines


def _input(title: str, found: Comparison, rules: Rules) -> Iterator[Text]:
    given = found.input
    size = counted(len(given.lines), "key" if given.is_keys else "line") + besides_lines(given)
    shown = f", of which the last {_MOST_LINES}" if len(given.lines) > _MOST_LINES else ""
    yield from (Text(), Text(f"  {title}, {size}{shown}:", "bold"))
    yield from list(numbered(_lines(found, rules)))[-_MOST_LINES:]
