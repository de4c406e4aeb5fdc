"""A bundle: the JSON form in which the EML project publishes a program."""

import base64
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from eml_interp import bundles
from harness.suite import commands
from harness.suite.cases import visible_entries, with_files, with_settings, with_stderr
from harness.suite.config import BUILT_IN, Config, Pattern, read_patterns
from harness.suite.documents import Table
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite, shipped_suite
from harness.suite.keystrokes import with_typed
from harness.suite.model import Case, Executable, Expected, Files, Input, Module, Selection
from harness.suite.snapshots import LARGEST_FOLDER, MOST_FILES


@dataclass(frozen=True)
class Bundle:
    document: Table
    slug: str
    entry: str
    modules: tuple[Module, ...]
    cases: tuple[Case, ...]
    has_python: bool
    has_fresh_home: bool
    """Whether its cases need that, even in a suite whose runs inherit the home."""
    patterns: tuple[Pattern, ...]

    @property
    def is_variant(self) -> bool:
        """Whether it shares only its name with a shipped program, whose port and cases stay out."""
        return self.document.get("variant", bool, False)


def bundle_files(path: Path) -> list[Path]:
    """Return the bundles in a folder, damaged ones included, or else the path itself."""

    def may_be_bundle(file: Path) -> bool:
        with suppress(bundles.BundleError):
            return bundles.is_bundle(bundles.read_json(file))
        return True

    if not os.path.isdir(path):  # noqa: PTH112 - unlike is_dir, it takes any name
        return [path]
    files = (file for file in visible_entries(path) if file.suffix.lower() == ".json")
    if not (found := list(filter(may_be_bundle, files))):
        raise SuiteError(f"{path}: there is no bundle in this folder")
    return found


def read_bundle(file: Path) -> Bundle:
    """Read a bundle, and check that every name in it is safe to use in a path."""
    document = Table.read(file)
    try:
        entry = bundles.sources(document.fields, file).entry
    except bundles.BundleError as error:
        raise SuiteError(*error.args) from None
    slug, tables = document.name("slug"), list(document.tables("modules"))
    has_python = any("python" in table.fields for table in tables)
    modules = tuple(
        Module(t.name("name"), t.get("eml", str), t.get("python", str) if has_python else "")
        for t in tables
    )
    sessions: dict[str, Table] = {}
    for table in document.tables("sessions"):
        if sessions.setdefault(name := table.name("name"), table) is not table:
            raise table.error("name", f"there is already a session '{name}'")
    cases = tuple(_case(name, sessions) for name in sessions)
    has_fresh_home = document.choice("home", ("inherit", "fresh")) == "fresh"
    patterns = tuple(replace(each, program=slug) for each in read_patterns(document))
    for each in patterns:
        if each.implementation not in (None, *BUILT_IN):
            raise each.table.error("implementation", "a bundle has no such implementation")
    return Bundle(document, slug, entry, modules, cases, has_python, has_fresh_home, patterns)


def unpack(file: Path, suite: Suite, scratch: Path) -> Selection:
    """The bundle as a program, joined with what `suite` has under its slug.

    Its modules are written to the empty folder `scratch`, which must outlive the runs.
    """
    bundle, root = read_bundle(file), suite.root
    if bundle.is_variant and root == shipped_suite():
        suite = Suite(scratch, (), Config())
    for folder in ("eml", "python"):
        (scratch / folder).mkdir()
    for module in bundle.modules:
        (scratch / "eml" / module.name).write_bytes(module.eml.encode())
        (scratch / "python" / module.name).with_suffix(".py").write_bytes(module.python.encode())
    entry = scratch / "eml" / bundle.entry
    implementations = [replace(each, is_in_bundle=True) for each in commands.engines(entry)]
    implementations += suite.reference(bundle.slug)
    if bundle.has_python:
        script = (scratch / "python" / bundle.entry).with_suffix(".py")
        port = commands.python_script("published", script)
        implementations.append(replace(port, is_in_bundle=True))
    for command in suite.config.commands:
        # One for all programs that is no implementation of EML has a port only of the suite's own.
        has_port = command.programs or bundle.slug in suite.names or command.runs_eml
        if has_port and command.implements(bundle.slug):
            implementations.append(commands.configured(command, suite.root, bundle.slug, entry))
    patterns = (*suite.config.patterns, *suite.config.lacking(bundle.patterns))
    is_fresh = bundle.has_fresh_home or suite.config.has_fresh_home
    suite = replace(suite, config=replace(suite.config, patterns=patterns, has_fresh_home=is_fresh))
    cases = _joined(bundle.cases, suite.cases(bundle.slug))
    program = suite.assemble(bundle.slug, implementations, cases)
    published = bundle.modules if bundle.has_python else ()
    return Selection(replace(program, suite=root, bundle=file), cases, cases, published)


def _case(name: str, sessions: Mapping[str, Table]) -> Case:
    table, settings = sessions[name], sessions[name].table("settings")
    place = f"{table.file}: {table.place}"
    typed, screen = table.get("input", str).encode(), table.get("screen", str).encode()
    case = Case(name, Input(), Expected(screen), f"{place}screen")
    case = with_settings(case, settings, "before", "after", "stderr")
    if "stderr" in settings.fields:
        case = with_stderr(case, settings.get("stderr", str).encode(), f"{place}settings.stderr")
    case = replace(case, input=with_typed(case.input, typed, f"{place}input", screen))

    def after_of(other: str) -> Files | None:
        return _unpacked(sessions[other].table("settings"), "after") if other in sessions else None

    case = with_files(case, _unpacked(settings, "before"), after_of(name), settings, after_of)
    if case.has_after or case.input.files:
        return case
    return replace(case, expected=replace(case.expected, files=None))


def _says_as_much(own: Case, published: Case) -> bool:
    """Say whether the suite's case is the published one, but for what that leaves open."""
    files, typed_at = published.expected.files, published.expected.typed_at
    expected = replace(
        published.expected,
        files=own.expected.files if files is None else files,
        typed_at=typed_at or own.expected.typed_at,
    )
    stored = replace(published, source=own.source, before=own.before, has_after=own.has_after)
    return own == replace(stored, expected=expected, origin=own.origin)


def _joined(published: tuple[Case, ...], own: tuple[Case, ...]) -> tuple[Case, ...]:
    """A case that both have runs once. If they disagree about it, both versions run."""
    cases, by_name = list(published), {case.name: case for case in published}
    for case in own:
        duplicate = by_name.get(case.name)
        if duplicate is None:
            cases.append(case)
        elif _says_as_much(case, duplicate):
            cases[cases.index(duplicate)] = replace(case, origin=duplicate.origin)
        else:
            cases.append(replace(case, name=f"{case.name} (suite)"))
    return tuple(cases)


def packed(files: Files) -> dict[str, dict[str, object]]:
    """Return each file as `{"text": ...}` or, if it is not UTF-8, as `{"base64": ...}`."""
    return {name: _packed_file(each) for name, each in files.items() if isinstance(each, bytes)}


def _unpacked(settings: Table, key: str) -> Files | None:
    """Read such a table, if there is one, and refuse any path that could lead out of a folder."""
    if key not in settings.fields:
        return None
    table = settings.table(key)
    if len(table.fields) > MOST_FILES:
        raise settings.error(key, f"more than the limit of {MOST_FILES:,} files")
    for name in table.fields:
        steps = name.removesuffix("/").split("/")
        if "\0" in name or any(s in ("", ".", "..") or len(s.encode()) > 255 for s in steps):
            raise table.error(name, "not a plain relative path")
        if any("/".join(steps[:count]) in table.fields for count in range(1, name.count("/") + 1)):
            raise table.error(name, "a folder on this path is a file too")
    files = {name: _content(table.table(name)) for name in table.fields}
    if sum(map(len, files.values())) > LARGEST_FOLDER:
        raise settings.error(key, f"larger than the limit of {LARGEST_FOLDER >> 20} MiB")
    return files


def _packed_file(content: bytes) -> dict[str, object]:
    mode = {"executable": True} if isinstance(content, Executable) else {}
    try:
        return {"text": content.decode(), **mode}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode(), **mode}


def _content(file: Table) -> bytes:
    file.allow_only("text", "base64", "executable")
    kind = Executable if file.get("executable", bool, False) else bytes
    if "base64" not in file.fields:
        return kind(file.get("text", str).encode())
    try:
        return kind(base64.b64decode(file.get("base64", str), validate=True))
    except ValueError:
        raise file.error("base64", "not Base64") from None
