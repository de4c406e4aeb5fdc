"""Coverage as an LCOV tracefile, in the strict form that lcov 2 asks for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import eml_interp
from harness.instrument.coverage import Coverage, Item, items_of
from harness.search import store
from harness.text import visible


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


def unpacked(measured: Sequence[Coverage], lcov_file: Path) -> dict[str, Path]:
    """Write a bundle's modules where lcov can open them, and return their paths by name."""
    subjects = (each.subject for each in measured)
    modules = [f for each in subjects if each.implementation.is_in_bundle for f in each.files]
    folder = lcov_file.with_name(f"{lcov_file.name}.sources")
    if str(lcov_file) == "-" or (lcov_file.exists() and not lcov_file.is_file()):
        folder = store.folder() / store.fingerprint([each.text for each in modules])
    for each in modules:
        folder.mkdir(parents=True, exist_ok=True)
        if (
            not (copy := folder / each.path.name).is_file()
            or copy.read_bytes() != each.text.encode()
        ):
            eml_interp.files.require_replaceable(copy, "a copy of a bundle's module")
            eml_interp.files.write_noted(copy, each.text.encode())
    return {each.name: folder / each.path.name for each in modules}
