from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import options
from harness.cli.outcome import say, suite_root, warn
from harness.suite.bundle import Bundle, bundle_files, read_bundle
from harness.suite.bundle_import import Imported, lacking, lay_out
from harness.suite.folder import nearest_suite, shipped_suite
from harness.text import counted, listed, visible


@click.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="BUNDLE..."
)
@options.suite
@click.option("--force", is_flag=True, help="Replace modules and cases that differ.")
@click.option(
    "--with-port",
    is_flag=True,
    help="Also copy the port and the checks that `check BUNDLE` uses, such as the shipped ones.",
)
def command(paths: Sequence[Path], root: Path | None, force: bool, with_port: bool) -> None:
    """Lay bundles, or folders of them, out as programs of the suite: all, or none.

    The folder that --suite names need not exist yet. None of a bundle's code is run.
    """
    root = suite_root(root, to_write=True)
    files = {file.resolve(): file for path in paths for file in bundle_files(path)}
    bundles = [read_bundle(file) for file in files.values()]
    nearest = nearest_suite(Path.cwd())
    usual = {each.slug: shipped_suite() for each in bundles if not each.is_variant}
    usual |= {b.slug: nearest for b in bundles if nearest and lacking(nearest, root, b.slug)}
    results = lay_out(bundles, root, force=force, extras_from=usual if with_port else {})
    for bundle, imported in zip(bundles, results, strict=True):
        _report(bundle, imported, root, usual.get(bundle.slug))


def _report(bundle: Bundle, imported: Imported, root: Path, usual: Path | None) -> None:
    parts = f"{counted(len(bundle.modules), 'module')}, {counted(len(bundle.cases), 'session')}"
    print(visible(f"{bundle.slug}: {parts}; {counted(len(imported.written), 'file')} changed"))
    port, file = root / "reference" / bundle.slug, bundle.document.file
    if bundle.has_python:
        fate = "is the bundle's Python" if imported.has_reference else "was there, and is kept"
        if not imported.has_reference and port / "main.py" in imported.written:
            fate = f"is the port from {usual}"
        print(visible(f"{port} {fate}"))
    for each in imported.patterns:
        print(visible(f"{root / 'conformance.toml'} gains [[{each.kind}]] {each.fields}"))
    for module in imported.extra_modules:
        warn(f"{module} is not from the bundle, and is kept")
    if usual and (missing := lacking(usual, root, bundle.slug)):
        lacks = f"the new suite lacks {listed(missing)} that `check {file}` takes from {usual}"
        say(f"note: {lacks}; import it with --with-port to bring that along")
