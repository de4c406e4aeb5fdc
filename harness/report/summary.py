"""What verdicts relied on, and the totals. Every report words them in this one way."""

from collections import Counter
from collections.abc import Callable, Iterator

from harness.text import counted, visible
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report

_PACINGS = {
    "recording": "paced by the recording, not by watching the process",
    "timer": "paced by a timer, as only silence showed when to type or to stop",
}


def tags(result: Result) -> list[str]:
    """Return the words to show beside a verdict: what it relied on, and if there is a warning."""
    has = {
        "redacted": bool(result.redactions),
        "normalized": bool(result.normalizations),
        "timer": result.transcript.pacing == "timer",
        "recording-paced": result.transcript.pacing == "recording",
        "warning": bool(result.warnings),
    }
    return [tag for tag in has if has[tag]]


def excuses(result: Result) -> Iterator[str]:
    """Name the entries of the configuration that excused a difference."""
    if result.verdict is Verdict.KNOWN:
        yield visible(f"known: {result.known_reason}")
    for kind, used in (("redacted", result.redactions), ("normalized", result.normalizations)):
        yield from (visible(f"{kind}: text that matches {pattern}") for pattern in used)


def caveats(result: Result) -> Iterator[str]:
    """Say everything that the verdict relied on besides the bytes."""
    yield from excuses(result)
    if result.transcript.pacing in _PACINGS:
        yield _PACINGS[result.transcript.pacing]


def caveat_lines(report: Report, of: Callable[[Result], Iterator[str]] = caveats) -> list[str]:
    """Return a line for each caveat of each run."""
    return [
        f"{visible(row.label)} under {visible(result.implementation)}: {caveat}"
        for row in report.rows
        for result in row.results
        for caveat in of(result)
    ]


def counts(report: Report) -> dict[str, int]:
    """Count the verdicts. A run that is equal only once normalized is not counted as `equal`."""
    normalized = "equal once normalized"
    found = Counter(
        normalized if each.verdict is Verdict.EQUAL and each.normalizations else each.verdict.value
        for each in report.results
    )
    equal, *others = (verdict.value for verdict in Verdict)
    return {words: found[words] for words in (equal, normalized, *others) if found[words]}


def summary(report: Report) -> str:
    """Return the totals, as in `12 runs: 11 equal, 1 diverged; 5 tallies verified`."""
    results = report.results
    verdicts = ", ".join(f"{count:,} {words}" for words, count in counts(report).items())
    parts = [f"{counted(len(results), 'run')}: {verdicts or 'this shard has no case'}"]
    parts += [f"{count:,} {visible(kind)} verified" for kind, count in report.verified.items()]
    if report.expansions:
        equal = sum(result.verdict is Verdict.EQUAL for _, result in report.expansions)
        parts.append(f"{equal} of {len(report.expansions)} expansions match the published Python")
    if redacted := sum(bool(result.redactions) for result in results):
        parts.append(f"{counted(redacted, 'run')} redacted")
    for pacing, words in _PACINGS.items():
        if paced := sum(result.transcript.pacing == pacing for result in results):
            parts.append(f"{counted(paced, 'run')} {words}")
    if report.errors:
        parts.append(f"{counted(len(report.errors), 'mistake')} in the suite")
    if warnings := report.all_warnings:
        strict = ", which --strict makes a failure" if report.is_strict else ""
        parts.append(counted(len(warnings), "warning") + strict)
    return "; ".join(parts)
