"""The rolls that `new java.util.Random(seed).nextInt(6) + 1` gives."""

from collections.abc import Iterator

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 11
_MASK = 2**48 - 1
_SIDES = 6
# Above the last whole run of six, the low faces would come up more often, so Java draws again.
_FAIR_BELOW = 2**31 - 2**31 % _SIDES


def rolls(seed: int) -> Iterator[int]:
    state = (seed ^ _MULTIPLIER) & _MASK
    while True:
        state = (state * _MULTIPLIER + _INCREMENT) & _MASK
        if (bits := state >> 17) < _FAIR_BELOW:
            yield bits % _SIDES + 1
