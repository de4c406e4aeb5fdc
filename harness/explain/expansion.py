"""EML as a Python program, so that trying an edit does not mean parsing the whole file again."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import eml_interp
from harness.coverage.model import Subject
from harness.explain.tracing.statements import split_source
from harness.mutate.change import Edit
from harness.suite.commands import python_script

_transpile = lru_cache(maxsize=256)(eml_interp.transpile)


def expanded(subject: Subject, folder: Path) -> Subject:
    """Write the expansion of each module into `folder`, and return that as a Python subject."""
    files = tuple(
        replace(file, path=folder / f"{file.path.stem}.py", text=_transpile(file.text), items=())
        for file in subject.files
    )
    for file in files:
        file.path.write_text(file.text, "utf-8")
    for path in subject.entry.parent.iterdir():
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path)
    entry = folder / f"{subject.entry.stem}.py"
    return replace(subject, implementation=python_script("", entry), entry=entry, files=files)


def expanded_edit(eml: str, python: str, edit: Edit) -> Edit:
    """Return the edit of a module's expansion that matches an edit of its EML.

    Where it can, it expands the one statement alone. Raises `CompileError` if the edit is bad.
    """
    spans, edited = _spans(eml), edit.applied(eml)
    for start, end in spans:
        if start <= edit.start and edit.end <= end:
            old = _alone(eml[start:end])
            twins = [span for span in spans if eml[slice(*span)] == eml[start:end]]
            expansions = [span for span in _spans(python) if python[slice(*span)] == old]
            if len(expansions) == len(twins):
                new = _alone(edited[start : end + len(edited) - len(eml)])
                return Edit(*expansions[twins.index((start, end))], new)
    return Edit(0, len(python), _transpile(edited))


def _spans(text: str) -> list[tuple[int, int]]:
    return [(each.tokens[0].start, each.tokens[-1].end) for each in split_source(text).statements]


def _alone(statement: str) -> str:
    """Return the Python of one statement, from a setting in which any statement may stand."""
    before = {"elif": "if x:\n   pass\n  ", "except": "try:\n   pass\n  "}
    setting = before.get(statement.partition(" ")[0], "")
    body = "\n   pass" * statement.endswith(":")
    lines = _transpile(f"def f():\n while x:\n  {setting}{statement}{body}\n").strip().split("\n")
    return lines[-2 if body else -1].strip()
