"""What verdicts relied on, and the totals. Every report words them in this one way."""

from collections import Counter
from collections.abc import Iterator

from harness.text import counted, visible
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report

_PACINGS = {
    "recording": "paced by the recording, not by watching the process",
}


def tags(result: Result) -> list[str]:
    """Return a word for each thing that the verdict relied on, to show beside the verdict."""
    has = {
        "redacted": result.redactions,
        "paced by recording": result.transcript.pacing == "recording",
    }
    return [tag for tag in has if has[tag]]


def caveats(result: Result) -> Iterator[str]:
    """Say what the verdict relied on besides the bytes."""
    if result.verdict is Verdict.KNOWN:
        yield visible(f"known: {result.known_reason}")
    for pattern in result.redactions:
        yield visible(f"redacted: text that matches {pattern}")


def summary(report: Report) -> str:
    """Return the totals, as in `12 runs: 11 equal, 1 diverged; 5 tallies verified`."""
    results = report.results
    verdicts = Counter(result.verdict for result in results)
    counts = ", ".join(f"{verdicts[each]:,} {each.value}" for each in Verdict if verdicts[each])
    parts = [f"{counted(len(results), 'run')}: {counts or 'this shard has no case'}"]
    parts += [f"{count:,} {visible(kind)} verified" for kind, count in report.verified.items()]
    if report.expansions:
        equal = sum(result.verdict is Verdict.EQUAL for _, result in report.expansions)
        parts.append(f"{equal} of {len(report.expansions)} expansions match the published Python")
    if redacted := sum(bool(result.redactions) for result in results):
        parts.append(f"{counted(redacted, 'run')} redacted")
    pacings = Counter[str](result.transcript.pacing for result in results)
    parts += [
        f"{counted(pacings[p], 'run')} {words}" for p, words in _PACINGS.items() if pacings[p]
    ]
    if report.warnings:
        strict = ", which --strict makes a failure" if report.is_strict else ""
        parts.append(counted(len(report.warnings), "warning") + strict)
    return "; ".join(parts)
