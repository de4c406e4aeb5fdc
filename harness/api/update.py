"""Proposing a new recording for each case that no longer conforms, and saving those accepted."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.api.alignment import Aligned, Doubt, align, prompts_of
from harness.api.drafts import require_sound_source
from harness.api.renewal import (
    Refusal,
    Renewal,
    advice_to_record,
    disagreement,
    is_draft,
    new_pins,
    renewed,
)
from harness.run.pool import Pool
from harness.suite.cases import read_draft
from harness.suite.model import Case, Files, Implementation, Selection
from harness.suite.snapshots import read_case_folder
from harness.suite.writer import CaseChange, pin_changes, save, with_ignored
from harness.text import decoded
from harness.verdict.compare import groups
from harness.verdict.endings import ending_problems
from harness.verdict.judge import Result
from harness.verdict.results import Row, check_programs


@dataclass
class Updater:
    pool: Pool
    trust: str | None
    answers: dict[re.Pattern[str], bytes]
    ask: Callable[[Row, Doubt], bytes | None]
    """Returns what to type at a new prompt, if anyone says."""
    _put_to_user: set[re.Pattern[str]] = field(default_factory=set)
    _afters: dict[Path, Files] = field(default_factory=dict)
    """The `.after` folders, as they would be once all is accepted."""

    def proposals(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Renewal | Refusal]]:
        """Yield what would change, with each case after the one whose files it starts from."""
        asked = defaultdict[str, set[str]](set)
        for row in rows:
            for each in self._trusted(row)[:1]:
                run = _result(row, each).transcript
                asked[row.program.name] |= prompts_of(run, row.program.rules)
        for program in {row.program.name: row.program for row in rows if row.failures}.values():
            require_sound_source(program)
        for row in sorted(rows, key=_depth):
            folder = Path(row.case.origin).parent
            if folder / f"{row.case.source}.after" in self._afters:
                cases = (read_draft(folder, row.case.name, self._read_folder),)
                [again] = check_programs(self.pool, [Selection(row.program, cases)]).rows
                row = replace(again, all_cases=row.all_cases)
            try:
                renewal = self._proposal(row, asked[row.program.name])
            except Refusal as refusal:
                yield row, refusal
                continue
            if renewal and renewal.case.has_after:
                after = folder / f"{row.case.name}.after"
                self._afters[after] = with_ignored(after, row.case, renewal.case)
            if renewal:
                yield row, renewal

    def _read_folder(self, path: Path) -> Files | None:
        return self._afters[path] if path in self._afters else read_case_folder(path)

    def _trusted(self, row: Row) -> list[Implementation]:
        """Return those that have a say. One that is `[[known]]` to diverge has none."""
        program, case = row.program, row.case
        own = [i for i in program.implementations if (case.name, i.name) not in program.known]
        return [each for each in own if each.name == self.trust] or own

    def _proposal(self, row: Row, asked: set[str]) -> Renewal | None:
        case, trusted, gone = row.case, self._trusted(row), frozenset[str]()
        is_stale = row.lacks_typed_at or any(_result(row, i).verdict.is_failure for i in trusted)
        if is_draft(case):
            is_source = any(other.source == case.name for other in row.all_cases)
            case = replace(case, has_after=case.has_after or is_source)
            case = renewed(self.pool, row, case, trusted or row.program.implementations)
        elif trusted and is_stale:
            lines, gone = self._aligned(row, trusted[0], asked)
            if lines != case.input.lines:
                case = replace(case, input=case.input.with_lines(lines))
            case = renewed(self.pool, row, case, trusted)
        elif not row.failures:
            return None
        # Under --trust, what a port prints now is not yet what it is meant to print.
        has_trust = [each.name for each in trusted] == [self.trust]
        pins = {} if has_trust else new_pins(self.pool, row, case)
        if case != row.case or pins or is_draft(case):
            return Renewal(row, case, pins, gone)
        if has_trust:
            return None
        raise Refusal("no new screen would mend it")

    def _aligned(self, row: Row, implementation: Implementation, asked: set[str]) -> Aligned:
        case, result = row.case, _result(row, implementation)
        has_moved = case.expected.typed_at not in (None, result.transcript.typed_at)
        if case.input.is_keys or case.input.is_piped or not (result.divergence or has_moved):
            return Aligned(case.input.lines)
        found = align(self.pool, implementation, case, row.program.rules, asked, self.answers)
        if isinstance(found, Aligned):
            return found
        if found.new_prompt is None:
            problems = ending_problems(case, result.transcript)
            raise Refusal(found.reason, *problems, *self._disagreement(row), advice_to_record(row))
        if (pattern := _pattern(found.new_prompt, case)) not in self._put_to_user:
            self._put_to_user.add(pattern)
            if (line := self.ask(row, found)) is not None:
                self.answers[pattern] = line
                return self._aligned(row, implementation, asked)
        advice = "if it is new, say what to type with --answer PROMPT LINE"
        raise Refusal(found.reason, *self._disagreement(row), f"{advice}; {advice_to_record(row)}")

    def _disagreement(self, row: Row) -> Iterator[str]:
        """A prompt that only one implementation shows is more likely its fault than new."""
        runs = (_result(row, each).transcript for each in self._trusted(row))
        if len(sides := groups(runs, row.program.rules)) > 1:
            yield f"on the old lines, {disagreement(sides)}"


def save_renewal(renewal: Renewal) -> None:
    root, name, case = renewal.row.program.suite, renewal.row.program.name, renewal.case
    pins = partial(pin_changes, root, name, case, renewal.pins)
    save(root, [CaseChange(name, case, renewal.row.case)], pins)


def _result(row: Row, implementation: Implementation) -> Result:
    return next(each for each in row.results if each.implementation == implementation.name)


def _pattern(prompt: str, case: Case) -> re.Pattern[str]:
    """Match the prompt in other cases too, where it quotes other numbers and other typed words."""
    typed = set(re.findall(r"\w+", decoded(b" ".join(case.input.lines)).lower()))
    parts = re.split(r"(\w+)", prompt)
    if all(word.isdigit() or word.lower() in typed for word in parts[1::2]):
        typed.clear()  # Or the pattern would have no word left.
    words = (r"\w+" if p.isdigit() or p.lower() in typed else re.escape(p) for p in parts)
    return re.compile(rf"\A{''.join(words)}\Z")


def _depth(row: Row) -> int:
    """Count the cases that this one starts from, directly or not, so that they come first."""
    if not row.case.source:
        return 0
    sources, chain = {case.name: case.source for case in row.all_cases}, [row.case.name]
    while (source := sources.get(chain[-1])) and source not in chain:
        chain.append(source)
    return len(chain)
