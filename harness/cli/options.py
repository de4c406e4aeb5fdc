"""The options that several commands take."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

import click


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def seconds(text: str) -> float:
    """A type for options. click's `FloatRange` lets `nan` through."""
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise click.BadParameter(f"expected a positive number of seconds, not {text!r}")


FILE_TO_WRITE = click.Path(dir_okay=False, readable=False, path_type=Path)

targets = click.argument("targets", nargs=-1, metavar="[TARGET]...")
suite = click.option(
    "--suite",
    "root",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Default: the nearest suite at or above this folder.",
)
implementations = click.option(
    "--impl", "names", multiple=True, metavar="NAME", help="Only this implementation; repeatable."
)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    default=_cores,
    metavar="N",
    help="Runs at once. Default: one a core.",
)
