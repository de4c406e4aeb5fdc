"""The `[[equivalent]]` entries of `conformance.toml`: mutants that no input could kill."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from harness.mutate.mutants import Mutant
from harness.suite.documents import Table


@dataclass(frozen=True)
class Mark:
    """It names a mutant by its text, so that it stays right when lines move."""

    file: Path
    original: str
    mutant: str
    line: int
    """0 unless the text alone fits several places."""
    reason: str
    table: Table


def read_marks(suite: Path, warn: Callable[[str], None]) -> list[Mark]:
    file = suite / "conformance.toml"
    if not os.path.lexists(file):
        return []
    marks = list(map(_mark, Table.read(file, "TOML").tables("equivalent")))
    for mark in marks:
        # The module of a bundle is named as if the bundle were a folder.
        if not any(os.path.isfile(suite / each) for each in (mark.file, mark.file.parent)):  # noqa: PTH113
            warn(str(mark.table.error("file", f"the suite has no file {mark.file}")))
    return marks


def marked(
    marks: Sequence[Mark], suite: Path, mutants: Sequence[Mutant], warn: Callable[[str], None]
) -> dict[Mutant, Mark]:
    """Return the mutants that the marks name. Warn of a mark on their files that names none."""
    found: dict[Mutant, Mark] = {}
    for file, in_file in groupby(mutants, key=lambda mutant: mutant.file):
        path = os.path.realpath(file.name)
        own = [mark for mark in marks if os.path.realpath(suite / mark.file) == path]
        by_text = defaultdict[tuple[str, ...], list[Mutant]](list)
        for mutant in in_file if own else ():
            by_text[tuple(_squeezed("\n".join(each)) for each in mutant.lines)].append(mutant)
        for mark in own:
            alike = by_text[mark.original, mark.mutant]
            named = [each for each in alike if mark.line in (0, each.change.line)]
            if len(lines := sorted({each.change.line for each in named})) > 1:
                cause = f"missing; the text fits lines {', '.join(map(str, lines))}, so say which"
                raise mark.table.error("line", cause)
            if not named:
                warn(str(mark.table.error("mutant", f"{file.name} has no such mutant")))
            found |= dict.fromkeys(named, mark)
    return found


def _mark(table: Table) -> Mark:
    table.allow_only("file", "original", "mutant", "line", "reason")
    if not (reason := table.get("reason", str).strip()):
        raise table.error("reason", "say why no input can tell the mutant from the original")
    original, mutant = (_squeezed(table.get(key, str)) for key in ("original", "mutant"))
    return Mark(
        Path(table.word("file")), original, mutant, table.get("line", int, 0), reason, table
    )


def _squeezed(text: str) -> str:
    """Drop indentation and blank lines, which a mark need not repeat."""
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
