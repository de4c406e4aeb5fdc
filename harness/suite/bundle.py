"""A bundle: the JSON form in which the EML project publishes a program."""

import re
from dataclasses import replace
from pathlib import Path

from harness.suite import commands
from harness.suite.cases import typed_lines
from harness.suite.documents import Table
from harness.suite.folder import Suite
from harness.suite.model import Case, Module, Program, SuiteError

# Names from a bundle become paths, so none may lead out of its folder.
_PLAIN_NAME = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}")
_SIGNS = {"slug", "modules"}


def is_bundle(file: Path) -> bool:
    try:
        return bool(Table.read(file, "JSON").fields.keys() & _SIGNS)
    except SuiteError:
        return False


def unpack(file: Path, suite: Suite, scratch: Path) -> Program:
    """The bundle as a program, joined with what `suite` has under its slug.

    Its modules are written to the empty folder `scratch`, which must outlive the runs.
    """
    bundle = Table.read(file, "JSON")
    if not bundle.fields.keys() & _SIGNS:
        raise SuiteError(f"{file}: not an EML bundle; it has no 'slug' and no 'modules'")
    slug, entry = _plain_name(bundle, "slug"), bundle.get("entry", str, "main.eml")
    has_python = any("python" in table.fields for table in bundle.tables("modules"))
    modules = _modules(bundle, has_python)
    if entry not in [module.name for module in modules]:
        raise bundle.error("entry", f"the bundle has no module '{entry}'")

    for folder in ("eml", "python"):
        (scratch / folder).mkdir()
    for module in modules:
        (scratch / "eml" / module.name).write_bytes(module.eml.encode())
        (scratch / "python" / module.name).with_suffix(".py").write_bytes(module.python.encode())
    implementations = [*commands.engines(scratch / "eml" / entry), *suite.reference(slug)]
    if has_python:
        script = (scratch / "python" / entry).with_suffix(".py")
        implementations.append(commands.python_script("published", script))
    cases = _joined(_sessions(bundle), suite.cases(slug))
    program = suite.assemble(slug, implementations, cases)
    return replace(program, bundle=file, published=modules if has_python else ())


def _plain_name(table: Table, key: str) -> str:
    name = table.get(key, str)
    if not _PLAIN_NAME.fullmatch(name):
        raise table.error(key, f"{name!r} is not a plain file name")
    return name


def _modules(bundle: Table, has_python: bool) -> tuple[Module, ...]:
    modules = {}
    for table in bundle.tables("modules"):
        name = _plain_name(table, "name")
        if not name.endswith(".eml"):
            raise table.error("name", f"'{name}' does not end in .eml")
        if name in modules:
            raise table.error("name", f"there is already a module '{name}'")
        eml = table.get("eml", str)
        modules[name] = Module(name, eml, table.get("python", str) if has_python else "")
    return tuple(modules.values())


def _sessions(bundle: Table) -> dict[str, Case]:
    cases = {}
    for table in bundle.tables("sessions"):
        name, place = _plain_name(table, "name"), f"{table.file}: {table.place}"
        if name in cases:
            raise table.error("name", f"there is already a session '{name}'")
        lines = typed_lines(table.get("input", str).encode(), f"{place}input")
        cases[name] = Case(name, lines, table.get("screen", str).encode(), f"{place}screen")
    return cases


def _joined(published: dict[str, Case], own: tuple[Case, ...]) -> tuple[Case, ...]:
    """A case that both have runs once. If they disagree about it, both versions run."""
    cases = list(published.values())
    for case in own:
        twin = published.get(case.name)
        if twin is None:
            cases.append(case)
        elif replace(twin, origin=case.origin) != case:
            cases.append(replace(case, name=f"{case.name} (suite)"))
    return tuple(cases)
