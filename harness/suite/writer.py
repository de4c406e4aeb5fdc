"""The one writer of a suite."""

import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import tomlkit

from harness.suite.cases import case_paths, read_case, read_draft, settings_of
from harness.suite.config import pin_of, pin_paths
from harness.suite.documents import exists, read_bytes, read_text
from harness.suite.errors import SuiteError
from harness.suite.keystrokes import typed_text
from harness.suite.model import END_OF_FILE, Case, Files, KnownDivergence, unusable
from harness.suite.snapshots import as_case_folder, overlaid, read_case_folder
from harness.suite.transaction import Changes, locked, replace_all

_WHY = "# Recordings are compared byte for byte.\n"
_AS_IT_IS = """\
charset = unset
end_of_line = unset
insert_final_newline = unset
trim_trailing_whitespace = false
"""
_IN_SESSIONS = ("*.in", "*.screen", "*.stderr", "**/*.before/**", "**/*.after/**")
_ELSEWHERE = ("*.screen", "*.screen.stderr", "**/*.screen.after/**")  # Known divergences' pins.


class CaseChange(NamedTuple):
    program: str
    new: Case
    old: Case | None = None
    """The case, or the draft of one, that it replaces. The files must still say just that."""
    is_forced: bool = False
    """Whether it replaces whatever is there."""
    typed: bytes | None = None
    """The exact content for the `.in` file, if that matters."""


def save(
    root: Path, cases: Sequence[CaseChange] = (), others: Callable[[], Changes] = dict
) -> list[Path]:
    """Write cases and other files, all or none, and return the paths that were written.

    A part of a case that already says the right thing is left as it is. `others` is called under
    the lock, so it may look at what it is about to replace.
    """
    root.mkdir(parents=True, exist_ok=True)
    with locked(root, to_write=True):
        changes = {path: new for each in cases for path, new in case_changes(root, each).items()}
        if any(each.new.expected.stderr for each in cases):  # Earlier releases did not protect it.
            changes |= {f: new for f, new in protection(root).items() if _protects_screens(f)}
        changes |= others()
        hidden: Changes = {}
        if cases and not exists(root / "sessions"):  # Then `init` did not make this suite.
            hidden = {f: new for f, new in protection(root).items() if f.parent != root}
        if changes:
            replace_all(root, {**hidden, **changes}, lambda: _read_back(root, cases))
    return [path for path, new in changes.items() if new is not None]


def require_new_case(root: Path, program: str, name: str) -> None:
    if reason := unusable(name):
        raise SuiteError(f"the case name {name!r} {reason}")
    for path in filter(exists, case_paths(root / "sessions" / program, name).values()):
        raise SuiteError(f"{path}: case '{name}' exists already, and is not overwritten")


def case_changes(root: Path, change: CaseChange) -> Changes:
    folder, new = root / "sessions" / change.program, change.new
    paths, old = case_paths(folder, new.name), None
    if change.is_forced:
        with suppress(SuiteError):
            old = read_draft(folder, new.name)
    elif not change.old:
        require_new_case(root, change.program, new.name)
    elif (old := read_draft(folder, new.name)) != replace(change.old, origin=old.origin):
        raise SuiteError(f"{paths['.screen']}: the case has changed meanwhile, and is not replaced")

    changes: dict[str, bytes | Files | None] = {}
    is_alike = old and old.input.is_piped == new.input.is_piped
    is_typed_alike = old and is_alike and typed_text(old.input) == typed_text(new.input)
    if not (exists(paths[".in"]) and is_typed_alike):
        # Among keys, `end = "eof"` becomes one more key, which the given text may lack.
        is_spelled = change.typed is None or (new.input.is_keys and END_OF_FILE in new.input.lines)
        changes[".in"] = typed_text(new.input) if is_spelled else change.typed
    if not old or settings_of(old) != settings_of(new):
        changes[".toml"] = _settings_text(paths[".toml"], old, new)
    before = new.before if new.source else new.input.files or None
    if not old or (old.before or None) != (before or None):
        changes[".before"] = before and as_case_folder(before)
    if not old or (old.has_after, old.expected.files) != (new.has_after, new.expected.files):
        after = with_ignored(paths[".after"], None if change.is_forced else old, new)
        changes[".after"] = as_case_folder(after) if new.has_after else None
    if not (old and is_alike and old.expected.stderr == new.expected.stderr):
        changes[".stderr"] = new.expected.stderr or None
    if not (old and exists(paths[".screen"]) and old.expected.screen == new.expected.screen):
        changes[".screen"] = new.expected.screen
    return {paths[s]: part for s, part in changes.items() if part is not None or exists(paths[s])}


def pin_changes(
    root: Path, program: str, case: Case, pins: Mapping[str, KnownDivergence]
) -> Changes:
    """Return the files of a case's pins, and `conformance.toml` if it has yet to name them."""
    changes: dict[Path, bytes | Files | None] = {}
    document = toml_document(config := root / "conformance.toml")
    for implementation, known in pins.items():
        assert known.pinned
        entry: dict[str, str] = next(iter(document.get("known", [])[known.entry :]), {})
        stated = entry.get("implementation"), entry.get("reason", "").strip()
        if stated != (implementation, known.reason):
            raise SuiteError(f"{config}: known[{known.entry}]: it has changed meanwhile")
        if "screen" not in entry:
            words = [implementation] if known.is_pattern else [program, case.name, implementation]
            stem = "known/" + re.sub(r"[^\w-]+", "-", "-".join(words), flags=re.ASCII)[:200]
            stems = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
            taken = [str(path.relative_to(root)) for path in (*root.glob("known/*"), *changes)]
            stem = next(s for s in stems if not any(re.match(f"{s}([./]|$)", t) for t in taken))
            entry["screen"] = stem + ("/{program}/{case}.screen" if known.is_pattern else ".screen")
            changes[config] = tomlkit.dumps(document).encode()
        screen, toml, after, stderr = pin_paths(pin_of(root / entry["screen"], program, case.name))
        settings = {"typed_at": known.pinned.typed_at, "ending": known.ending}
        text = tomlkit.dumps({key: value for key, value in settings.items() if value})
        files = known.pinned.files
        changes |= {
            screen: known.pinned.screen,
            stderr: known.pinned.stderr or None,
            toml: text.encode() or None,
            after: None if files is None or files == case.expected.files else as_case_folder(files),
        }
    return {path: new for path, new in changes.items() if new is not None or exists(path)}


def toml_document(file: Path) -> tomlkit.TOMLDocument:
    """Return a file as a document that keeps its comments and layout."""
    return tomlkit.parse(read_text(file) if exists(file) else "")


def ignored_by_git(paths: Sequence[Path]) -> list[str]:
    """Return the files, at or below these paths, that `git add` would leave out."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    names = b"\0".join(bytes(file.absolute()) for file in files)
    with suppress(OSError, IndexError):
        command = ["git", "-C", str(paths[0].parent), "check-ignore", "-z", "--stdin"]
        found = subprocess.run(command, input=names, capture_output=True).stdout
        return found.decode(errors="surrogateescape").split("\0")[:-1]
    return []


def protection(root: Path) -> dict[Path, bytes]:
    """Return the files that must yet keep Git and editors off the recordings, with their rules."""
    blocks = {}
    for folder, patterns in ((root / "sessions", _IN_SESSIONS), (root, _ELSEWHERE)):
        attributes = "-text -whitespace -filter -ident -working-tree-encoding"
        blocks[folder / ".gitattributes"] = "".join(f"{p} {attributes}\n" for p in patterns)
        blocks[folder / ".editorconfig"] = "".join(f"[{p}]\n{_AS_IT_IS}" for p in patterns)
    kept = ("/*/", "*.toml", "*.before/", "*.after/", *_IN_SESSIONS)
    blocks[root / "sessions" / ".gitignore"] = "".join(f"!{pattern}\n" for pattern in kept)
    changes = {}
    for file, block in blocks.items():
        old = read_bytes(file) if exists(file) else b""
        if block.encode() not in old.replace(b"\r\n", b"\n") and not file.is_symlink():
            changes[file] = old + (b"\n" if old else b"") + f"{_WHY}{block}".encode()
    return changes


def _protects_screens(file: Path) -> bool:
    return file.parent.name == "sessions" and exists(file) and b"*.screen" in read_bytes(file)


def _settings_text(file: Path, old: Case | None, new: Case) -> bytes | None:
    document = toml_document(file) if old else tomlkit.document()
    before, after = settings_of(old) if old else {}, settings_of(new)
    for key in before.keys() - after.keys():
        del document[key]
    for key, value in after.items():
        if before.get(key) != value:
            document[key] = dict(value) if isinstance(value, Mapping) else value
    return text.encode() if (text := tomlkit.dumps(document)).strip() else None


def with_ignored(after: Path, old: Case | None, new: Case) -> Files:
    """Return the content for a case's `.after`. The files that it does not compare stay."""
    stored, compared = (read_case_folder(after), old.expected.files) if old else ({}, {})
    ignored = {name: c for name, c in (stored or {}).items() if name not in (compared or ())}
    return overlaid(new.expected.files, ignored)


def _read_back(root: Path, cases: Sequence[CaseChange]) -> None:
    for change in cases:
        new = change.new
        saved = read_case(root / "sessions" / change.program, new.name)
        files = saved.expected.files if new.expected.files is None else new.expected.files
        if (saved.input, saved.expected) != (new.input, replace(new.expected, files=files)):
            cause = "read back, the case would not be the one that was run, so nothing is saved"
            if new.source and saved.input.files != new.input.files:
                cause += f"; its starting files would change, as they are {new.source}.after"
            raise SuiteError(f"{saved.origin}: {cause}")
