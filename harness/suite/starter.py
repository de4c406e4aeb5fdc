"""The suite that `init` makes."""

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
    "sessions/.gitattributes": """\
# Sessions are compared byte for byte: no line-end conversion, no whitespace fixing.
*.in -text -whitespace
*.screen -text -whitespace
**/*.before/** -text -whitespace
**/*.after/** -text -whitespace
""",
    "sessions/.editorconfig": """\
[{*.in,*.screen,**/*.before/**,**/*.after/**}]
trim_trailing_whitespace = false
insert_final_newline = unset
""",
    "conformance.toml": """\
version = 1
home = "fresh"    # each run has its own HOME, so that none can read what another saved

# Any command can be an implementation. It runs without a shell, in an empty folder.
# [implementations.node]
# command = ["node", "{suite}/ports/{program}/main.js"]
# programs = ["greet"]    # default: all
""",
}
