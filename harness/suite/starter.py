"""The suite that `init` makes, and the files that keep Git and editors away from recordings."""

from pathlib import Path

from harness.suite.documents import exists, read_bytes

STARTER = {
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

_WHY = "# Recordings are compared byte for byte.\n"
_AS_IT_IS = """\
charset = unset
end_of_line = unset
insert_final_newline = unset
trim_trailing_whitespace = false
"""
_IN_SESSIONS = ("*.in", "*.screen", "*.stderr", "**/*.before/**", "**/*.after/**")
_ELSEWHERE = ("*.screen", "*.screen.stderr", "**/*.screen.after/**")  # Known divergences' pins.


def protection(root: Path) -> dict[Path, bytes]:
    """Return the files that have yet to protect the recordings, with the rules added to them."""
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
