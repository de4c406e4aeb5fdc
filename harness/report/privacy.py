"""Hiding what no report may quote: lines typed with the echo off, and redacted text.

Each hidden character gives way to one of as many bytes, so every offset and column stays true.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from rich.text import Text

from harness.report.diff import Screen
from harness.run.model import Transcript
from harness.suite.model import Input
from harness.suite.rules import Rules
from harness.text import decoded, encoded
from harness.verdict.causes import Cause, Diagnosis
from harness.verdict.checks import Field, Finding
from harness.verdict.judge import Result
from harness.verdict.results import Row

_Record = TypeVar("_Record", Field, Cause)
_STARS = {1: "*", 2: "\u00b7", 3: "\u2022", 4: "\U0001d107"}
_TELLING_WORD = re.compile(r"\w{4,}")


@dataclass(frozen=True)
class Mask:
    rules: Rules = field(default_factory=Rules)
    typed: re.Pattern[str] | None = None
    """Matches the unechoed lines. They are hidden wherever they show, as in a variable."""
    words: frozenset[str] = frozenset()
    """The words of redacted text, which a variable or a file may hold without the rest of it."""
    keys: frozenset[int] = frozenset()
    """The keystrokes of a password, from 0. A single key is too common to hide everywhere."""

    @classmethod
    def of(
        cls, rules: Rules, given: Input, runs: Iterable[Transcript], recording: bytes | None = None
    ) -> Self:
        lines, runs, words = given.lines, list(runs), set[str]()
        unechoed = set[bytes]()
        keys = frozenset(i for run in runs for i in run.password_keys if i < len(lines))
        if given.is_keys:
            unechoed = set(b"".join(lines[i] for i in sorted(keys)).splitlines())
        elif not given.is_piped:  # A pipe has no echo, and yet holds no secret.
            unechoed = {lines[i] for run in runs for i in run.unechoed if i < len(lines)}
            unechoed |= set() if recording is None else _not_shown(lines, recording)
        typed = sorted({decoded(line).strip() for line in unechoed} - {""}, key=len, reverse=True)
        for run in runs if rules.redactions else ():
            text = decoded(run.output + b"\n" + run.stderr)
            for span in rules.of(run.implementation).compared(text)[1]:
                words.update(_TELLING_WORD.findall(text, span.start, span.stop))
        if words:
            words.difference_update(_TELLING_WORD.findall(decoded(recording or b"")))
        secret = frozenset(w for w in words if not any(w in p.pattern for p in rules.redactions))
        choices = "|".join(map(re.escape, typed))
        pattern = re.compile(rf"(?<!\w)(?:{choices})(?!\w)") if typed else None
        return cls(rules, pattern, secret, keys)

    @classmethod
    def of_row(cls, row: Row) -> Self:
        runs = (result.transcript for result in row.results)
        return cls.of(row.program.rules, row.case.input, runs, row.case.expected.screen)

    def text(self, text: str) -> str:
        if self.typed:
            text = self.typed.sub(lambda match: _starred(match[0]), text)
        if self.words:
            text = _TELLING_WORD.sub(lambda m: _starred(m[0]) if m[0] in self.words else m[0], text)
        return text

    def line(self, line: Text) -> Text:
        return Text(self.text(line.plain), line.style, spans=line.spans)

    def content(self, content: bytes) -> bytes:
        return encoded(self.text(decoded(content))) if self.typed or self.words else content

    def output(self, output: bytes, implementation: str = "") -> bytes:
        """Hide the redacted text too, which only a saved recording may show."""
        if not self.rules.redactions:
            return self.content(output)
        text, parts, end = decoded(output), list[str](), 0
        for span in sorted(self.rules.of(implementation).compared(text)[1], key=lambda s: s.start):
            start = max(span.start, end)
            parts += text[end:start], _starred(text[start : span.stop])
            end = max(span.stop, end)
        return self.content(encoded("".join(parts) + text[end:]))

    def screen(self, label: str, run: Transcript, typed: Sequence[bytes] = ()) -> Screen:
        shown = self.output(run.output, run.implementation)
        return Screen(label, run.output, shown, run.echoes(typed))

    def file(self, label: str, content: bytes) -> Screen:
        return Screen(label, content, self.content(content))

    def input(self, given: Input) -> Input:
        keystrokes = (self._keystroke(*each) for each in enumerate(given.keystrokes))
        return replace(given, keystrokes=tuple(keystrokes))

    def run(self, run: Transcript) -> Transcript:
        output, stderr = (
            self.output(each, run.implementation) for each in (run.output, run.stderr)
        )
        return replace(run, output=output, stderr=stderr, files=None)

    def result(self, result: Result) -> Result:
        """Leave out the files and what was expected, which reports show through a `Diff`."""
        divergence, run = result.divergence, result.transcript
        if divergence and divergence.typed_number and divergence.typed_line:
            typed = self._keystroke(divergence.typed_number - 1, divergence.typed_line)
            divergence = replace(divergence, typed_line=typed)
        return replace(
            result,
            transcript=self.run(run),
            expected=b"",
            divergence=divergence,
            problems=tuple(map(self.text, result.problems)),
            findings=tuple(map(self._finding, result.findings)),
            file_differences=(),
        )

    def diagnosis(self, found: Diagnosis) -> Diagnosis:
        causes = tuple(self._hidden(each, "text", "evidence", "patch") for each in found.causes)
        return Diagnosis((), found.printed_by, causes, tuple(map(self.text, found.notes)))

    def _keystroke(self, index: int, typed: bytes) -> bytes:
        return encoded(_starred(decoded(typed))) if index in self.keys else self.content(typed)

    def _finding(self, finding: Finding) -> Finding:
        fields = tuple(self._hidden(each, "got", "computed") for each in finding.fields)
        return replace(finding, problems=tuple(map(self.text, finding.problems)), fields=fields)

    def _hidden(self, record: _Record, *names: str) -> _Record:
        texts: dict[str, Any] = {n: self.text(v) for n in names if (v := getattr(record, n))}
        return replace(record, **texts)


def _not_shown(lines: Sequence[bytes], screen: bytes) -> set[bytes]:
    missing, position = set(), 0
    for line in lines:
        if line in missing or (found := screen.find(line, position)) < 0:
            missing.add(line)
        else:
            position = found + len(line)
    return {line for line in missing if line not in screen}


def _starred(text: str) -> str:
    return "".join(each if each == "\n" else _STARS[len(encoded(each))] for each in text)
