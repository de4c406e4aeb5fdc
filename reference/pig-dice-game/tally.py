"""The report of how often each face has come up."""

from collections import Counter

from dice import FACES


def report(counts: Counter[int]) -> str:
    total = counts.total()
    if not total:
        return "No dice rolled yet."
    # max() keeps the first of equals, so a tie goes to the lowest face.
    commonest = max(FACES, key=lambda face: counts[face])
    return "\n".join(
        [
            f"{_quantity(total, 'roll')} so far:",
            *(_bar(face, counts[face]) for face in FACES),
            f"Most often: {commonest} ({_quantity(counts[commonest], 'time')}). "
            f"A fair die would give each face {total / len(FACES):.1f} of them.",
        ]
    )


def _bar(face: int, count: int) -> str:
    return f"  {face}:{count:3}  {'#' * count}".rstrip()


def _quantity(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
