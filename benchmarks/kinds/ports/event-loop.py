"""It watches the terminal while it sleeps. When wrong, it adds a line after its last prompt."""

import asyncio
import os
import sys


async def main() -> None:
    lines = asyncio.Queue[str]()
    asyncio.get_running_loop().add_reader(0, lambda: lines.put_nowait(sys.stdin.readline()))
    while True:
        print("name? ", end="", flush=True)
        name = (await lines.get()).strip()
        await asyncio.sleep(0.05)
        print(f"Hello, {name}!")
        if name == "Bo" and os.environ.get("WRONG"):
            asyncio.get_running_loop().call_later(0.3, print, "late")


asyncio.run(main())
