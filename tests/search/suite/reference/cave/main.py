import itertools
import sys

WAYS = [("hall", "north", "stairs", "south"), ("hall", "east", "shed", "west")]
WAYS += [("stairs", "down", "cellar", "up")]
LEADS = {(a, f"go {there}"): b for a, there, b, _ in WAYS}
LEADS |= {(b, f"go {back}"): a for a, _, b, back in WAYS}

room, lit = "hall", False
for moves in itertools.count(1):
    deed = room, input("> ")
    if LEADS.get(deed) == "cellar" and not lit:
        print("It is too dark.")
    elif deed in LEADS:
        room = LEADS[deed]
        print(f"You are in the {room}.")
    elif deed == ("shed", "take lamp"):
        lit = True
        print("Taken.")
    elif deed == ("cellar", "open safe"):
        if any(input("code: ") == str(moves * 7919 % 10000) for _ in range(3)):
            print(f"Gold! It took {moves} moves.")
            sys.exit()
        print("It stays shut.")
    else:
        print("Nothing happens.")
