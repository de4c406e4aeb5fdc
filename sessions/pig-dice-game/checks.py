"""Pig's dice tallies, each checked twice.

Against the recording's, a difference gets a name: "face 3: recorded 9, got 10". Against the rolls
shown earlier in the same transcript, a tally is caught even if it is wrong everywhere alike.
"""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import takewhile, zip_longest
from typing import NamedTuple

from harness import Field, Finding

FACES = range(1, 7)

# Typed text follows a prompt, so it can never match one of these from the start of a line.
REQUEST = re.compile(r"choice> +5 *")
ROLLS = re.compile(r"[A-Za-z]+ rolls ([1-6](?:, [1-6])*) ")
HEADING = re.compile(r"(?P<total>\d+) rolls? so far:|No dice rolled yet\.")
ROW = re.compile(r" +(?P<face>\d+): *(?P<count>\d+)(?: +(?P<bar>#+))?")
SUMMARY = re.compile(
    r"Most often: (?P<face>\d+) \((?P<count>\d+) times?\)\. "
    r"A fair die would give each face (?P<share>\d+\.\d) of them\."
)

Fields = dict[str, str]


class Tally(NamedTuple):
    line: int
    fields: Fields
    unreadable: list[str]
    rolled: Counter[int]
    """What the transcript had shown by then."""


def check(transcript: bytes, recording: bytes) -> Iterator[Finding]:
    for shown, recorded in zip_longest(tallies(transcript), tallies(recording)):
        if shown is None:
            problems = ["the recording has a tally here; got none"]
            yield Finding("tallies", recorded.line, problems, table(recorded.fields, {}, {}))
            continue
        problems = [f"not a line of a tally: {line!r}" for line in shown.unreadable]
        if recorded is None:
            problems.append("the recording has no such tally")
        else:
            problems += differences("recorded", recorded.fields, shown.fields)
        recounted = recount(shown.rolled)
        problems += differences("the rolls shown make", recounted, shown.fields)
        fields = table(recorded.fields if recorded else {}, shown.fields, recounted)
        yield Finding("tallies", shown.line, problems, fields)


def table(recorded: Fields, shown: Fields, recounted: Fields) -> list[Field]:
    """A bar gets a row only if it says something other than the count beside it."""
    sources = (recorded, shown, recounted)
    rows = {name: [each.get(name) for each in sources] for name in recorded | shown | recounted}
    return [
        Field(name, *values)
        for name, values in rows.items()
        if not (name.startswith("bar of ") and values == rows[name.removeprefix("bar of ")])
    ]


def differences(source: str, expected: Fields, actual: Fields) -> Iterator[str]:
    for name in expected | actual:
        want, got = expected.get(name, "none"), actual.get(name, "none")
        if want != got:
            yield f"{name}: {source} {want}, got {got}"


def recount(rolled: Counter[int]) -> Fields:
    fields = {"total": str(rolled.total())}
    if not rolled:
        return fields
    for face in FACES:
        fields[f"face {face}"] = fields[f"bar of face {face}"] = str(rolled[face])
    commonest = min(FACES, key=lambda face: (-rolled[face], face))
    tenths = int(Fraction(10 * rolled.total(), len(FACES)) + Fraction(1, 2))
    return fields | {
        "most frequent face": str(commonest),
        "its count": str(rolled[commonest]),
        "fair share": f"{tenths // 10}.{tenths % 10}",
    }


def tallies(screen: bytes) -> Iterator[Tally]:
    """Whatever answers a request for the tally counts as one, however little it looks like it."""
    lines = screen.decode("utf-8", "replace").split("\n")
    rolled: Counter[int] = Counter()
    for index, line in enumerate(lines):
        if rolls := ROLLS.match(line):
            rolled.update(map(int, rolls[1].split(", ")))
        if HEADING.fullmatch(line) or (index and REQUEST.fullmatch(lines[index - 1])):
            block = list(takewhile(bool, lines[index:]))
            yield Tally(index + 1, *read_block(block), rolled.copy())


def read_block(lines: list[str]) -> tuple[Fields, list[str]]:
    fields: Fields = {}
    unreadable = []
    for line in lines:
        found = read_line(line)
        if not found or found.keys() & fields.keys():
            unreadable.append(line)
        fields = fields | found
    return fields, unreadable


def read_line(line: str) -> Fields:
    if match := HEADING.fullmatch(line):
        return {"total": match["total"] or "0"}
    if match := ROW.fullmatch(line):
        face, bar = match["face"], match["bar"] or ""
        return {f"face {face}": match["count"], f"bar of face {face}": str(len(bar))}
    if match := SUMMARY.fullmatch(line):
        return {
            "most frequent face": match["face"],
            "its count": match["count"],
            "fair share": match["share"],
        }
    return {}
