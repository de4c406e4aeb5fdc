from pathlib import Path

import click

from harness.cli import options
from harness.cli.outcome import say, suite_root, warn
from harness.installation import shipped_suite
from harness.suite.bundle import read_bundle
from harness.suite.folder import nearest_suite
from harness.suite.importing import lacking, lay_out
from harness.text import counted, listed, visible


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path), metavar="BUNDLE")
@options.suite
@click.option("--force", is_flag=True, help="Replace modules and cases that differ.")
@click.option(
    "--with-port",
    is_flag=True,
    help="Also copy the port and the checks that `check BUNDLE` uses, such as the shipped ones.",
)
def command(file: Path, root: Path | None, force: bool, with_port: bool) -> None:
    """Lay a bundle out as a program of the suite.

    The folder that --suite names need not exist yet. None of the bundle's code is run.
    """
    root = suite_root(root, to_write=True)
    bundle = read_bundle(file)
    nearest = nearest_suite(Path.cwd())
    usual = nearest if nearest and lacking(nearest, root, bundle.slug) else shipped_suite()
    imported = lay_out(bundle, root, force=force, extras_from=usual if with_port else None)

    parts = f"{counted(len(bundle.modules), 'module')}, {counted(len(bundle.cases), 'session')}"
    print(visible(f"{bundle.slug}: {parts}; {counted(len(imported.written), 'file')} changed"))
    if bundle.has_python:
        fate = "is the bundle's Python" if imported.has_reference else "was there, and is kept"
        if with_port and (usual / "reference" / bundle.slug / "main.py").exists():
            fate = f"is the port from {usual}"
        print(visible(f"{root / 'reference' / bundle.slug} {fate}"))
    for module in imported.extra_modules:
        warn(f"{module} is not from the bundle, and is kept")
    if missing := lacking(usual, root, bundle.slug):
        lacks = f"the new suite lacks {listed(missing)} that `check {file}` takes from {usual}"
        say(f"note: {lacks}; import it with --with-port to bring that along")
