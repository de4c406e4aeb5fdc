"""EML as a Python program, so that trying an edit does not mean parsing the whole file again."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import eml_interp
from harness.coverage.model import Subject
from harness.explain.tracing.statements import Statement, split_source
from harness.mutate.change import Edit
from harness.suite.commands import python_script

_INDENT = 4
_OVERLAY = re.compile(r"(\w+)\s*(?:\^\s*\+|⁺)")
_transpile = lru_cache(maxsize=1024)(eml_interp.transpile)


def expanded(subject: Subject, folder: Path) -> Subject:
    """Write the expansion of each module into `folder`, and return that as a Python subject."""
    files = tuple(
        replace(file, path=folder / f"{file.path.stem}.py", text=_transpile(file.text), items=())
        for file in subject.files
    )
    for file in files:
        file.path.write_text(file.text, "utf-8")
    for path in subject.entry.parent.iterdir():
        if path.is_file() and not (folder / path.name).exists():
            shutil.copy(path, folder)
    entry = folder / f"{subject.entry.stem}.py"
    return replace(subject, implementation=python_script("", entry), entry=entry, files=files)


def expanded_edit(eml: str, python: str, edit: Edit) -> Edit:
    """Return the edit of a module's expansion that matches an edit of its EML.

    Where it can, it expands only the statements that change. Raises `CompileError` if the edit is
    bad.
    """
    statements, edited = split_source(eml).statements, edit.applied(eml)
    old = [s for s in statements if s.start - s.indent <= edit.end and edit.start <= s.end]
    expansions = [found for each in old if (found := _expansion_of(each, eml, python))]
    if old and len(expansions) == len(old):
        first, last = expansions[0], expansions[-1]
        new = split_source(
            edited[old[0].start - old[0].indent : old[-1].end + len(edited) - len(eml)]
        )
        levels = sorted({each.indent for each in (*statements, *new.statements)})
        adds = any(token.text == "+=" for each in expansions for token in each.tokens)
        lines = (
            " " * (first.indent + _INDENT * (levels.index(s.indent) - levels.index(old[0].indent)))
            + _alone(new.written(s), adds)
            for s in new.statements
        )
        return Edit(first.start - first.indent, last.end, "\n".join(lines))
    return Edit(0, len(python), _transpile(edited))


@lru_cache(maxsize=1024)
def _expansion_of(statement: Statement, eml: str, python: str) -> Statement | None:
    """Return the statement of the expansion that one of the EML becomes, if that is certain."""
    ours, theirs = split_source(eml), split_source(python)
    text = ours.written(statement)
    twins = [each for each in ours.statements if ours.written(each) == text]
    with suppress(eml_interp.CompileError):
        forms = {_alone(text, adds) for adds in (False, True)}
        expansions = [each for each in theirs.statements if theirs.written(each) in forms]
        if len(expansions) == len(twins):
            return expansions[twins.index(statement)]
    return None


def _alone(statement: str, adds: bool) -> str:
    """Return the Python of one statement, from a setting in which any statement may stand.

    `adds` says whether an `x^+e` finds `x` declared.
    """
    before = {"elif": "if x:\n   pass\n  ", "except": "try:\n   pass\n  "}
    setting = before.get(statement.partition(" ")[0], "")
    body = "\n   pass" * statement.endswith(":")
    declared = overlay[1] if adds and (overlay := _OVERLAY.match(statement)) else ""
    text = _transpile(f"def f({declared}):\n while x:\n  {setting}{statement}{body}\n")
    return text.strip().split("\n")[-2 if body else -1].strip()
