"""A menu that is worked with single keys: the arrows move, Enter chooses, and q leaves."""

import os
import signal
import termios
import tty

DRINKS = ["tea", "coffee", "cocoa"]
STEPS = {b"\x1b[A": -1, b"\x1b[B": 1}


def choose() -> str | None:
    place = 0
    while True:
        print(" ".join(f"[{d}]" if d == DRINKS[place] else d for d in DRINKS))
        while (key := os.read(0, 16)) not in STEPS:
            if key == b"\r":
                return DRINKS[place]
            if key == b"q":
                return None
            if key == b"\x03":
                raise KeyboardInterrupt
        place = (place + STEPS[key]) % len(DRINKS)


def main() -> None:
    modes = termios.tcgetattr(0)
    try:
        tty.setraw(0)
        raw = termios.tcgetattr(0)
        raw[tty.OFLAG] = modes[tty.OFLAG]  # So that a newline still starts a new line.
        termios.tcsetattr(0, termios.TCSANOW, raw)
        print("-" * min(os.get_terminal_size().columns, 60))
        drink = choose()
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, modes)
    print(f"One {drink}." if drink else "Nothing, then.")


try:
    main()
except KeyboardInterrupt:
    print("Cancelled.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.raise_signal(signal.SIGINT)  # So that the shell knows of the Ctrl-C too.
