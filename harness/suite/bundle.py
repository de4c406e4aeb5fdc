"""A bundle: the JSON form in which the EML project publishes a program."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from harness.suite import commands
from harness.suite.bundle_files import unpacked
from harness.suite.cases import with_files, with_settings
from harness.suite.documents import Table
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.model import Case, Expected, Files, Input, Module, Program
from harness.suite.names import unusable
from harness.suite.typed import with_typed

_SIGNS = {"slug", "modules"}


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


def read_bundle(file: Path) -> Bundle:
    """Read a bundle, and check that every name in it is safe to use in a path."""
    document = Table.read(file, "JSON")
    if not document.fields.keys() & _SIGNS:
        raise SuiteError(f"{file}: not an EML bundle; it has no 'slug' and no 'modules'")
    slug, entry = _plain_name(document, "slug"), document.get("entry", str, "main.eml")
    has_python = any("python" in table.fields for table in document.tables("modules"))
    modules = tuple(_module(*each, has_python) for each in _named(document, "module"))
    if entry not in [module.name for module in modules]:
        raise document.error("entry", f"the bundle has no module '{entry}'")
    sessions = dict(_named(document, "session"))
    cases = tuple(_case(name, sessions) for name in sessions)
    has_fresh_home = document.choice("home", ("inherit", "fresh")) == "fresh"
    return Bundle(document, slug, entry, modules, cases, has_python, has_fresh_home)


def unpack(file: Path, suite: Suite, scratch: Path) -> Program:
    """The bundle as a program, joined with what `suite` has under its slug.

    Its modules are written to the empty folder `scratch`, which must outlive the runs.
    """
    bundle = read_bundle(file)
    for folder in ("eml", "python"):
        (scratch / folder).mkdir()
    for module in bundle.modules:
        (scratch / "eml" / module.name).write_bytes(module.eml.encode())
        (scratch / "python" / module.name).with_suffix(".py").write_bytes(module.python.encode())
    engines = commands.engines(scratch / "eml" / bundle.entry)
    implementations = [*engines, *suite.reference(bundle.slug)]
    if bundle.has_python:
        script = (scratch / "python" / bundle.entry).with_suffix(".py")
        implementations.append(commands.python_script("published", script))
    for command in suite.config.commands:
        # One for all programs that is no implementation of EML has a port only of the suite's own.
        has_port = command.programs or bundle.slug in suite.names or command.runs_eml
        if has_port and command.implements(bundle.slug):
            entry = scratch / "eml" / bundle.entry
            implementations.append(commands.configured(command, suite.root, bundle.slug, entry))
    if bundle.has_fresh_home:
        suite = replace(suite, config=replace(suite.config, has_fresh_home=True))
    cases = _joined(bundle.cases, suite.cases(bundle.slug))
    program = suite.assemble(bundle.slug, implementations, cases)
    return replace(program, bundle=file, published=bundle.modules if bundle.has_python else ())


def _plain_name(table: Table, key: str) -> str:
    name = table.get(key, str)
    if reason := unusable(name):
        raise table.error(key, f"{name!r:.120} {reason}")
    return name


def _named(document: Table, kind: str) -> Iterator[tuple[str, Table]]:
    seen = set()
    for table in document.tables(f"{kind}s"):
        if (name := _plain_name(table, "name")) in seen:
            raise table.error("name", f"there is already a {kind} '{name}'")
        seen.add(name)
        yield name, table


def _module(name: str, table: Table, has_python: bool) -> Module:
    if not name.endswith(".eml"):
        raise table.error("name", f"'{name}' does not end in .eml")
    return Module(name, table.get("eml", str), table.get("python", str) if has_python else "")


def _case(name: str, sessions: Mapping[str, Table]) -> Case:
    table, settings = sessions[name], sessions[name].table("settings")
    place = f"{table.file}: {table.place}"
    typed, screen = table.get("input", str).encode(), table.get("screen", str).encode()
    case = Case(name, Input(), Expected(screen), f"{place}screen")
    case = with_settings(case, settings, "before", "after")
    case = replace(case, input=with_typed(case.input, typed, f"{place}input", screen))

    def after_of(other: str) -> Files | None:
        return unpacked(sessions[other].table("settings"), "after") if other in sessions else None

    case = with_files(case, unpacked(settings, "before"), after_of(name), settings, after_of)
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
    return own == replace(published, expected=expected, origin=own.origin, has_after=own.has_after)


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
