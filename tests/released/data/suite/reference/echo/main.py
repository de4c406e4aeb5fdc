import os
import sys

print("echo", ascii(sys.argv[1:]), os.environ.get("MOOD", "plain"))
while True:
    print("> ", end="", flush=True)
    line = sys.stdin.buffer.readline()
    print(line or "end of file")
    if line == b"fail\n":
        sys.exit(3)
    if line in (b"", b"quit\n"):
        break
