"""Commands that a report suggests, ready to be pasted into a shell."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from harness.installation import shipped_suite
from harness.suite.folder import nearest_suite
from harness.suite.model import Case, Program
from harness.text import visible


def harness_command(verb: str, program: Program, case: Case, *options: str) -> str:
    """It names the suite unless that is the one that the command would find from here."""
    suite, nearest = program.suite.resolve(), nearest_suite(Path.cwd())
    words = [*options]
    if suite != (nearest and nearest.resolve()):
        words += ["--shipped"] if suite == shipped_suite() else ["--suite", str(program.suite)]
    target = program.target(case)
    words = [*words, "--", target] if target.startswith("-") else [target, *words]
    return shell_words(["eml-harness", verb, *words])


def shell_words(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    escaped = word.replace("\\", "\\\\").replace("'", "\\'").encode("utf-8", "surrogateescape")
    return f"$'{visible(escaped.decode('ascii', 'surrogateescape'))}'"
