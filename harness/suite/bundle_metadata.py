"""What a bundle holds that a suite has no other place for: its title, credit, order and Python.

`import` keeps it in `corpus/P/bundle.meta.json`, and `export` puts it back. What was said of a
module or a session, such as its Python, is put back only while its text is unchanged.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.suite.cases import visible_entries
from harness.suite.documents import Table
from harness.suite.errors import SuiteError

FILE_NAME = "bundle.meta.json"
_TEXTS = {"modules": ("eml",), "sessions": ("input", "screen", "settings")}

Fields = dict[str, Any]


def metadata_of(bundle: Table) -> bytes:
    fields = dict(bundle.fields)
    for kind, keys in _TEXTS.items():
        fields[kind] = [
            {key: None if key in keys else value for key, value in each.fields.items()}
            | {"sha256": _digest(each.fields, kind)}
            for each in bundle.tables(kind)
        ]
    return json.dumps({"version": 1, "bundle": fields}, indent=2).encode() + b"\n"


def restored(fresh: Fields, metadata: Table) -> Fields:
    """`fresh` is a bundle made from the suite's files alone."""
    fields = metadata.fields | fresh
    for kind in _TEXTS:
        kept = {each.get("name", str): each.fields for each in metadata.tables(kind)}
        order = {name: index for index, name in enumerate(kept)}
        entries = sorted(fresh[kind], key=lambda entry: order.get(entry["name"], len(order)))
        fields[kind] = [_with_rest(entry, kept.get(entry["name"], {}), kind) for entry in entries]
    return fields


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
        modules = Table.read(corpus / FILE_NAME, "JSON").table("bundle").tables("modules")
        published = {each.get("python", str).encode() for each in modules}
        return {file.read_bytes() for file in visible_entries(reference)} == published
    return False
