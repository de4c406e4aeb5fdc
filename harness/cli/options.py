"""The options that several commands take."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path

import click

from harness.cli import completion
from harness.cli.outcome import SHIPPED


def positive_seconds(text: str) -> float:
    """Parse an option's value. click's `FloatRange` lets `nan` through."""
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise click.BadParameter(f"expected a positive number of seconds, not {text!r}")


def seconds_or_zero(text: str) -> float:
    return 0 if text == "0" else positive_seconds(text)


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise click.BadParameter(f"expected a number from 0 to 100, not {text!r}")


def falls_short(part: int, whole: int, percent: float | None) -> bool:
    return percent is not None and part * 100 < round(percent * whole, 6)


FILE_TO_WRITE = click.Path(dir_okay=False, readable=False, path_type=Path)

target = click.argument("target", shell_complete=completion.targets)
case = click.argument("target", metavar="PROGRAM/CASE", shell_complete=completion.targets)
targets = click.argument(
    "targets", nargs=-1, metavar="[TARGET]...", shell_complete=completion.targets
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
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Runs at once. Default: one a core.",
)
seconds = click.option(
    "--seconds", type=positive_seconds, metavar="S", help="Stop after this long, and report."
)
fail_under = click.option(
    "--fail-under", type=_percent, metavar="PERCENT", help="Exit with status 1 below this result."
)
seed = click.option(
    "--seed", type=int, default=0, metavar="N", help="Decides what is tried. Default: 0."
)
