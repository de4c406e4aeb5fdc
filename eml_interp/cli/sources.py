"""Finding the EML modules that a command line names: a file, a folder or a bundle."""

import json
from pathlib import Path
from typing import NamedTuple

from eml_interp.cli.errors import UsageError
from eml_interp.syntax.source import Source

_MAX_BUNDLE_BYTES = 64 * 2**20


class Sources(NamedTuple):
    files: tuple[str, ...]
    """The names of all the modules. A bundle's are named as if it were a folder."""
    entry: str | None
    """The module that runs first, or `None` for a folder that does not tell."""
    in_memory: tuple[Source, ...] = ()
    """The modules that are not files, as `read_program` and `read_modules` take them."""

    @classmethod
    def of(cls, source: Source) -> "Sources":
        """Return a program of one module that is not a file."""
        return cls((source.name,), source.name, (source,))

    def read(self, file: str) -> Source:
        held = [each for each in self.in_memory if each.name == file]
        return held[0] if held else Source.read(file)


def find_sources(path: Path) -> Sources:
    """Return the modules at `path`. Raise `UsageError` or `OSError` if there are none."""
    if path.is_dir():
        return _in_folder(path)
    if path.suffix.lower() == ".json":
        return _in_bundle(path)
    path.stat()
    return Sources((str(path),), str(path))


def _in_folder(folder: Path) -> Sources:
    """Subfolders count unless they are hidden. The entry is `main.eml`, or the only module."""
    files = sorted(
        file
        for file in folder.rglob("*.eml")
        if not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
    if not files:
        raise UsageError(f"{folder}: there is no .eml file in this folder")
    top = [file for file in files if file.parent == folder]
    entry = top[0] if len(top) == 1 else folder / "main.eml"
    return Sources(tuple(map(str, files)), str(entry) if entry in top else None)


def _in_bundle(file: Path) -> Sources:
    document = _read_json(file)
    if not isinstance(document, dict) or not isinstance(document.get("modules"), list):
        raise UsageError(f"{file}: not an EML bundle; it has no list of 'modules'")
    modules: dict[str, Source] = {}
    for index, module in enumerate(document["modules"]):
        place = f"{file}: modules[{index}]"
        match module:
            case {"name": str(name), "eml": str(text)}:
                if not (name.endswith(".eml") and name.isprintable()) or "/" in name:
                    raise UsageError(f"{place}: {name!r:.120} is not the name of an .eml file")
                if name in modules:
                    raise UsageError(f"{place}: there is already a module '{name}'")
                modules[name] = Source.of(text, str(file / name))
            case _:
                raise UsageError(f"{place}: a module needs the strings 'name' and 'eml'")
    entry = document.get("entry", "main.eml")
    if not isinstance(entry, str) or entry not in modules:
        raise UsageError(f"{file}: entry: the bundle has no module {entry!r:.120}")
    sources = tuple(modules.values())
    return Sources(tuple(each.name for each in sources), modules[entry].name, sources)


def _read_json(file: Path) -> object:
    with file.open("rb") as stream:
        content = stream.read(_MAX_BUNDLE_BYTES + 1)
    if len(content) > _MAX_BUNDLE_BYTES:
        raise UsageError(f"{file}: a bundle may have at most {_MAX_BUNDLE_BYTES // 2**20} MiB")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: not valid JSON: {error}") from None
