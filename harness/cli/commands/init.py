import os
import shlex
from pathlib import Path

import click

from harness.suite.errors import SuiteError
from harness.suite.folder import is_suite
from harness.suite.starter import STARTER, protection
from harness.suite.writer import save
from harness.text import visible


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
def command(folder: Path) -> None:
    """Make a small working suite in DIR. Replaces nothing."""
    if is_suite(folder):
        raise SuiteError(f"{folder}: this is a suite already")
    files = {folder / name: text.encode() for name, text in STARTER.items()}
    for file in filter(os.path.lexists, files):
        raise SuiteError(f"{file}: it exists already")
    save(folder, others=lambda: files | protection(folder))
    quoted = visible(shlex.quote(str(folder)))
    print(f"Made a suite with one program, greet. Next:\n\n  cd {quoted}")
    print("  eml-harness check\n  eml-harness record greet/mine")
