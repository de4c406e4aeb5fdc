import os
import signal
import sys
import termios
import tty

signal.signal(signal.SIGINT, signal.SIG_DFL)
before, is_raw = termios.tcgetattr(0), "raw" in sys.argv
(tty.setraw if is_raw else tty.setcbreak)(0)
end = b"\r\n" if is_raw else b"\n"
os.write(1, b"%d columns" % os.get_terminal_size(0).columns + end)
while (key := os.read(0, 8)) != b"q":
    os.write(1, key.hex().encode() + end)
termios.tcsetattr(0, termios.TCSANOW, before)
