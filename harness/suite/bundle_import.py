"""Laying a bundle out as files of a suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from harness.suite.bundle import Bundle
from harness.suite.bundle_metadata import is_published_port, metadata_files
from harness.suite.cases import visible_entries
from harness.suite.commands import source_files
from harness.suite.config import Pattern, read_config
from harness.suite.documents import exists, read_bytes
from harness.suite.errors import SuiteError
from harness.suite.transaction import Changes
from harness.suite.writer import CaseChange, case_changes, protection, save, toml_document

_Layout = dict[Path, bytes | None]


@dataclass(frozen=True)
class Imported:
    written: list[Path]
    """The program's own files and folders."""
    has_reference: bool
    """Whether the suite's reference is the bundle's Python."""
    extra_modules: list[Path]
    """Modules that were in the program's folder, and are not the bundle's."""
    patterns: list[Pattern]
    """The rules that were added to the suite."""


def lay_out(
    bundles: Sequence[Bundle],
    root: Path,
    *,
    force: bool,
    extras_from: Mapping[str, Path] | None = None,
) -> list[Imported]:
    """Write the bundles' files, or none if one would replace other content without `force`.

    `extras_from` names, for a program, the suite whose port and checks are brought along.
    """
    config = read_config(config_file := root / "conformance.toml")
    by_slug: dict[str, Bundle] = {}
    for each in bundles:
        if (first := by_slug.setdefault(each.slug, each)) is not each:
            raise each.document.error("slug", f"{first.document.file} is '{each.slug}' too")
        if each.has_fresh_home and not config.has_fresh_home:
            raise SuiteError(f'{config_file}: the cases of {each.slug} need home = "fresh"')
    corpus = {file: new for each in bundles for file, new in _corpus(each, root).items()}
    cases = [
        CaseChange(each.slug, case, is_forced=True, typed=table.get("input", str).encode())
        for each in bundles
        for case, table in zip(each.cases, each.document.tables("sessions"), strict=True)
    ]
    patterns = config.lacking(pattern for each in bundles for pattern in each.patterns)

    def others() -> Changes:
        layout = dict(corpus)
        for each in bundles:
            layout |= _port(each, root, (extras_from or {}).get(each.slug))
        changes = {file: new for file, new in layout.items() if _content(file) != new}
        replaced = [*corpus.keys() & changes, *(p for c in cases for p in case_changes(root, c))]
        if not force and (taken := sorted(filter(exists, replaced))):
            causes = (f"{file}: exists, and differs from the bundle's" for file in taken)
            raise SuiteError(*causes, "nothing was written; --force replaces these files")
        if patterns:
            document = toml_document(config_file)
            for rule in patterns:
                entries = document.setdefault(rule.kind, tomlkit.aot())
                entries.append({"program": rule.program, **rule.fields})
            changes[config_file] = tomlkit.dumps(document).encode()
        return {**changes, **protection(root)}

    written = save(root, cases, others)
    return [
        Imported(
            [path for path in written if path.relative_to(root).parts[1:2] == (each.slug,)],
            bool(_reference(each, root)),
            sorted(set((root / "corpus" / each.slug).glob("*.eml")) - corpus.keys()),
            [pattern for pattern in patterns if pattern.program == each.slug],
        )
        for each in bundles
    ]


def _port(bundle: Bundle, root: Path, extras_from: Path | None) -> _Layout:
    folder = root / "reference" / bundle.slug
    extras = _copied(extras_from, root, bundle.slug) if extras_from else {}
    if folder / "main.py" in extras:  # The bundle's own Python gives way to a real port.
        return dict.fromkeys(folder.glob("*.py")) | extras
    return _reference(bundle, root) | extras


def _content(file: Path) -> bytes | None:
    return read_bytes(file) if exists(file) else None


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
    files = metadata_files(bundle.document) | {n: eml.encode() for n, eml, _ in _placed(bundle)}
    return {folder / name: content for name, content in files.items()}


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


def _copied(source: Path, root: Path, slug: str) -> _Layout:
    """Return the port and the checks of the suite `source`, unless `root` has its own."""
    lacks = lacking(source, root, slug)
    port = source_files(source / "reference" / slug) if "the port" in lacks else ()
    checks = (source / "sessions" / slug).glob("*.py") if "the checks" in lacks else ()
    files = {root / file.relative_to(source): file.read_bytes() for file in port}
    beside = {root / file.relative_to(source): file.read_bytes() for file in checks}
    return {**files, **{file: content for file, content in beside.items() if not exists(file)}}


def lacking(source: Path, root: Path, slug: str) -> list[str]:
    """Name what checking the bundle would have taken from the suite `source`, and `root` lacks."""
    port, checks = (
        source / "reference" / slug / "main.py",
        source / "sessions" / slug / "checks.py",
    )
    own = root / "reference" / slug
    has_port = bool(visible_entries(own)) and not is_published_port(root / "corpus" / slug, own)
    has_checks = (root / checks.relative_to(source)).exists()
    missing = {
        "the port": port.exists() and not has_port,
        "the checks": checks.exists() and not has_checks,
    }
    return [name for name, is_missing in missing.items() if is_missing]
