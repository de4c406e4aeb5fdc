"""How a command ends, and what it says beside its report."""

import click

from harness.text import visible

NONCONFORMING, WRONG_CALL, INTERRUPTED = 1, 2, 130


def say(message: str) -> None:
    click.echo(f"eml-harness: {visible(message)}", err=True)
