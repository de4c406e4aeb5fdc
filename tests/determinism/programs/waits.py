"""Each wait must end as it does on the real clock."""

import queue
import select
import signal
import socket
import subprocess
import sys
import threading
import time


def poll(is_done):
    deadline = time.time() + 50
    while not is_done() and time.time() < deadline:
        time.sleep(0.01)
    return is_done()


child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.05)"])
print("child", poll(lambda: child.poll() == 0))
try:
    subprocess.run([sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2)
except subprocess.TimeoutExpired:
    print("too slow")

ours, theirs = socket.socketpair()
(thread := threading.Timer(0.05, theirs.send, [b"x"])).start()
print("socket", poll(lambda: bool(select.select([ours], [], [], 0)[0])))
theirs.settimeout(0.06)
until = time.time() + 0.05
while time.time() < until:
    try:
        theirs.recv(1)
    except TimeoutError:
        print("silent")
thread.join(), ours.close(), theirs.close()

until = time.monotonic() + 0.05
while time.monotonic() < until:
    try:
        queue.Queue().get(timeout=0.06)
    except queue.Empty:
        print("empty")

signal.signal(signal.SIGALRM, lambda *_: sys.exit("alarm"))
signal.setitimer(signal.ITIMER_REAL, 0.05)
time.sleep(600)
