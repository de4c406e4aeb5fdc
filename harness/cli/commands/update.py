import math
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click
from rich.text import Text

from harness.api.alignment import Doubt, is_alike
from harness.api.renewal import Refusal, Renewal, is_draft
from harness.api.update import Updater, save_renewal
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, say, selected
from harness.report.console import diff_lines, difference
from harness.report.diff import Diff, Screen, aligned, edit_key, split_lines
from harness.report.failure import FileDiff
from harness.report.output import indented, print_lines, progress
from harness.report.privacy import Mask
from harness.run.pool import Pool
from harness.suite.cases import stated_settings
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.keystrokes import with_typed
from harness.suite.model import Expected, Input, Selection
from harness.suite.rules import Rules
from harness.suite.selection import runnable
from harness.text import counted, decoded, encoded, listed, visible
from harness.verdict.differences import file_differences, stderr_differences
from harness.verdict.results import Row, check_programs

_FATES = {"accept": "accepted", "reject": "rejected", "skip": "skipped"}
_LINES_SHOWN, _MOST_CHANGES = 400, 30
_UNSEEN = "  hidden text, or the places of unechoed keystrokes"
_Change = tuple[Hashable, Iterable[Text]]
"""What tells a change from the others, and its display."""


@click.command("update")
@options.targets
@options.suite
@click.option("--yes", "-y", is_flag=True, help="Accept every change that is not refused.")
@click.option("--trust", metavar="NAME", help="Take the screens from this implementation alone.")
@click.option(
    "--answer",
    "answers",
    type=(str, str),
    multiple=True,
    metavar="PROMPT LINE",
    help="Type LINE at a new prompt that contains PROMPT; repeatable.",
)
@options.jobs
def command(
    targets: Sequence[str],
    root: Path | None,
    yes: bool,
    trust: str | None,
    answers: Sequence[tuple[str, str]],
    jobs: int | None,
) -> None:
    """Review changed screens and files, and keep the new ones. Record cases that have no screen.

    Each typed line stays with its prompt. A screen is refused if the implementations disagree on
    it, if one does not reproduce it, or if the program's checks object.
    """
    if not all(prompt.strip() for prompt, _ in answers):
        raise click.UsageError("--answer: an empty PROMPT would fit every prompt")
    given = {}
    for prompt, line in sorted(answers, key=lambda answer: -len(answer[0])):
        pattern = re.compile(r"\s+".join(map(re.escape, prompt.split())))
        given[pattern] = _line(os.fsencode(line), "--answer")
    suite = replace(open_suite(root, to_write=True), has_drafts=True)
    with selected(suite, targets) as chosen, Pool(jobs) as pool:
        for bundle in filter(None, (each.program.bundle for each in chosen)):
            raise SuiteError(f"{bundle}: a bundle is not updated; `import` it first")
        if trust:
            runnable(chosen, [trust], "--trust")
        with progress(math.inf) as show:
            report = check_programs(pool, runnable(chosen, ()), show=show)
        if report.errors:
            raise SuiteError(*report.errors)
        updater = Updater(pool, trust, given, (lambda *_: None) if yes else _ask_for_line)
        proposals = list(updater.proposals(report.rows))
        _show_refusals([(row, each) for row, each in proposals if isinstance(each, Refusal)])
        renewals = [each for _, each in proposals if isinstance(each, Renewal)]
        fates = dict.fromkeys((row.label for row in report.rows), "unchanged")
        fates |= {row.label: "refused" for row, _ in proposals} | dict(_review(renewals, yes))
        done = {label for label, fate in fates.items() if fate in ("accepted", "unchanged")}
        diverging = _diverging(pool, suite, chosen, done) if trust else {}
    for name, labels in diverging.items():
        print(visible(f"{name} now diverges in {_cases(labels)}"))
    tally = Counter(fates.values())
    counts = ", ".join(
        f"{tally[f]:,} {f}" for f in (*_FATES.values(), "refused", "unchanged") if tally[f]
    )
    print(f"{counted(len(fates), 'screen')}: {counts}")
    sys.exit(NONCONFORMING if diverging or len(done) < len(fates) else 0)


def _cases(labels: Sequence[str]) -> str:
    return labels[0] if len(labels) == 1 else f"{len(labels):,} cases: {listed(labels)}"


def _show_refusals(refusals: Sequence[tuple[Row, Refusal]]) -> None:
    """Show each reason once, with the details of the first case that it holds for."""
    by_reason = defaultdict[object, list[tuple[Row, Refusal]]](list)
    for row, refusal in refusals:
        by_reason[row.program.name, refusal.args[0]].append((row, refusal))
    for group in by_reason.values():
        row, refusal = group[0]
        mask = Mask.of_row(row)
        heading = Text(visible(f"REFUSED {_cases([row.label for row, _ in group])}"), "bold red")
        first, *rest = (Text(f"  {visible(mask.text(why))}") for why in refusal.args)
        runs = difference(*refusal.runs, row.program.rules, mask) if refusal.runs else ()
        print_lines([heading, first, *runs, *rest, Text()])


def _review(renewals: Sequence[Renewal], yes: bool) -> Iterator[tuple[str, str]]:
    """Save each case whose changes are all accepted, and yield its label and fate.

    Changes that touch just the same cases stand or fall together, so they are one question.
    """
    found: dict[Hashable, tuple[Iterable[Text], dict[str, None]]] = {}
    for renewal in renewals:
        for key, lines in list(_changes(renewal)) or [(None, [Text(_UNSEEN)])]:
            _, touched = found.setdefault((renewal.row.program.name, key), (lines, {}))
            touched[renewal.row.label] = None
    questions = defaultdict[tuple[str, ...], list[Iterable[Text]]](list)
    for lines, touched in found.values():
        questions[tuple(touched)].append(lines)
    replies: dict[tuple[str, ...], str] = {}
    stale = set[str]()  # Cases whose files were to change, and stay as they are.
    for renewal in renewals:
        row, fate = renewal.row, "accepted"
        if f"{row.program.name}/{row.case.source}" in stale:
            say(f"{row.label} is skipped, as it starts from the files of {row.case.source}")
            fate = "skipped"
        for labels in (each for each in questions if row.label in each):
            if fate != "accepted":
                break
            if labels not in replies:
                heading = Text(visible(f"CHANGED {_cases(labels)}"), "bold yellow")
                print_lines(
                    chain([heading], *(chain(part, [Text()]) for part in questions[labels]))
                )
                replies[labels] = "accepted" if yes else _ask()
            fate = replies[labels]
        if fate == "accepted":
            save_renewal(renewal)
        elif renewal.case.expected.files != row.case.expected.files or is_draft(row.case):
            stale.add(row.label)
        yield row.label, fate


def _changes(renewal: Renewal) -> Iterator[_Change]:
    row, new, old = renewal.row, renewal.case, renewal.row.case
    mask = Mask.of_row(replace(row, case=new) if is_draft(old) else row)
    notes = [f'the prompt "{p}" has gone, and its line is dropped' for p in sorted(renewal.gone)]
    if is_draft(old):
        notes.append(f"{row.label} is new, with {', '.join(stated_settings(new)) or 'no settings'}")
    if ignored := new.input.ignore[len(old.input.ignore) :]:
        notes.append(f"these vary from run to run, and are not compared: {', '.join(ignored)}")
    if new.expected.typed_at and not old.expected.typed_at:
        notes.append("the places at which unechoed keystrokes are typed")
    yield from ((note, [Text(visible(mask.text(f"  {note}")))]) for note in notes)
    yield from _differences(mask, old.expected, new.expected, tuple(renewal.gone))
    for name, known in renewal.pins.items():
        heading = f"  the [[known]] divergence of {name} is pinned to this ({known.reason})"
        heading += "".join(f"; {key} {value}" for key, value in (known.ending or {}).items())
        parts = dict(_differences(mask, new.expected, known.pinned or new.expected))
        yield (heading, *parts), chain([Text(visible(heading))], *parts.values())


def _differences(
    mask: Mask, old: Expected, new: Expected, gone: tuple[str, ...] = ()
) -> Iterator[_Change]:
    yield from _edits(mask.output(old.screen), mask.output(new.screen), gone)
    stderr = stderr_differences(old.stderr, new.stderr, Rules())
    for each in stderr + file_differences(old.files, new.files):
        name, kind, problem, diff = FileDiff.of(each, mask)
        texts = diff.old.shown, diff.new.shown
        edits = () if diff.is_binary else frozenset(key for key, _ in _edits(*texts))
        lines = chain([Text(visible(problem), "bold")], diff_lines(diff, _LINES_SHOWN))
        yield (name, kind, edits or texts), indented(lines, 2)


def _edits(old: bytes, new: bytes, gone: tuple[str, ...] = ()) -> Iterator[_Change]:
    """Yield each changed line, or run of lines, with a diff that shows it alone."""
    olds, news = split_lines(old), split_lines(new)

    def shown(was: range, now: range) -> Iterator[Text]:
        start, end = b"".join(olds[: was.start]), b"".join(olds[was.stop : was.stop + 1])
        parts = olds[was.start : was.stop], news[now.start : now.stop]
        before, after = (start + b"".join(each) + end for each in parts)
        diff = Diff(Screen("", before, before), Screen("", after, after))
        yield from diff_lines(diff, _LINES_SHOWN)

    keys = set[Hashable]()
    for was, now in _changed_lines(olds, news):
        if len(keys) == _MOST_CHANGES:  # The rest is one change, which no other screen shares.
            yield (old, new), shown(range(was.start, len(olds)), range(now.start, len(news)))
            return
        before, after = b"".join(olds[was.start : was.stop]), b"".join(news[now.start : now.stop])
        for prompt in gone:  # What was typed there differs from case to case.
            start = re.escape(encoded(prompt))
            before = re.sub(b"(?m)^" + start + b".*", b"", before)
        if (key := edit_key(decoded(before), decoded(after))) not in keys:
            keys.add(key)
            yield key, shown(was, now)


def _changed_lines(olds: list[bytes], news: list[bytes]) -> Iterator[tuple[range, range]]:
    """Pair lines one by one where they are alike, so that a change does not hide its neighbour."""
    for is_same, was, now in aligned(olds, news):
        while not is_same and was and now:
            is_pair = len(was) == len(now) or is_alike(decoded(olds[was[0]]), decoded(news[now[0]]))
            i, j = (1, 1) if is_pair else (1, 0) if len(was) > len(now) else (0, 1)
            yield was[:i], now[:j]
            was, now = was[i:], now[j:]
        if not is_same and (was or now):
            yield was, now


def _diverging(
    pool: Pool, suite: Suite, chosen: Sequence[Selection], labels: set[str]
) -> dict[str, list[str]]:
    """Check these cases as they are saved, and return those in which each implementation fails."""
    found = defaultdict[str, list[str]](list)
    saved = replace(Suite.open(suite.root), has_drafts=True)  # Its pins may be new.
    narrowed = [
        Selection(s.program, tuple(case for case in s.cases if s.program.target(case) in labels))
        for s in (saved.selection(each.program.name) for each in chosen)
    ]
    for row in check_programs(pool, narrowed).rows:
        for result in chain(*row.failures):
            found[result.implementation].append(row.label)
    return found


def _line(text: bytes, origin: str) -> bytes:
    line, *more = with_typed(Input(), text + b"\n", origin).lines
    if more:
        raise SuiteError(f"{origin}: an answer is one line")
    return line


def _ask_for_line(row: Row, doubt: Doubt) -> bytes | None:
    print(visible(Mask.of_row(row).text(f"In {row.label}, {doubt.reason}.")))
    line = _read("What should every case type there (Ctrl-D leaves them alone)? ")
    return _line(line.rstrip(b"\r\n"), "the answer") if line else None


def _ask() -> str:
    while line := _read("[a]ccept, [r]eject or [s]kip? "):
        answer = line.decode(errors="replace").strip().lower()
        for word, fate in _FATES.items():
            if answer and word.startswith(answer):
                return fate
    say("there is no answer to read, so this is skipped; --yes accepts all")
    return "skipped"


def _read(question: str) -> bytes:
    print(question, end="", flush=True)
    if not (line := sys.stdin.buffer.readline()):
        print()
    return line
