"""From a comparison of something typed to the lines that would have made it come out otherwise."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from harness.explore.mutators import LONGEST, resized

_PART = re.compile(r"-?[0-9]+(?:\.[0-9]+)?|\w+|\S")
_COLLECTIONS = (list, tuple, set, frozenset, dict)
_MOST_MEMBERS = 24
_LARGEST = 10**30


class Hints:
    """For one line. It touches only Python's own types, so that it runs none of the program."""

    def __init__(self, line: str) -> None:
        self._line = line
        self._texts: dict[str, str] = {}
        self._numbers: dict[float, str] = {}
        self._words = line.split()
        parts = [*_PART.findall(line), *self._words, line.strip()]
        for part in parts:
            self._texts |= dict.fromkeys((part.lower(), part.upper(), part), part)
            with suppress(ValueError):
                self._numbers[float(part)] = part
                self._numbers[int(part)] = part
        self._lengths = {len(part): part for part in (*self._words, line.strip())}

    def lines(self, operand: object, other: object) -> Iterator[str]:
        """None, unless `operand` is a part of the line, its value, its length or its words."""
        if type(operand) is str and operand in self._texts:
            texts = (each for each in _alternatives(other) if isinstance(each, str))
            yield from (self._with(self._texts[operand], text) for text in texts)
        elif is_number(operand) and isinstance(operand, int | float):
            for bound in _alternatives(other):
                if not isinstance(bound, str):
                    for number in (bound - 1, bound, bound + 1):
                        yield from self._reaching(operand, number)

    def _reaching(self, operand: float, number: float) -> Iterator[str]:
        if operand in self._numbers:
            yield self._with(self._numbers[operand], str(number))
        if type(operand) is int and type(number) is int and 0 <= number <= LONGEST:
            if (part := self._lengths.get(operand)) is not None:
                yield self._with(part, resized(part, number))
            if operand == len(self._words) and number <= 8:
                yield " ".join([*self._words, *"1" * number][:number])

    def _with(self, part: str, other: str) -> str:
        before, _, after = self._line.rpartition(part) if part else ("", "", "")
        return before + other + after


def is_number(value: object) -> bool:
    """And not too large to spell."""
    if type(value) is int:
        return -_LARGEST < value < _LARGEST
    return type(value) is float and math.isfinite(value)


def _alternatives(value: object) -> list[str | float]:
    """The value itself, or what it holds. Of a range, the ends."""
    if type(value) is range:
        members: list[object] = [*value[:1], *value[-1:]]
    elif type(value) in _COLLECTIONS and isinstance(value, _COLLECTIONS):
        members = list(islice(value, _MOST_MEMBERS))
        if isinstance(value, list | tuple):
            members += value[-1:]
    else:
        members = [value]
    return [
        each
        for each in members
        if isinstance(each, str | int | float)
        and (is_number(each) or (type(each) is str and len(each) < LONGEST and each.isprintable()))
    ]
