"""The command that each kind of implementation runs as."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import eml_interp
from harness.installation import import_environment
from harness.suite.config import Command
from harness.suite.model import Implementation


def engines(entry: Path) -> list[Implementation]:
    # `-m` would import what the engines take care not to, and add an eighth to a short run.
    main = Path(eml_interp.__file__).with_name("__main__.py")
    run = (sys.executable, "-P", str(main), "run", "--engine")
    return [
        Implementation(engine, (*run, engine, str(entry.absolute())), import_environment(), entry)
        for engine in ("interp", "cpython")
    ]


def python_script(name: str, script: Path) -> Implementation:
    return Implementation(name, (sys.executable, str(script.absolute())), source=script)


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

    return Implementation(
        command.name,
        tuple(map(filled, command.by_program.get(program, command.words))),
        {name: filled(value) for name, value in command.env.items()},
        build=tuple(map(filled, command.build)),
    )


def source_places(implementation: Implementation, suite: Path) -> Iterator[Path]:
    """Yield the folders and files that an implementation is known to be made of."""
    if implementation.source:
        yield implementation.source.parent
        return
    # A command names its main file at most; the rest is taken to lie beside that.
    root = suite.absolute()
    for word in (*implementation.command, *implementation.build, *implementation.env.values()):
        if (start := word.find(f"{root}{os.sep}")) >= 0:
            path = Path(word[start:])
            is_whole = path.parent == root or os.path.isdir(path)  # noqa: PTH112 - never raises
            yield path if is_whole else path.parent
