"""It does its own echo. When wrong, it takes LF for Enter, and so hangs at a real keyboard."""

import os
import termios
import tty

ENTER = b"\n" if os.environ.get("WRONG") else b"\r"
modes = termios.tcgetattr(0)
tty.setraw(0)
for _ in range(2):
    os.write(1, b"name? ")
    name = b"".join(iter(lambda: os.read(0, 1), ENTER))
    os.write(1, name + b"\r\nHello, " + name + b"!\r\n")
termios.tcsetattr(0, termios.TCSADRAIN, modes)
