"""The options that bound a search command's work, or its result."""

import math

import click

from harness.cli import options


def _a_number(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):  # It passes for being inside any range.
        raise click.BadParameter("nan is not a number")
    return value


seconds = click.option(
    "--seconds",
    type=options.seconds,
    metavar="S",
    help="Stop after this long, and report on what was done.",
)
fail_under = click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    callback=_a_number,
    metavar="PERCENT",
    help="Exit with status 1 if the result is less than this.",
)
seed = click.option(
    "--seed", type=int, default=0, metavar="N", help="Decides what is tried. Default: 0."
)


def falls_short(part: int, whole: int, percent: float | None) -> bool:
    return percent is not None and part * 100 < round(percent * whole, 6)
