"""What a bundle holds besides its modules and sessions, as files in `corpus/P`.

The description is `README.md`, and fields such as the title are in `bundle.meta.json`. People edit
those. The import record has the order of everything, and what was said of each module and session,
such as its Python. That is put back only while the text that it is about is unchanged.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.suite.cases import visible_entries
from harness.suite.documents import Table, exists, read_text
from harness.suite.errors import SuiteError

RULE_KINDS = ("redact", "normalize")

_README, _METADATA, _RECORD = "README.md", "bundle.meta.json", "bundle.import.json"
_TEXTS = {"modules": ("eml",), "sessions": ("input", "screen", "settings")}
_FROM_SUITE = ("slug", "home", *_TEXTS, *RULE_KINDS)

Fields = dict[str, Any]


def metadata_files(bundle: Table) -> dict[str, bytes]:
    plain = {key: value for key, value in bundle.fields.items() if key not in _FROM_SUITE}
    record = bundle.fields | dict.fromkeys(plain)
    for kind, keys in _TEXTS.items():
        record[kind] = [
            {key: None if key in keys else value for key, value in each.fields.items()}
            | {"sha256": _digest(each.fields, kind)}
            for each in bundle.tables(kind)
        ]
    files = {_RECORD: json.dumps({"version": 1, "bundle": record}, indent=2).encode() + b"\n"}
    if isinstance(plain.get("readme"), str):
        files[_README] = bundle.get("readme", str).encode()
        del plain["readme"]
    text = json.dumps(plain, indent=2, ensure_ascii=False) + "\n"
    return files | {_METADATA: text.encode(errors="backslashreplace")}


def read_metadata(folder: Path) -> tuple[Table, Table]:
    """Return the fields that people edit, and the import record, which may be empty."""
    plain, record = (Table.read_if_present(folder / name) for name in (_METADATA, _RECORD))
    fields = dict(plain.fields)
    if fields.keys() >= {"version", "bundle"}:  # Earlier releases kept all in this one file.
        record, own = plain, {k: v for k, v in fields.items() if k not in ("version", "bundle")}
        fields = {k: v for k, v in plain.table("bundle").fields.items() if k not in _FROM_SUITE}
        fields |= own
    record.require_version()
    for key in _FROM_SUITE:
        if key in fields and (key, fields[key]) != ("slug", folder.name):
            raise plain.error(key, "a bundle takes this from the suite, and not from here")
    if exists(readme := folder / _README):
        fields["readme"] = read_text(readme)
    return Table(plain.file, "", fields), record.table("bundle")


def restored(fresh: Fields, record: Table) -> Fields:
    """Return a bundle that was made from the suite's files, with what the record adds to it."""
    fields = {key: fresh[key] for key in (*record.fields, *fresh) if key in fresh}
    for kind in _TEXTS:
        kept = {each.get("name", str): each.fields for each in record.tables(kind)}
        order = {name: index for index, name in enumerate(kept)}
        entries = sorted(fresh[kind], key=lambda entry: order.get(entry["name"], len(order)))
        fields[kind] = [_with_rest(entry, kept.get(entry["name"], {}), kind) for entry in entries]
    return fields


def has_same_modules(fresh: Fields, record: Table) -> bool:
    kept = {each.get("name", str): each.fields.get("sha256") for each in record.tables("modules")}
    return kept == {each["name"]: _digest(each, "modules") for each in fresh["modules"]}


def _with_rest(entry: Fields, kept: Fields, kind: str) -> Fields:
    if kept.get("sha256") != _digest(entry, kind):
        return entry
    rest = kept | {key: entry[key] for key in _TEXTS[kind] if key in entry}
    return {key: value for key, value in rest.items() if key != "sha256"}


def _digest(entry: Fields, kind: str) -> str:
    texts = json.dumps([entry.get(key) for key in _TEXTS[kind]], sort_keys=True)
    return hashlib.sha256(texts.encode()).hexdigest()


def is_published_port(corpus: Path, reference: Path) -> bool:
    """Say whether a program's Python is only what came in the bundle that it was imported from."""
    with suppress(SuiteError, OSError):
        _, record = read_metadata(corpus)
        published = {each.get("python", str).encode() for each in record.tables("modules")}
        files = {file.read_bytes() for file in visible_entries(reference)}
        return bool(files) and files == published
    return False
