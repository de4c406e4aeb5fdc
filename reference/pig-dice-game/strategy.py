"""When the computer stops rolling."""

# A roll at turn total t gains (20 - t) / 6 points on average, so it pays only below 20.
HOLD_AT = 20


def should_hold(turn: int, score: int, target: int) -> bool:
    """Whether to bank `turn` points on top of `score` rather than roll again."""
    return turn >= HOLD_AT or score + turn >= target
