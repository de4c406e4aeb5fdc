"""Pig, the dice game, for two players or one against the computer.

The original is by Neo.K / EveMissLab. This is a port, written separately from the game's
description and behaviour, that prints the same bytes for the same input.
"""

from collections import Counter

import tally
from dice import Dice
from game import COMPUTER, Player, play
from prompts import MAX_DIGITS, Cancelled, ask, ask_name, ask_number

DEFAULT_SEED = 2026
DEFAULT_TARGET = 100
MIN_TARGET = 10
MAX_TARGET = 500

MENU = "1) two players  2) play the computer  3) target  4) seed  5) dice tally  6) quit"


class Table:
    """What carries over from one game to the next."""

    def __init__(self) -> None:
        self.target = DEFAULT_TARGET
        # Kept apart from the dice because the tally outlives a change of seed.
        self.counts: Counter[int] = Counter()
        self.reseed(DEFAULT_SEED)

    def reseed(self, seed: int) -> None:
        self.seed = seed
        self._dice = Dice(seed)

    def roll(self) -> int:
        face = self._dice.roll()
        self.counts[face] += 1
        return face


def play_two_players(table: Table) -> None:
    first = Player(ask_name("player 1"))
    second = Player(ask_name("player 2", taken=first.name))
    play(first, second, table.target, table.roll)


def play_computer(table: Table) -> None:
    human = Player(ask_name("your name", taken=COMPUTER.name))
    play(human, COMPUTER, table.target, table.roll)


def change_target(table: Table) -> None:
    limits = f"{MIN_TARGET} to {MAX_TARGET}"
    target = ask_number(f"target ({limits})")
    if target is None or not MIN_TARGET <= target <= MAX_TARGET:
        print(f"The target stays {table.target}: type a number from {limits}.")
    else:
        table.target = target
        print(f"The first to {target} wins.")


def change_seed(table: Table) -> None:
    seed = ask_number("seed")
    if seed is None:
        print(f"A seed is a whole number of up to {MAX_DIGITS} digits.")
    else:
        table.reseed(seed)
        print(f"Seed set to {seed}: the same seed gives the same rolls.")


def main() -> None:
    # EOFError is left uncaught: the original also exits with status 1 when input runs out.
    table = Table()
    while True:
        print(f"\n== Pig (first to {table.target}, seed {table.seed}) ==")
        print(MENU)
        try:
            match ask("choice"):
                case "1":
                    play_two_players(table)
                case "2":
                    play_computer(table)
                case "3":
                    change_target(table)
                case "4":
                    change_seed(table)
                case "5":
                    print(tally.report(table.counts))
                case "6":
                    print("Bye.")
                    return
                case _:
                    print("Pick a number from 1 to 6.")
        except Cancelled:
            print("Cancelled.")


if __name__ == "__main__":
    main()
