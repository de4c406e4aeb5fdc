"""Finds the lines that would turn a comparison in which a part of a typed line appears."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from harness.explore.mutators import LONGEST, resized

_PART = re.compile(r"-?[0-9]+(?:\.[0-9]+)?|\w+|\S")
_COLLECTIONS = (list, tuple, set, frozenset, dict)
_MOST_MEMBERS, _MOST_HINTS = 40, 60
_LARGEST = 10**30


class Hints:
    """Makes hints for one line. It touches only built-in types, so it runs none of the program."""

    def __init__(self, line: str) -> None:
        self._line = line
        self._texts: dict[str, str] = {}
        self._numbers: dict[float, str] = {}
        self._words = line.split()
        parts = [*_PART.findall(line), *self._words, line.strip()]
        for part in parts:
            self._texts |= dict.fromkeys((part.lower(), part.upper(), part.casefold(), part), part)
            if part[-1:].isdigit():
                with suppress(ValueError):
                    self._numbers[float(part)] = part
                    self._numbers[int(part)] = part
        self._lengths = {len(part): part for part in (*self._words, line.strip())}

    def lines(self, pairs: Iterable[tuple[object, object]]) -> set[str]:
        """Return the lines that the operands of one comparison suggest."""
        lines: set[str] = set()
        for left, right in pairs:
            if len(lines) < _MOST_HINTS:
                lines.update(self._turning(left, right), self._turning(right, left))
        return lines

    def _turning(self, operand: object, other: object) -> Iterator[str]:
        """Yield nothing unless `operand` is a part of the line, or its value or its length."""
        if type(operand) is str:
            if (part := self._texts.get(operand)) is not None:
                yield from (self._with(part, text) for text in texts_in(other))
        elif (value := as_number(operand)) is not None and (
            value in self._numbers or value in self._lengths or value == len(self._words)
        ):
            for bound in map(as_number, _members(other)):
                for number in () if bound is None else (bound - 1, bound, bound + 1):
                    yield from self._reaching(value, number)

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


def as_number(value: Any) -> float | None:
    """Return a number of Python's own as an `int` or a `float`, unless it is too large to spell."""
    kind = type(value)
    # By name, since the program has imported these modules anew.
    if kind.__name__ in ("Decimal", "Fraction") and kind.__module__ in ("decimal", "fractions"):
        with suppress(ArithmeticError, ValueError):
            value, kind = float(value), float
    is_number = kind is int or (kind is float and math.isfinite(value))
    return value if is_number and -_LARGEST < value < _LARGEST else None


def texts_in(value: object) -> list[str]:
    """Return the value, or the strings that it holds, as far as they can be typed."""
    texts = (each for each in _members(value) if type(each) is str)
    return [each for each in texts if len(each) < LONGEST and each.isprintable()]


def _members(value: object) -> list[object]:
    """Return the value itself, or what it holds. Of a range, return the ends."""
    if type(value) is range:
        return [*value[:1], *value[-1:]]
    if type(value) in _COLLECTIONS and isinstance(value, _COLLECTIONS):
        return [*islice(value, _MOST_MEMBERS), *(value[-1:] if isinstance(value, list) else ())]
    return [value]
