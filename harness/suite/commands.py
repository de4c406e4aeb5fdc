"""The command that each kind of implementation runs as, and the files that it is made of."""

import os
import re
import site
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

import eml_interp
from harness.suite.config import Command
from harness.suite.model import Implementation, Kind

PACKAGE = Path(__file__).resolve().parents[1]
"""The folder `harness` of this copy of the project."""

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_NOT_SOURCE = ("~", ".swp", ".pyc", "__pycache__", "node_modules")


@cache
def import_environment() -> Mapping[str, str]:
    """What a child Python needs to import this same copy, even from an uninstalled checkout."""
    if any(Path(folder).resolve() == PACKAGE.parent for folder in site.getsitepackages()):
        return {}
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [PACKAGE.parent, *(Path(folder).absolute() for folder in inherited)]
    return {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def engines(entry: Path) -> list[Implementation]:
    # `-m` would import what the engines take care not to, and add an eighth to a short run.
    main = Path(eml_interp.__file__).with_name("__main__.py")
    run = (sys.executable, "-P", str(main), "run", "--engine")
    names: tuple[Literal["interp", "cpython"], ...] = ("interp", "cpython")
    env = import_environment()
    return [
        Implementation(name, (*run, name, str(entry.absolute())), env, Kind.EML, entry, name, True)
        for name in names
    ]


def python_script(name: str, script: Path) -> Implementation:
    command = (sys.executable, str(script.absolute()))
    return Implementation(name, command, kind=Kind.PYTHON, source=script, is_plain=True)


def configured(command: Command, suite: Path, program: str, entry: Path) -> Implementation:
    """Fill in the placeholders, except `{build}`. Braces around anything else stay as they are."""
    values = {
        "{suite}": str(suite.absolute()),
        "{program}": program,
        "{entry}": str(entry.absolute()),
        "{python}": sys.executable,
    }

    def filled(word: str) -> str:
        return re.sub(r"\{\w+\}", lambda match: values.get(match[0], match[0]), word)

    words = tuple(map(filled, command.by_program.get(program, command.words)))
    env, build = {name: filled(value) for name, value in command.env.items()}, command.build
    found = Implementation(
        command.name, words, env, is_configured=True, build=tuple(map(filled, build))
    )
    if script := _script_of(words):
        is_plain = words == (sys.executable, str(script)) and script.is_file() and not build
        return replace(found, kind=Kind.PYTHON, source=script, is_plain=is_plain)
    return found


def _script_of(words: tuple[str, ...]) -> Path | None:
    """Return the script that a command hands to Python, if that is what it does."""
    if words[0] != sys.executable and not _PYTHON.fullmatch(Path(words[0]).name):
        return None
    script = Path(next((word for word in words[1:] if word.endswith(".py")), ""))
    return script if script.is_absolute() and not {"-c", "-m"} & set(words) else None


def source_places(implementation: Implementation, suite: Path) -> Iterator[Path]:
    """Yield the folders and files that an implementation is known to be made of."""
    if implementation.source and not implementation.is_configured:
        yield implementation.source.parent
        return
    # A command names its main file at most; the rest is taken to lie beside that.
    root = suite.absolute()
    for word in (*implementation.command, *implementation.build, *implementation.env.values()):
        if (start := word.find(f"{root}{os.sep}")) >= 0:
            path = Path(word[start:])
            is_whole = path.parent == root or os.path.isdir(path)  # noqa: PTH112 - never raises
            yield path if is_whole else path.parent


def source_files(place: Path) -> Iterator[Path]:
    """Yield the files at or under `place`, without hidden ones, backups and installed packages."""
    if not os.path.isdir(place):  # noqa: PTH112 - unlike is_dir, it takes any name
        yield place
    for folder, _, names in _walk(place):
        yield from (Path(folder, name) for name in filter(_is_source, names))


def has_bytecode(place: Path) -> bool:
    """Say whether Python has cached any module at or under `place`."""
    return any(has_cache for _, has_cache, _ in _walk(place))


def _walk(place: Path) -> Iterator[tuple[str, bool, list[str]]]:
    for folder, subfolders, names in os.walk(place):
        if "pyvenv.cfg" in names:
            subfolders.clear()
            continue
        yield folder, "__pycache__" in subfolders, names
        subfolders[:] = filter(_is_source, subfolders)


def _is_source(name: str) -> bool:
    return not (name.startswith((".", "#")) or name.endswith(_NOT_SOURCE))
