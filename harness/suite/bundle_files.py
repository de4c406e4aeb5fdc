"""A case's `.before` and `.after` folders inside a bundle, as tables by path."""

import base64

from harness.suite.documents import Table
from harness.suite.model import Executable, Files
from harness.suite.snapshots import LARGEST_FOLDER, MOST_FILES


def packed(files: Files) -> dict[str, dict[str, object]]:
    """Return each file as `{"text": ...}` or, if it is not UTF-8, as `{"base64": ...}`."""
    return {name: _packed(content) for name, content in files.items() if isinstance(content, bytes)}


def unpacked(settings: Table, key: str) -> Files | None:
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


def _packed(content: bytes) -> dict[str, object]:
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
