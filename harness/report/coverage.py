"""Coverage on the console, and as an LCOV tracefile in the strict form that lcov 2 asks for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from rich.text import Text

import eml_interp
from harness.instrument.coverage import Coverage, Item, Session, items_of
from harness.report.output import table
from harness.search import store
from harness.source.subject import SourceFile, Subject
from harness.suite.model import Program
from harness.text import counted, percentage, visible
from harness.verdict.judge import Verdict

_WIDTH = 100


def coverage_report(program: Program, measured: Sequence[Coverage]) -> Iterator[Text]:
    # Where time ran out before any session ended, nothing is known to have been missed.
    if begun := [each for each in measured if any(s.verdict for s in each.sessions)]:
        yield from _table(begun)
        files = [(file, each.counts(file)) for each in begun for file in each.subject.files]
        if missed := [line for file, counts in files for line in _missed(file, counts)]:
            yield from (Text(), *missed)
        yield Text()
    for coverage in measured:
        yield from left_out(program, coverage.subject, coverage.sessions)
    for coverage in measured:
        yield Text(label(coverage.subject, len(measured)) + _summary(coverage), "bold")


def label(subject: Subject, among: int) -> str:
    """Return the start of a summary, which names the subject unless it is the EML alone."""
    return "" if subject.is_eml and among == 1 else f"{visible(subject.name)}: "


def left_out(program: Program, subject: Subject, sessions: Sequence[Session]) -> Iterator[Text]:
    """Yield a line for each session that ended but does not count."""
    name = "the interpreter" if subject.is_eml else subject.name
    for session in sessions:
        if session.is_counted or session.verdict is None:
            continue
        if session.fails:
            reason = f"it fails on {name} ({session.verdict.value}); run `check`"
        elif session.verdict is Verdict.KNOWN:
            reason = f"it is a known divergence of {name}"
        else:
            reason = f"{name} left no data, as under `python -I` or when a signal ends it"
        line = visible(f"not counted: {program.target(session.case)}: {reason}")
        yield Text(line, "bold red" if session.fails else "yellow")


def _summary(coverage: Coverage) -> str:
    sessions = counted(sum(session.is_counted for session in coverage.sessions), "session")
    shares = {
        "statements": coverage.share(of_branches=False),
        "branches": coverage.share(of_branches=True),
    }
    late = sum(session.verdict is None for session in coverage.sessions)
    parts = [
        f"{hit:,} of {total:,} {noun}" + ("" if late else f" ({percentage(hit, total)})")
        for noun, (hit, total) in shares.items()
    ]
    summary = f"{sessions} ran {' and '.join(parts)}"
    if late:
        return f"incomplete: {summary}; time ran out before {counted(late, 'session')} ended"
    return summary


def _table(measured: Sequence[Coverage]) -> Iterator[Text]:
    rows = [("module", "statements", " branches", "missed lines")]
    for coverage in measured:
        subject = coverage.subject
        for file in subject.files:
            statements, branches = (
                "{}/{}".format(*coverage.share(of_branches=each, file=file))
                for each in (False, True)
            )
            path = file.path.relative_to(subject.entry.parent)
            name = visible(str(path) if subject.is_eml else f"{subject.name}: {path}")
            lines = ", ".join(_spans(coverage.counts(file)))
            rows.append((name, f"{statements:>10}", f"{branches:>9}", lines))
    return table([[Text(cell, "" if n else "bold") for cell in row] for n, row in enumerate(rows)])


def _spans(counts: Sequence[tuple[Item, int]]) -> Iterator[str]:
    """Yield the lines of each run of statements that were all missed."""
    statements = [(item.line, count) for item, count in counts if not item.is_branch]
    for has_run, run in groupby(statements, key=lambda each: each[1] > 0):
        if not has_run:
            lines = [line for line, _ in run]
            yield f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else str(lines[0])


def _missed(file: SourceFile, counts: Sequence[tuple[Item, int]]) -> Iterator[Text]:
    """Yield a line for each missed item that does not lie inside a statement that never ran."""
    if counts and not any(count for _, count in counts):
        yield Text.assemble((visible(file.name), "bold"), ": never imported")
        return
    lines, reported_to = file.text.split("\n"), 0
    missed = [item for item, count in counts if not count]
    for item in sorted(missed, key=lambda item: (item.line, item.is_branch)):
        if item.line <= reported_to:
            continue
        if not item.is_branch:
            reported_to = item.last_line
        text = visible(lines[item.line - 1].strip())
        text = text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."
        place = visible(f"{file.name}:{item.line}")
        yield Text.assemble((place, "bold"), f": {item.missed}: ", (text, "dim"))


def as_lcov(measured: Sequence[Coverage], copies: Mapping[str, Path]) -> str:
    """Return the tracefile. `copies` gives the path for each file whose name cannot be opened."""
    return "".join(
        f"{line}\n"
        for coverage in measured
        for file in coverage.subject.files
        if items_of(file)
        for line in _record(str(copies.get(file.name, file.name)), coverage.counts(file))
    )


def _record(path: str, counts: Sequence[tuple[Item, int]]) -> Iterator[str]:
    branches = [(item, count) for item, count in counts if item.is_branch]
    decided = Counter[int]()
    for item, count in branches:
        decided[item.line] += count
    lines = {item.line: count for item, count in counts if not item.is_branch}
    # To lcov, a line with branches ran if and only if one was taken. That gives an `except` a
    # count, and withholds it from a statement that never got as far as its decision.
    lines |= {line: count and (lines.get(line) or count) for line, count in decided.items()}

    yield "TN:"
    yield f"SF:{visible(path)}"
    for block, (_, outcomes) in enumerate(groupby(branches, key=lambda each: each[0].decision)):
        for branch, (item, count) in enumerate(outcomes):
            yield f"BRDA:{item.line},{block},{branch},{count if lines[item.line] else '-'}"
    yield f"BRF:{len(branches)}"
    yield f"BRH:{sum(count > 0 for _, count in branches)}"
    yield from (f"DA:{line},{count}" for line, count in sorted(lines.items()))
    yield f"LF:{len(lines)}"
    yield f"LH:{sum(map(bool, lines.values()))}"
    yield "end_of_record"


def unpacked(measured: Sequence[Coverage], lcov_file: Path | None) -> dict[str, Path]:
    """Write a bundle's modules where lcov can open them, and return their paths by name."""
    subjects = (each.subject for each in measured)
    modules = [f for each in subjects if each.implementation.is_in_bundle for f in each.files]
    if lcov_file and (lcov_file.is_file() or not lcov_file.exists()):
        folder = lcov_file.with_name(f"{lcov_file.name}.sources")
    else:
        folder = store.folder() / store.fingerprint([each.text for each in modules])
    for each in modules:
        folder.mkdir(parents=True, exist_ok=True)
        copy, content = folder / each.path.name, each.text.encode()
        if not (copy.is_file() and copy.read_bytes() == content):
            eml_interp.files.require_replaceable(copy, "a copy of a bundle's module")
            eml_interp.files.write_noted(copy, content)
    return {each.name: folder / each.path.name for each in modules}
