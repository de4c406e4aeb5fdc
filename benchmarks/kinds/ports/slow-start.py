"""It is slow to start, and to finish each prompt. When wrong, it throws its last line away."""

import os
import select
import termios
import time

time.sleep(0.2)
for last in (False, True):
    print("name", end="", flush=True)
    time.sleep(0.05)
    print("? ", end="", flush=True)
    select.select([0], [], [])
    if last and os.environ.get("WRONG"):
        termios.tcflush(0, termios.TCIFLUSH)
        print("Hello, Bo!")
    else:
        print(f"Hello, {input()}!")
