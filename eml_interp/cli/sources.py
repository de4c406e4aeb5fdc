"""Finding the EML modules that a command line names: a file, a folder or a bundle."""

from pathlib import Path
from typing import NamedTuple

from eml_interp.cli.errors import UsageError
from eml_interp.syntax.source import Source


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
    from eml_interp import bundles  # Most runs are of a file, and need not wait for `json`.

    try:
        entry, texts = bundles.sources(bundles.read_json(file), file)
    except bundles.BundleError as error:
        raise UsageError(*error.args) from None
    modules = tuple(Source.of(text, str(file / name)) for name, text in texts.items())
    return Sources(tuple(each.name for each in modules), str(file / entry), modules)
