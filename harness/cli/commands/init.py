import os
import shlex
from pathlib import Path

import click

from harness.suite.errors import SuiteError
from harness.suite.folder import is_suite
from harness.suite.writer import protection, save
from harness.text import visible

_STARTER = {
    "corpus/greet/main.eml": """\
# `e => t` assigns, and `e^0` prints.
input("name? ").strip() => name
if name:
    "Hello, " + name + "!"^0
else:
    "Hello, whoever you are."^0
""",
    "reference/greet/main.py": '''\
"""A Python port of corpus/greet. Both must print what sessions/greet records."""

name = input("name? ").strip()
print(f"Hello, {name}!" if name else "Hello, whoever you are.")
''',
    "sessions/greet/ann.in": "Ann\n",
    "sessions/greet/ann.screen": "name? Ann\nHello, Ann!\n",
    "sessions/greet/nobody.in": "\n",
    "sessions/greet/nobody.screen": "name? \nHello, whoever you are.\n",
    "conformance.toml": """\
version = 1

# Any command can be an implementation. It runs without a shell, in an empty folder.
# [implementations.node]
# command = ["node", "{suite}/ports/{program}/main.js"]
# programs = ["greet"]    # default: all
""",
}


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
def command(folder: Path) -> None:
    """Make a small working suite in DIR. Replaces nothing."""
    if is_suite(folder):
        raise SuiteError(f"{folder}: this is a suite already")
    files = {folder / name: text.encode() for name, text in _STARTER.items()}
    for file in filter(os.path.lexists, files):
        raise SuiteError(f"{file}: it exists already")
    save(folder, others=lambda: files | protection(folder))
    quoted = visible(shlex.quote(str(folder)))
    print(f"Made a suite with one program, greet. Next:\n\n  cd {quoted}")
    print("  eml-harness check\n  eml-harness record greet/mine")
