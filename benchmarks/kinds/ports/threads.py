"""One thread always reads, while timers answer. When wrong, a later timer adds a line."""

import os
import threading


def answer(name: str) -> None:
    print(f"Hello, {name}!\nname? ", end="", flush=True)


print("name? ", end="", flush=True)
for count, name in enumerate(iter(input, None)):
    threading.Timer(0.05, answer, [name]).start()
    if count and os.environ.get("WRONG"):
        threading.Timer(0.3, print, ["late"]).start()
