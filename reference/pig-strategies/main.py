"""Compares two ways of playing Pig: one game told roll by roll, then four experiments.

A port, written separately from the EML, of a Java course exercise (CS312) known by its output.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NoReturn

import java_random
import narration
from rules import BY_POINTS, BY_ROLLS, Strategy, play

DEFAULT_SEED = 615853
DEFAULT_GAMES = 10_000
JAVA_INTS = range(-(2**31), 2**31)
EXPERIMENTS = (
    (BY_POINTS, BY_POINTS),
    (BY_ROLLS, BY_ROLLS),
    (BY_POINTS, BY_ROLLS),
    (BY_ROLLS, BY_POINTS),
)


def refuse(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)


def whole_number(text: str, name: str, allowed: range) -> int:
    # int() alone would take spaces, underscores and other scripts' digits, but not many zeros.
    match = re.fullmatch(r"([+-]?)0*([0-9]{1,10})", text)
    if not match or (number := int(match[1] + match[2])) not in allowed:
        refuse(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}.")
    return number


def experiment(first: Strategy, second: Strategy, games: int, dice: Iterator[int]) -> None:
    if first == second:
        print(f"\nplayer 1 and player 2 stop at {first} for turn")
    else:
        print(f"\nplayer 1 stops at {first} and player 2 stops at {second}")
    wins = Counter(play((first, second), dice).winner for _ in range(games))
    for player in (0, 1):
        print(f"player {player + 1} wins: {wins[player]}")


def main(arguments: Sequence[str]) -> None:
    if len(arguments) > 2:
        refuse("Usage: pig-strategies [SEED [GAMES]]")
    seed, games = DEFAULT_SEED, DEFAULT_GAMES
    if arguments:
        seed = whole_number(arguments[0], "SEED", JAVA_INTS)
    if len(arguments) == 2:
        games = whole_number(arguments[1], "GAMES", range(1, JAVA_INTS.stop))
    dice = java_random.rolls(seed)

    print(narration.INTRODUCTION)
    print("RUNNING SAMPLE GAMES WITH OUTPUT")
    print("***** START OF GAME *****\n")
    narration.tell_outcome(play((BY_POINTS, BY_ROLLS), dice, narration.tell_roll))

    print(f"\nRUNNING EXPERIMENTS ({games:,} GAMES EACH) WITH NO OUTPUT")
    for first, second in EXPERIMENTS:
        experiment(first, second, games, dice)


if __name__ == "__main__":
    main(sys.argv[1:])
