"""Laying a bundle out as files of a suite."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import files
from harness.suite import bundle_metadata
from harness.suite.bundle import Bundle
from harness.suite.bundle_metadata import is_published_port
from harness.suite.cases import visible_entries
from harness.suite.config import read_config
from harness.suite.errors import SuiteError
from harness.suite.saving import case_parts
from harness.suite.snapshots import laid_out, read_case_folder
from harness.suite.sources import source_files

_Layout = dict[Path, bytes | None]


@dataclass(frozen=True)
class Imported:
    written: list[Path]
    has_reference: bool
    """Whether the suite's reference is the bundle's Python."""
    extra_modules: list[Path]
    """Modules that were in the program's folder, and are not the bundle's."""


def lay_out(
    bundle: Bundle, root: Path, *, force: bool, extras_from: Path | None = None
) -> Imported:
    """Write the bundle's files, or none if one would replace other content without `force`.

    With `extras_from`, that suite's port and checks for the program are brought along.
    """
    corpus, reference = _corpus(bundle, root), _reference(bundle, root)
    extras = _copied(extras_from, root, bundle.slug) if extras_from else {}
    port = root / "reference" / bundle.slug
    replaced: _Layout = {}
    if port / "main.py" in extras:  # The bundle's own Python gives way to a real port.
        replaced, reference = dict.fromkeys(reference), {}
    layout = _home(bundle, root) | corpus | reference | replaced | extras | _sessions(bundle, root)
    for file in layout:
        if not file.resolve().is_relative_to(root.resolve()):
            raise SuiteError(f"{file}: a symbolic link leads this out of the suite")
        if file.is_dir():
            raise SuiteError(f"{file}: this is a folder")
    changes = {file: content for file, content in layout.items() if _content(file) != content}
    if not force and (
        taken := [file for file in changes if os.path.lexists(file) and file not in replaced]
    ):
        causes = (f"{file}: exists, and differs from the bundle's" for file in taken)
        raise SuiteError(*causes, "nothing was written; --force replaces these files")
    files.write(changes, replace=force or bool(replaced))
    for file, content in changes.items():
        if content is None and {each.suffix for each in file.parents} & {".before", ".after"}:
            with suppress(OSError):
                os.removedirs(file.parent)  # An empty folder would be expected of a run.
    modules = (root / "corpus" / bundle.slug).glob("*.eml")
    return Imported(list(changes), bool(reference), sorted(set(modules) - corpus.keys()))


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _placed(bundle: Bundle) -> list[tuple[str, str, str]]:
    """Each module's name in the suite, EML and Python. The entry, which makes it run, is last."""
    others = [each for each in bundle.modules if each.name != bundle.entry]
    if any(each.name == "main.eml" for each in others):
        cause = "a suite starts from main.eml, which here is another module's name"
        raise bundle.document.error("entry", cause)
    [entry] = [each for each in bundle.modules if each.name == bundle.entry]
    return [*((m.name, m.eml, m.python) for m in others), ("main.eml", entry.eml, entry.python)]


def _corpus(bundle: Bundle, root: Path) -> _Layout:
    folder = root / "corpus" / bundle.slug
    layout: _Layout = {
        folder / bundle_metadata.FILE_NAME: bundle_metadata.metadata_of(bundle.document)
    }
    return layout | {folder / name: eml.encode() for name, eml, _ in _placed(bundle)}


def _reference(bundle: Bundle, root: Path) -> _Layout:
    """Return the bundle's Python as the port, unless the suite has a different one."""
    folder = root / "reference" / bundle.slug
    layout: _Layout = {
        (folder / name).with_suffix(".py"): python.encode() for name, _, python in _placed(bundle)
    }
    is_free = all(
        file.is_file() and layout.get(file) == file.read_bytes() for file in visible_entries(folder)
    )
    return layout if bundle.has_python and is_free else {}


def _sessions(bundle: Bundle, root: Path) -> _Layout:
    """Lay out each case. What its folders hold now, and should not, is to be removed."""
    folder = root / "sessions" / bundle.slug
    layout: _Layout = {}
    for case, table in zip(bundle.cases, bundle.document.tables("sessions"), strict=True):
        typed = table.get("input", str).encode()  # To the byte.
        for suffix, part in (case_parts(case) | {".in": typed}).items():
            path = folder / f"{case.name}{suffix}"
            if suffix in (".before", ".after"):
                read_case_folder(path)  # Refuses links.
                layout |= dict.fromkeys(filter(Path.is_file, path.rglob("*")))
            if isinstance(part, Mapping):
                layout |= laid_out(path, part)
            elif suffix not in (".before", ".after"):
                layout[path] = part
    return layout


def _home(bundle: Bundle, root: Path) -> _Layout:
    """Return a new suite's configuration, if the bundle's cases need a home of their own."""
    if not bundle.has_fresh_home or read_config(file := root / "conformance.toml").has_fresh_home:
        return {}
    if os.path.lexists(file):
        cause = f'the cases of {bundle.slug} need home = "fresh"; add that as the first line'
        raise SuiteError(f"{file}: {cause}")
    return {file: b'version = 1\nhome = "fresh"\n'}


def _copied(source: Path, root: Path, slug: str) -> _Layout:
    """Return the port and the checks that the suite `source` has for a program."""
    port = [*source_files(source / "reference" / slug), *(source / "sessions" / slug).glob("*.py")]
    return {root / file.relative_to(source): file.read_bytes() for file in port if file.is_file()}


def lacking(source: Path, root: Path, slug: str) -> list[str]:
    """Name what checking the bundle would have taken from the suite `source`, and `root` lacks."""
    port, checks = (
        source / "reference" / slug / "main.py",
        source / "sessions" / slug / "checks.py",
    )
    own = root / "reference" / slug
    has_port = (own / "main.py").exists() and not is_published_port(root / "corpus" / slug, own)
    has_checks = (root / checks.relative_to(source)).exists()
    missing = {
        "the port": port.exists() and not has_port,
        "the checks": checks.exists() and not has_checks,
    }
    return [name for name, is_missing in missing.items() if is_missing]
