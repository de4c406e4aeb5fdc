"""A die whose rolls depend on nothing but its seed."""

FACES = range(1, 7)

# The constants of the C standard's example rand(), which give the full period.
_MULTIPLIER = 1_103_515_245
_INCREMENT = 12_345
_MODULUS = 2**31


def face(high_bits: int) -> int:
    """Map the generator's high bits to a face of the die."""
    return FACES[high_bits % len(FACES)]


class Dice:
    """A linear congruential generator: `random` would not give the original's rolls."""

    def __init__(self, seed: int) -> None:
        self._state = seed

    def roll(self) -> int:
        self._state = (self._state * _MULTIPLIER + _INCREMENT) % _MODULUS
        # The low bits repeat quickly: with them, odd and even faces would alternate.
        return face(self._state >> 16)
