"""One game of Pig, from the first turn to a win or a stop."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from typing import assert_never

from prompts import Move, ask_move
from strategy import HOLD_AT, should_hold

Roll = Callable[[], int]

LOSING_FACE = 1


@dataclass(frozen=True)
class Player:
    name: str
    # The name cannot tell: in a two-player game a person may be called Computer.
    is_computer: bool = False


COMPUTER = Player("Computer", is_computer=True)


def play(first: Player, second: Player, target: int, roll: Roll) -> None:
    print("Type r to roll, h to hold, q to stop the game.")
    if second.is_computer:
        print(f"The computer holds at {HOLD_AT}, or as soon as its turn would win.")
    scores = {first: 0, second: 0}
    for player, rival in cycle([(first, second), (second, first)]):  # pragma: no branch
        standing = ", ".join(f"{each.name} {score}" for each, score in scores.items())
        print(f"{standing} - {player.name} to play.")
        take_turn = _computer_turn if player.is_computer else _human_turn
        banked = take_turn(player.name, scores[player], target, roll)
        if banked is None:
            print("Game stopped.")
            return
        scores[player] += banked
        if scores[player] >= target:
            print(f"{player.name} wins, {scores[player]} to {scores[rival]}!")
            return


def _human_turn(name: str, score: int, target: int, roll: Roll) -> int | None:
    """Return the points banked, or None if the player stops the game."""
    turn = 0
    while True:
        match move := ask_move(f"{name} (turn {turn})"):
            case Move.STOP:
                return None
            case Move.HOLD if turn == 0:
                print("Roll at least once before holding.")
            case Move.HOLD:
                print(f"{name} holds: {turn}, score {score + turn}.")
                return turn
            case Move.ROLL:
                face = roll()
                if face == LOSING_FACE:
                    print(f"{name} rolls {face} - the turn is lost.")
                    return 0
                turn += face
                if score + turn >= target:
                    print(f"{name} rolls {face} - turn {turn}, score {score + turn}.")
                    return turn
                print(f"{name} rolls {face} - turn {turn}.")
            case _:  # pragma: no cover
                assert_never(move)


def _computer_turn(name: str, score: int, target: int, roll: Roll) -> int:
    """Return the points banked."""
    faces = [roll()]
    while faces[-1] != LOSING_FACE and not should_hold(sum(faces), score, target):
        faces.append(roll())
    rolled = f"{name} rolls {', '.join(map(str, faces))}"
    if faces[-1] == LOSING_FACE:
        print(f"{rolled} - the turn is lost.")
        return 0
    turn = sum(faces)
    if score + turn >= target:
        print(f"{rolled} - turn {turn}, score {score + turn}.")
    else:
        print(f"{rolled} and holds: {turn}, score {score + turn}.")
    return turn
