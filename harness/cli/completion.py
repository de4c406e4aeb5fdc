"""The shell's completion of programs and cases. It lists a suite's folders and opens no file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from harness.installation import shipped_suite
from harness.suite.cases import visible_entries
from harness.suite.errors import SuiteError
from harness.suite.folder import PARTS, nearest_suite

# The shell puts a completion on the command line unquoted, so other names are not offered.
_PLAIN_NAME = re.compile(r"[\w.+@/-]+")


def programs(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return _offered(_programs(_root(context), typed), typed)


def targets(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Offer the programs, and the cases as well once only one program is left."""
    names = _programs(root := _root(context), typed)
    if len(names) == 1:
        entries = _entries(root / "sessions" / names[0])
        names += [f"{names[0]}/{each.stem}" for each in entries if each.suffix == ".screen"]
    return _offered(names, typed)


def _root(context: click.Context) -> Path:
    given = shipped_suite() if context.params.get("shipped") else context.params.get("root")
    if isinstance(given, Path):
        return Path(os.path.expanduser(given))  # noqa: PTH111 - unlike Path's, it never raises
    return nearest_suite(Path.cwd()) or shipped_suite()


def _programs(root: Path, typed: str) -> list[str]:
    start, slash, _ = typed.partition("/")
    names = {each.name for part in PARTS for each in _entries(root / part) if each.is_dir()}
    return [name for name in sorted(names) if f"{name}/".startswith(start + slash)]


def _entries(folder: Path) -> list[Path]:
    try:
        return visible_entries(folder)
    except SuiteError:  # A message would land in the middle of the user's command line.
        return []


def _offered(names: Iterable[str], typed: str) -> list[CompletionItem]:
    """Offer the names that fit. If none does, the shell completes a file, such as a bundle."""
    fitting = [name for name in names if name.startswith(typed) and _PLAIN_NAME.fullmatch(name)]
    return [*map(CompletionItem, fitting)] or [CompletionItem(typed, type="file")]
