"""The command that each kind of implementation runs as."""

import re
import sys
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
    """Fill in the command's placeholders. Braces around anything else stay as they are."""
    values = {
        "{suite}": str(suite.absolute()),
        "{program}": program,
        "{entry}": str(entry.absolute()),
        "{python}": sys.executable,
    }
    words = (re.sub(r"\{\w+\}", lambda m: values.get(m[0], m[0]), word) for word in command.words)
    return Implementation(command.name, tuple(words))
