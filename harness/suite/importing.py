"""Laying a bundle out as files of a suite."""

import os
from dataclasses import dataclass
from pathlib import Path

from harness import files
from harness.suite import bundle_metadata
from harness.suite.bundle import Bundle
from harness.suite.cases import visible_entries
from harness.suite.model import SuiteError
from harness.suite.saving import case_files

_Layout = dict[Path, bytes | None]


@dataclass(frozen=True)
class Imported:
    written: list[Path]
    has_reference: bool
    """Whether the suite's reference is the bundle's Python."""
    extra_modules: list[Path]
    """Modules that were in the program's folder, and are not the bundle's."""


def lay_out(bundle: Bundle, root: Path, *, force: bool) -> Imported:
    """Write the bundle's files, or none if one would replace other content without `force`."""
    corpus, reference = _corpus(bundle, root), _reference(bundle, root)
    layout = corpus | reference | _sessions(bundle, root)
    for file in layout:
        if not file.resolve().is_relative_to(root.resolve()):
            raise SuiteError(f"{file}: a symbolic link leads this out of the suite")
        if file.is_dir():
            raise SuiteError(f"{file}: this is a folder")
    changes = {file: content for file, content in layout.items() if _content(file) != content}
    if not force and (taken := [file for file in changes if os.path.lexists(file)]):
        causes = (f"{file}: exists, and differs from the bundle's" for file in taken)
        raise SuiteError(*causes, "nothing was written; --force replaces these files")
    files.write(changes, replace=force)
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
    folder = root / "sessions" / bundle.slug
    layout: _Layout = {}
    for case, table in zip(bundle.cases, bundle.document.tables("sessions"), strict=True):
        layout |= case_files(folder, case)
        layout[folder / f"{case.name}.in"] = table.get("input", str).encode()  # To the byte.
    return layout
