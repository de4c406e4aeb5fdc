"""One game of Pig between two strategies."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

GOAL = 100
PIG = 1


class Strategy(NamedTuple):
    """Holds at `limit` points or rolls in a turn."""

    limit: int
    unit: str

    def __str__(self) -> str:
        return f"{self.limit} {self.unit}"

    def holds(self, points: int, rolls: int) -> bool:
        return (points if self.unit == "points" else rolls) >= self.limit


BY_POINTS = Strategy(15, "points")
BY_ROLLS = Strategy(5, "rolls")


class Roll(NamedTuple):
    turn: int
    player: int
    number: int
    face: int
    points: int
    """Of this turn, so far."""
    banked: tuple[int, ...]
    holds: bool


class Outcome(NamedTuple):
    turns: int
    scores: tuple[int, ...]
    winner: int


def play(
    strategies: tuple[Strategy, Strategy],
    dice: Iterator[int],
    watch: Callable[[Roll], None] | None = None,
) -> Outcome:
    """Players count from 0, and player 0 starts."""
    scores = [0, 0]
    turn = player = 0
    while max(scores) < GOAL:
        player, points = turn % 2, 0
        turn += 1
        for number, face in enumerate(dice, start=1):  # pragma: no branch
            points = 0 if face == PIG else points + face
            holds = scores[player] + points >= GOAL or strategies[player].holds(points, number)
            if watch:
                watch(Roll(turn, player, number, face, points, tuple(scores), holds))
            if face == PIG or holds:
                break
        scores[player] += points
    return Outcome(turn, tuple(scores), player)
