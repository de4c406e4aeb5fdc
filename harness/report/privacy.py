"""Hiding what no report may quote: lines typed with the echo off, and redacted text.

Each hidden character gives way to one of as many bytes, so every offset and column stays true.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from rich.text import Text

from harness.run.model import Transcript
from harness.suite.model import Files, Input
from harness.suite.rules import Rules
from harness.text import decoded
from harness.verdict.judge import Result
from harness.verdict.results import Report, Row

_STARS = {1: "*", 2: "\u00b7", 3: "\u2022", 4: "\U0001d107"}
_TELLING_WORD = re.compile(r"\w{4,}")


@dataclass(frozen=True)
class Mask:
    redactions: tuple[re.Pattern[str], ...] = ()
    secrets: re.Pattern[str] | None = None
    """Matches what is hidden wherever it shows, as in a variable or a file."""

    @classmethod
    def of(
        cls, rules: Rules, given: Input, runs: Iterable[Transcript], recording: bytes | None = None
    ) -> Self:
        lines, runs, found = given.lines, list(runs), set[str]()
        if not given.is_keys:  # Keys are commands, and seldom have an echo.
            unechoed = {lines[i] for run in runs for i in run.unechoed if i < len(lines)}
            if recording is not None:
                unechoed |= _not_shown(lines, recording)
            found |= {decoded(line).strip() for line in unechoed} - {""}
        # A variable may hold only the telling part of a match.
        recorded = set(_TELLING_WORD.findall(decoded(recording or b""))) if rules.redactions else ()
        for pattern in rules.redactions:
            for text in {m[0] for run in runs for m in pattern.finditer(decoded(run.output))}:
                words = _TELLING_WORD.findall(text)
                found.update(w for w in words if w not in recorded and w not in pattern.pattern)
        choices = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        return cls(rules.redactions, re.compile(rf"(?<!\w)(?:{choices})(?!\w)") if found else None)

    @classmethod
    def of_row(cls, row: Row) -> Self:
        runs = (result.transcript for result in row.results)
        return cls.of(row.program.rules, row.case.input, runs, row.case.expected.screen)

    def text(self, text: str) -> str:
        return self.secrets.sub(_starred, text) if self.secrets else text

    def line(self, line: Text) -> Text:
        return Text(self.text(line.plain), line.style, spans=line.spans)

    def content(self, content: bytes) -> bytes:
        return type(content)(self.text(decoded(content)).encode("utf-8", "surrogateescape"))

    def screen(self, output: bytes) -> bytes:
        text = decoded(output)
        for pattern in self.redactions:
            text = pattern.sub(_starred, text)
        return self.text(text).encode("utf-8", "surrogateescape")

    def input(self, given: Input) -> Input:
        return replace(given, keystrokes=tuple(map(self.content, given.keystrokes)))

    def run(self, run: Transcript) -> Transcript:
        return replace(run, output=self.screen(run.output), files=self.files(run.files))

    def result(self, result: Result) -> Result:
        divergence = result.divergence
        if divergence and divergence.typed_line:
            divergence = replace(divergence, typed_line=self.content(divergence.typed_line))
        findings = tuple(
            replace(
                each,
                problems=tuple(map(self.text, each.problems)),
                fields=tuple(replace(f, got=f.got and self.text(f.got)) for f in each.fields),
            )
            for each in result.findings
        )
        files = tuple(
            replace(each, expected=self._file(each.expected), actual=self._file(each.actual))
            for each in result.file_differences
        )
        return replace(
            result,
            transcript=self.run(result.transcript),
            expected=self.screen(result.expected),
            divergence=divergence,
            problems=tuple(map(self.text, result.problems)),
            findings=findings,
            file_differences=files,
        )

    def files(self, files: Files | None) -> Files | None:
        return files and {name: self._file(each) or each for name, each in files.items()}

    def _file(self, content: bytes | str | None) -> bytes | str | None:
        return self.content(content) if isinstance(content, bytes) else content


def concealed_row(row: Row) -> Row:
    if (mask := Mask.of_row(row)) == Mask():
        return row
    expected = replace(row.case.expected, screen=mask.content(row.case.expected.screen))
    case = replace(row.case, input=mask.input(row.case.input), expected=expected)
    return replace(row, case=case, results=tuple(map(mask.result, row.results)))


def concealed(report: Report) -> Report:
    return replace(report, rows=tuple(map(concealed_row, report.rows)))


def _not_shown(lines: Sequence[bytes], screen: bytes) -> set[bytes]:
    missing, position = set(), 0
    for line in lines:
        if line in missing or (found := screen.find(line, position)) < 0:
            missing.add(line)
        else:
            position = found + len(line)
    return {line for line in missing if line not in screen}


def _starred(match: re.Match[str]) -> str:
    sizes = (len(each.encode("utf-8", "surrogateescape")) for each in match[0])
    return "".join("\n" if c == "\n" else _STARS[n] for c, n in zip(match[0], sizes, strict=True))
