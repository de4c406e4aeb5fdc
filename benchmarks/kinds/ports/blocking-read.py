"""When wrong, it reads before it prompts."""

import os

for _ in range(2):
    if os.environ.get("WRONG"):
        name = input()
        print("name? ", end="")
    else:
        name = input("name? ")
    print(f"Hello, {name}!")
