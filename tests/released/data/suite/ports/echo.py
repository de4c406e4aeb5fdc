"""Differs from the other implementations on the line `odd`, and verifies its placeholders."""

import os
import sys
from pathlib import Path

entry, braces, *arguments = sys.argv[1:]
assert Path(entry).samefile(Path(__file__).parent.parent / "corpus/echo/main.eml")
assert braces == "{other}"

print("echo", ascii(arguments), os.environ.get("MOOD", "plain"))
while True:
    print("> ", end="", flush=True)
    line = sys.stdin.buffer.readline()
    print(line.upper() if line == b"odd\n" else line or "end of file")
    if line == b"fail\n":
        sys.exit(3)
    if line in (b"", b"quit\n"):
        break
