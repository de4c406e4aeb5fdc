"""The result of `shrink` on the console."""

from collections.abc import Iterator

from rich.text import Text

from harness.report.console import difference, numbered
from harness.report.privacy import Mask
from harness.search.counterexample import Counterexample
from harness.text import counted, listed, visible
from harness.verdict.compare import groups
from harness.verdict.results import Row


def shrink_report(row: Row, shrunk: Counterexample, seconds: float) -> Iterator[Text]:
    given, rules = shrunk.given.input, row.program.rules
    mask = Mask.of(rules, given, shrunk.transcripts.values())
    before = counted(shrunk.lines_before_shrinking, "typed line")
    ending = ", then end of file" if given.has_eof else ""
    yield Text(visible(f"{row.label}: shrunk from {before} to {len(given.lines)}{ending}"), "bold")
    yield from numbered(mask.input(given).lines)
    if shrunk.is_minimal:
        yield Text("No edit that was tried makes it simpler.")
    else:
        advice = f"The time ran out after {seconds:g} s, so it may not be minimal; see --seconds."
        yield Text(advice, "yellow")
    sides = "; ".join(map(listed, groups(shrunk.transcripts.values(), rules)))
    yield from (Text(), Text(visible(f"On this input, these disagree: {sides}.")))
    yield from difference(*shrunk.pair, rules, mask)
