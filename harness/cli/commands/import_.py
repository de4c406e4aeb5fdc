from pathlib import Path

import click

from harness.cli import options
from harness.cli.outcome import suite_root, warn
from harness.suite.bundle import read_bundle
from harness.suite.importing import lay_out
from harness.text import counted, visible


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path), metavar="BUNDLE")
@options.suite
@click.option("--force", is_flag=True, help="Replace modules and cases that differ.")
def command(file: Path, root: Path | None, force: bool) -> None:
    """Lay a bundle out as a program of the suite.

    The folder that --suite names need not exist yet. None of the bundle's code is run.
    """
    root = suite_root(root, to_write=True)
    bundle = read_bundle(file)
    imported = lay_out(bundle, root, force=force)

    parts = f"{counted(len(bundle.modules), 'module')}, {counted(len(bundle.cases), 'session')}"
    print(visible(f"{bundle.slug}: {parts}; {counted(len(imported.written), 'file')} changed"))
    if bundle.has_python:
        fate = "is the bundle's Python" if imported.has_reference else "was there, and is kept"
        print(visible(f"{root / 'reference' / bundle.slug} {fate}"))
    for module in imported.extra_modules:
        warn(f"{module} is not from the bundle, and is kept")
