"""Reading and checking what the player types."""

import re
from enum import Enum

MAX_DIGITS = 9
MAX_LETTERS = 12

# Spelled out because int(), \d and str.isalpha() all accept more than the game does.
_NUMBER = re.compile(f"[0-9]{{1,{MAX_DIGITS}}}")
_NAME = re.compile(f"[A-Za-z]{{1,{MAX_LETTERS}}}")


class Cancelled(Exception):
    """The player backed out of a question with an empty answer."""


class Move(Enum):
    ROLL = "r"
    HOLD = "h"
    STOP = "q"


def ask(prompt: str) -> str:
    # Only spaces are padding: to the original, a tab or a CR is part of the answer.
    return input(f"{prompt}> ").strip(" ")


def ask_number(prompt: str) -> int | None:
    """Ask once, and return None if the answer is not a number."""
    answer = _ask_or_cancel(prompt)
    return int(answer) if _NUMBER.fullmatch(answer) else None


def ask_name(prompt: str, taken: str | None = None) -> str:
    while True:
        name = _ask_or_cancel(prompt)
        if not _NAME.fullmatch(name):
            print(f"A name is 1 to {MAX_LETTERS} letters.")
        elif taken is not None and name.lower() == taken.lower():
            print(f"{taken} is already playing.")
        else:
            return name


def ask_move(prompt: str) -> Move:
    while True:
        answer = ask(prompt).lower()
        try:
            return Move(answer)
        except ValueError:
            print("Type r to roll, h to hold or q to stop the game.")


def _ask_or_cancel(prompt: str) -> str:
    if answer := ask(prompt):
        return answer
    raise Cancelled
