"""Who is the odd one out, and the likely reason, when the runs of one case do not all conform.

`interp` and `cpython` run the same EML, so a mistake in it shows in both. They count as one voice,
and a recording that one of them has just made is part of that voice.
"""

import codecs
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from harness.run.determinism import LIBFAKETIME_ADVICE, libfaketime
from harness.run.model import Ending, Usage
from harness.suite.documents import as_utf8
from harness.suite.model import Kind
from harness.text import common_length, counted, is_crlf, listed
from harness.verdict.compare import groups, same
from harness.verdict.judge import Result
from harness.verdict.results import Row

_NORMAL = (Ending.EXITED, Ending.WAITING)


class Blame(NamedTuple):
    odd_ones: tuple[str, ...]
    """Implementations, or `recording`; none if the evidence singles out nobody."""
    explanation: str


def blame(row: Row) -> Blame | None:
    """A run that the case's seed or clock could not reach is no evidence, for or against."""
    unreached = [each.implementation for each in row.results if _is_unreached(row, each)]
    others = tuple(each for each in row.results if each.implementation not in unreached)
    found = _by_agreement(replace(row, results=others))
    if unreached and not found:
        return Blame((), f"This case cannot judge {listed(unreached)}: its runtime is not covered.")
    if found and sys.version_info < (3, 14) and _differs_from_host(row):
        host = "{}.{}".format(*sys.version_info)
        reason = f"The likely reason: interp follows Python 3.14, and this host has only {host}."
        return Blame(found.odd_ones, f"{found.explanation} {reason}")
    return found


def _differs_from_host(row: Row) -> bool:
    """Say whether the interpreter differs from an expansion that runs on the host's Python."""
    runs = {result.implementation: result.transcript for result in row.results}
    ran = [each for each in row.program.implementations if each.name in runs]
    hosted = [i for i in ran if i.engine == "cpython" or (i.is_in_bundle and not i.engine)]
    pairs = product((each for each in ran if each.engine == "interp"), hosted)
    return not all(same(runs[a.name], runs[b.name], row.program.rules) for a, b in pairs)


def seed_and_clock_notes(row: Row, result: Result, names: Sequence[str]) -> Iterator[str]:
    """Say what these had to do with a failure, which the named implementations share."""
    if not (usage := _usage_of_failure(result)):
        return
    who = listed(names)
    if usage.seed is not None and not usage.is_covered:
        yield (
            f"The seed did not reach {who}: that runtime is not covered, so any random numbers "
            "were its own, and its logic may be right."
        )
    elif usage.seed is not None:
        drawn, peers = _drawn(result, result), _peers(row, result)
        theirs = "".join(f", and {listed(each)} {count:,}" for count, each in peers.items())
        yield f"By the end of that turn, {who} had drawn {counted(drawn, 'number')}{theirs}."
        if peers and drawn not in peers:
            yield (
                "A port that draws at other moments gets other numbers, even if its logic is right."
                if usage.drawn
                else "It may draw later, or use its own seed or a generator that is not covered."
            )
    if usage.clock and not usage.is_covered:
        reach = "only through libfaketime, which misses Go and static programs, and skips no sleep."
        yield f"The clock reaches {who} {reach}" if libfaketime() else LIBFAKETIME_ADVICE


def _usage_of_failure(result: Result) -> Usage | None:
    is_unmatched = not result.matches_recording and result.transcript.ending is not Ending.NOT_RUN
    return result.transcript.usage if is_unmatched else None


def _drawn(result: Result, failure: Result) -> int:
    """Count the numbers that a run had drawn at its first prompt after the failure's divergence."""
    usage, typed = result.transcript.usage, failure.divergence
    assert usage
    later = usage.drawn_at[typed.typed_number or 0 :] if typed else ()
    return (*later, usage.drawn)[0]


def _peers(row: Row, failure: Result) -> dict[int, list[str]]:
    """Group the covered runs that match the recording by how many numbers they had drawn."""
    peers: dict[int, list[str]] = {}
    for each in row.results:
        if each.matches_recording and each.transcript.usage and each.transcript.usage.is_covered:
            peers.setdefault(_drawn(each, failure), []).append(each.implementation)
    return peers


def _is_unreached(row: Row, result: Result) -> bool:
    if not (usage := _usage_of_failure(result)) or usage.is_covered:
        return False
    lacks_numbers = usage.seed is not None and set(_peers(row, result)) != {0}
    return lacks_numbers or bool(usage.clock and not libfaketime())


def _by_agreement(row: Row) -> Blame | None:
    results = row.results
    matching = [result.implementation for result in results if result.matches_recording]
    differing = [result for result in results if not result.matches_recording]
    names = [result.implementation for result in differing]

    if not differing:
        if any(finding.problems for result in results for finding in result.findings):
            return Blame(
                (), "The recording and every implementation agree, and the check finds them wrong."
            )
        return None
    if matching and row.case.recorded_by and _are_all_eml(row, [*matching, row.case.recorded_by]):
        return _with_fresh_recording(row, matching, differing)
    if matching:
        heading = "Odd one out" if len(names) == 1 else "Odd ones out"
        return Blame(
            tuple(names),
            f"{heading}: {listed(names)}. The recording agrees with {listed(matching)}.",
        )
    odd_ones, explanation = _with_none_matching(row)
    pairs = [(each.expected, each.transcript.output) for each in differing]
    pairs += ((row.case.expected.stderr, each.transcript.stderr) for each in differing)
    cause = next(filter(None, (recording_damage(*pair) for pair in pairs)), None)
    return Blame(odd_ones, f"{explanation} {cause}" if cause else explanation)


def _are_all_eml(row: Row, names: Sequence[str]) -> bool:
    engines = {each.name for each in row.program.implementations if each.kind is Kind.EML}
    return engines.issuperset(names)


def _with_fresh_recording(row: Row, matching: Sequence[str], differing: Sequence[Result]) -> Blame:
    names = [result.implementation for result in differing]
    ports = [each.transcript for each in differing if not _are_all_eml(row, [each.implementation])]
    agree = len(groups(ports, row.program.rules)) == 1 < len(ports)
    if agree and all(run.ending in _NORMAL for run in ports):
        others = listed([run.implementation for run in ports])
        words = f"Odd one out: the EML, which made the recording. {others} agree with each other."
        return Blame((*matching, "recording"), words)
    made = f"{row.case.recorded_by} has just made the recording, which is no evidence for the EML"
    return Blame((), f"{made}: either the EML or {listed(names)} may be wrong.")


def _with_none_matching(row: Row) -> Blame:
    results, rules = row.results, row.program.rules
    names = [result.implementation for result in results]
    if any(each.transcript.ending not in _NORMAL for each in results):
        return Blame((), "No implementation matches the recording.")
    if len(names) == 1:
        return Blame((), f"Only {names[0]} ran, so either it or the recording may be wrong.")
    if len(groups((result.transcript for result in results), rules)) == 1:
        if _are_all_eml(row, names):
            return Blame((), "Only the EML ran, so either it or the recording may be wrong.")
        return Blame(
            ("recording",), f"Odd one out: the recording. {listed(names)} agree with each other."
        )
    return Blame((), "No implementation matches the recording, and they differ among themselves.")


def line_editor_notes(result: Result) -> Iterator[str]:
    """Explain a CR after a typed line's echo, which is the first fault of most ports in Node."""
    at, screens = result.divergence, (result.transcript.output, result.expected)
    if at and at.typed_line is not None and screens[0].endswith(at.typed_line, 0, at.offset):
        ends = sorted(screen[at.offset : at.offset + 2] for screen in screens)
        if ends[0].startswith(b"\n") and ends[1] == b"\r\n":
            yield (
                "A line editor may have echoed this CR. For Node's readline, "
                "give createInterface `terminal: false`."
            )


class _Damage(NamedTuple):
    """What an editor or Git does to a `.screen`. It is named, and the run still fails."""

    cause: str
    cure: str
    erase: Callable[[bytes], bytes]
    """Removes the distinction, from either side."""


def _from_code_page(content: bytes) -> bytes:
    try:
        content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace").encode()
    return content


_CRLF = _Damage(
    "CRLF line ends",
    "save it with LF, and mark `*.screen`, `*.in` and `*.stderr` as `-text` in .gitattributes",
    lambda content: content.replace(b"\r\n", b"\n").replace(b"\r", b"\n"),
)
_DAMAGES = (
    _Damage(
        "being saved as UTF-16 or UTF-32",
        "save it as UTF-8",
        lambda content: content if content.startswith(codecs.BOM_UTF8) else as_utf8(content),
    ),
    _Damage(
        "a byte order mark (BOM)",
        "save it as UTF-8 without a BOM",
        lambda content: content.removeprefix(codecs.BOM_UTF8),
    ),
    _Damage("being saved in a Windows code page", "save it as UTF-8", _from_code_page),
    _CRLF,
    _Damage(
        "trailing spaces",
        "keep editors and commit hooks from trimming trailing whitespace in it",
        lambda content: b"\n".join(line.rstrip(b" \t") for line in content.split(b"\n")),
    ),
    _Damage(
        "its final newline",
        "keep editors and commit hooks from adding or removing a final newline",
        lambda content: content.rstrip(b"\n"),
    ),
)


def recording_damage(recording: bytes, output: bytes) -> str | None:
    """Give the cause and the cure, if how the recording was saved explains the difference."""
    if recording == output:
        return None
    if b"\r" not in recording and recording == output.replace(b"\r\n", b"\n"):
        cure = "if git took the CRs out of the recording, put `*.screen -text` in .gitattributes"
        return f"The program prints CRLF line ends where the recording has LF; {cure}."
    if _erased(recording, _DAMAGES) == _erased(output, _DAMAGES):
        needed = list(_DAMAGES)
        for each in reversed(_DAMAGES):
            rest = tuple(other for other in needed if other is not each)
            if _erased(recording, rest) == _erased(output, rest):
                needed.remove(each)
        causes = listed([each.cause for each in needed])
        cures = "; ".join(dict.fromkeys(each.cure for each in needed))
        return f"The recording differs only by {causes}. Run `eml-harness update`, or {cures}."
    # If the .in went the same way, its CRs were typed, and the program has gone another way too.
    if is_crlf(recording) and not is_crlf(output) and _diverges_at_cr(recording, output):
        return f"The recording has {_CRLF.cause} throughout; {_CRLF.cure}."
    return None


def _erased(content: bytes, damages: tuple[_Damage, ...]) -> bytes:
    for each in damages:
        content = each.erase(content)
    return content


def _diverges_at_cr(recording: bytes, output: bytes) -> bool:
    start = common_length(recording, output)
    return recording.startswith(b"\r", start) or output.startswith(b"\r", start)
