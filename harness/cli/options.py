"""The arguments and options that several commands take, and the shell's completion of them."""

import math
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TypeAlias

import click
from click.shell_completion import CompletionItem

from harness.cli.outcome import SHIPPED
from harness.suite.cases import visible_entries
from harness.suite.errors import SuiteError
from harness.suite.folder import PARTS, nearest_suite, shipped_suite

_Option: TypeAlias = Callable[[Callable[..., None]], Callable[..., None]]

# The shell puts a completion on the command line unquoted, so other names are not offered.
_PLAIN_NAME = re.compile(r"[\w.+@/-]+")


def duration(
    flag: str, *, help: str, default: float | None = None, allows_zero: bool = False
) -> _Option:
    """Return an option for a number of seconds. click's `FloatRange` lets `nan` through."""

    def seconds(text: str) -> float:
        with suppress(ValueError):
            if 0 < float(text) < math.inf or (allows_zero and float(text) == 0):
                return float(text)
        raise click.BadParameter(f"expected a positive number of seconds, not {text!r}")

    help += f" Default: {default}." if default else ""
    return click.option(flag, type=seconds, default=default, metavar="S", help=help)


def number(*flags: str, help: str, default: int | None = None, least: int = 1) -> _Option:
    help += f" Default: {default}." if default else ""
    return click.option(*flags, type=click.IntRange(least), default=default, metavar="N", help=help)


def output(*flags: str, help: str, required: bool = False) -> _Option:
    file = click.Path(dir_okay=False, readable=False, path_type=Path)
    return click.option(*flags, type=file, required=required, help=help)


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise click.BadParameter(f"expected a number from 0 to 100, not {text!r}")


def falls_short(part: int, whole: int, percent: float | None) -> bool:
    return percent is not None and part * 100 < round(percent * whole, 6)


def _complete_program(
    context: click.Context, _: click.Parameter, typed: str
) -> list[CompletionItem]:
    return _offered(_programs(_root(context), typed), typed)


def _complete_target(
    context: click.Context, _: click.Parameter, typed: str
) -> list[CompletionItem]:
    """Offer the programs, and the cases too once only one program is left. No file is opened."""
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


target = click.argument("target", shell_complete=_complete_target)
program = click.argument("target", metavar="PROGRAM", shell_complete=_complete_program)
case = click.argument("target", metavar="PROGRAM/CASE", shell_complete=_complete_target)
targets = click.argument(
    "targets", nargs=-1, metavar="[TARGET]...", shell_complete=_complete_target
)
_suite = click.option(
    "--suite",
    "root",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Default: the nearest suite at or above this folder.",
)
_shipped = click.option(
    "--shipped", is_flag=True, help="Take the suite that comes with the package."
)


def suite(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--suite` and `--shipped`, which both give the parameter `root`."""

    @wraps(command)
    def with_root(*, root: Path | None, shipped: bool, **others: object) -> None:
        if root and shipped:
            raise click.UsageError("--suite and --shipped each name a suite; give only one")
        command(root=SHIPPED if shipped else root, **others)

    return _suite(_shipped(with_root))


implementations = click.option(
    "--impl", "names", multiple=True, metavar="NAME", help="Only this implementation; repeatable."
)
jobs = number("-j", "--jobs", help="Runs at once. Default: one a core.")
seconds = duration("--seconds", help="Stop after this long, and report.")
fail_under = click.option(
    "--fail-under", type=_percent, metavar="PERCENT", help="Exit with status 1 below this result."
)
seed = click.option(
    "--seed", type=int, default=0, metavar="N", help="Decides what is tried. Default: 0."
)
