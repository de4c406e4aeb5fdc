"""A program of a suite, as a bundle."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import eml_interp
from harness.suite.bundle import packed
from harness.suite.bundle_metadata import (
    RULE_KINDS,
    Fields,
    has_same_modules,
    read_metadata,
    restored,
)
from harness.suite.cases import case_paths, settings_of, visible_entries
from harness.suite.config import Pattern
from harness.suite.documents import as_utf8, read_bytes, text_of
from harness.suite.errors import SuiteError, compiling
from harness.suite.folder import Suite, shipped_suite
from harness.suite.model import Case, Program, Selection, unusable
from harness.suite.snapshots import overlaid

CLAIM = "interpreter"
"""The key by which a session says that the bundle's EML prints its screen."""


def as_bundle(suite: Suite, selection: Selection) -> Fields:
    """Return the program with its selected cases. A change drops the claims that it touches."""
    program, cases = selection.program, selection.cases
    folder = program.suite / "corpus" / program.name
    if not program.entry:
        raise SuiteError(f"{folder / 'main.eml'}: missing; a bundle is made of EML")
    plain, record = read_metadata(folder)
    entry = plain.get("entry", str, "main.eml")
    if not entry.endswith(".eml") or unusable(entry):
        raise plain.error("entry", f"{entry!r:.120} is not the name of an .eml file")
    if (folder / entry).exists():
        entry = "main.eml"
    others = [file for file in _modules(program.suite, program.name) if file.name != "main.eml"]
    sources = {entry: program.entry} | {file.name: file for file in others}

    fresh = {
        "slug": program.name,
        "entry": entry,
        **({} if record.fields else {"title": program.name, "ui": "terminal"}),
        **{key: value for key, value in plain.fields.items() if key != "entry"},
        "modules": [{"name": name, "eml": _text(file)} for name, file in sources.items()],
        "sessions": [_session(case, cases) for case in cases],
    }
    has_files = any(case.input.files or case.has_after for case in cases)
    if record.fields.get("home") == "fresh" or (has_files and suite.config.has_fresh_home):
        fresh["home"] = "fresh"
    for pattern in _needed_patterns(suite, program, cases):
        fresh.setdefault(pattern.kind, []).append(pattern.fields)
    shipped = {file.name: _text(file) for file in _modules(shipped_suite(), program.name)}
    is_as_imported = has_same_modules(fresh, record)
    if shipped and not is_as_imported and shipped != {f.name: _text(f) for f in sources.values()}:
        fresh.setdefault("variant", True)
    bundle = restored(fresh, record)
    has_same_rules = all(fresh.get(kind) == record.fields.get(kind) for kind in RULE_KINDS)
    are_all_kept = all(CLAIM in session for session in bundle["sessions"])
    for session in bundle["sessions"]:
        has_same_start = are_all_kept or "from" not in session.get("settings", ())
        if not (has_same_rules and is_as_imported and has_same_start):
            session.pop(CLAIM, None)
    if not record.fields or any("python" in each.fields for each in record.tables("modules")):
        for module in bundle["modules"]:
            if "python" not in module:
                with compiling():
                    file = str(sources[module["name"]])
                    module["python"] = eml_interp.transpile(module["eml"], file)
    return bundle


def _needed_patterns(suite: Suite, program: Program, cases: Sequence[Case]) -> Iterator[Pattern]:
    """Leave out the rules for the suite's ports, and redactions that match no screen."""
    for each in suite.config.patterns:
        if each.program not in (None, program.name):
            continue
        if each.kind == "redact" and not (program.rules.normalizations or program.rules.ignored):
            screens = (s for c in cases for s in (c.expected.screen, c.expected.stderr))
            if any(each.rules.blanked(screen) != screen for screen in screens):
                yield each
        elif each.implementation in (None, "interp", "cpython", "published"):
            yield each


def portability_warnings(program: Program) -> list[eml_interp.Diagnostic]:
    """Return the places in a program's modules that upstream would reject or run differently."""
    return [
        diagnostic
        for file in _modules(program.suite, program.name)
        for diagnostic in eml_interp.check(_text(file), str(file), portable=True)
        if diagnostic.code.startswith("W_UPSTREAM_")
    ]


def _modules(root: Path, name: str) -> list[Path]:
    entries = visible_entries(root / "corpus" / name)
    return [file for file in entries if file.suffix == ".eml"]


def _text(file: Path) -> str:
    content = read_bytes(file)
    return text_of(content if content.startswith(codecs.BOM_UTF8) else as_utf8(content), file)


def _session(case: Case, cases: Sequence[Case]) -> Fields:
    screen = Path(case.origin)
    paths = case_paths(screen.parent, case.name)
    typed = paths[".in"]
    session: Fields = {
        "name": case.name,
        "input": text_of(read_bytes(typed), typed) if case.input.is_piped else _text(typed),
        "screen": text_of(case.expected.screen, screen),
    }
    source = next((c for c in cases if c.name == case.source and c.has_after), None)
    inherited = overlaid(source.expected.files if source else None, case.before)
    if case.source and not (source and inherited == case.input.files):
        case = replace(case, source=None, before=case.input.files)  # The bundle lacks those files.
    settings = settings_of(case)
    if case.input.clock:
        settings["clock"] = case.input.clock.isoformat()
    if case.expected.stderr:
        settings["stderr"] = text_of(case.expected.stderr, paths[".stderr"])
    after = case.expected.files if case.has_after else None
    for key, files in (("before", case.before), ("after", after)):
        for name in files or ():
            if name != name.encode(errors="replace").decode():
                raise SuiteError(
                    f"{screen.with_suffix(f'.{key}') / name}: a bundle holds only names in UTF-8"
                )
        if files is not None:
            settings[key] = packed(files)
    if settings:
        session["settings"] = settings
    return session
