"""A program of a suite, as a bundle."""

import codecs
import json
from pathlib import Path

import eml_interp
from harness.suite import bundle_metadata
from harness.suite.bundle_files import packed
from harness.suite.bundle_metadata import Fields
from harness.suite.cases import case_paths, settings_of, visible_entries
from harness.suite.documents import Table, as_utf8, read_bytes, text_of
from harness.suite.errors import SuiteError, compiling
from harness.suite.model import Case, Program


def as_bundle(program: Program) -> str:
    folder = program.suite / "corpus" / program.name
    if not program.entry:
        raise SuiteError(f"{folder / 'main.eml'}: missing; a bundle is made of EML")
    kept = _metadata(folder / bundle_metadata.FILE_NAME)
    entry = kept.get("entry", str, "main.eml")
    if entry != "main.eml" and (folder / entry).exists():
        entry = "main.eml"
    others = [file for file in _modules(program) if file.name != "main.eml"]
    sources = {entry: program.entry} | {file.name: file for file in others}

    fresh = {
        "slug": program.name,
        "entry": entry,
        **({} if kept.fields else {"title": program.name, "ui": "terminal"}),
        "modules": [{"name": name, "eml": _text(file)} for name, file in sources.items()],
        "sessions": [_session(case) for case in program.cases],
    }
    has_files = any(case.input.files or case.has_after for case in program.cases)
    if has_files and program.implementations[0].isolation.has_fresh_home:
        fresh["home"] = "fresh"
    bundle = bundle_metadata.restored(fresh, kept)
    if not kept.fields or any("python" in each.fields for each in kept.tables("modules")):
        for module in bundle["modules"]:
            if "python" not in module:
                module["python"] = _expansion(module["eml"], sources[module["name"]])
    return json.dumps(bundle, indent=2, ensure_ascii=False) + "\n"


def portability_warnings(program: Program) -> list[eml_interp.Diagnostic]:
    """Return the places in a program's modules that upstream would reject or run differently."""
    return [
        diagnostic
        for file in _modules(program)
        for diagnostic in eml_interp.check(_text(file), str(file), portable=True)
        if diagnostic.code.startswith("W_UPSTREAM_")
    ]


def _modules(program: Program) -> list[Path]:
    entries = visible_entries(program.suite / "corpus" / program.name)
    return [file for file in entries if file.suffix == ".eml"]


def _metadata(file: Path) -> Table:
    if not file.exists():
        return Table(file, "", {})
    document = Table.read(file, "JSON")
    document.require_version()
    return document.table("bundle")


def _text(file: Path) -> str:
    content = read_bytes(file)
    return text_of(content if content.startswith(codecs.BOM_UTF8) else as_utf8(content), file)


def _session(case: Case) -> Fields:
    screen = Path(case.origin)
    typed = _text(case_paths(screen.parent, case.name)[".in"])
    session: Fields = {
        "name": case.name,
        "input": typed,
        "screen": text_of(case.expected.screen, screen),
    }
    settings = settings_of(case)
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


def _expansion(text: str, file: Path) -> str:
    with compiling():
        return eml_interp.transpile(text, str(file))
