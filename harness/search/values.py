"""The names, numbers and dates of one run, so that lines from other runs can be fitted to it.

A value's *sources* are the places where it has been typed, and the words after which it has been
shown. So `ship 2` can be typed again with the number that this run has shown after "order".
"""

from collections import defaultdict
from random import Random
from typing import NamedTuple

from harness.search.variation import VALUE, gap, is_date, is_number, shifted

_RECENT, _DAYS_APART = 6, 400
_DATES = "-"


class Origin(NamedTuple):
    """How a typed value stood to the run so far."""

    sources: tuple[str, ...]
    base: str = ""
    """The source of a date or a large number that it was near."""
    more: float = 0
    """By how much it was more than that."""


class Values:
    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._sources: dict[str, tuple[str, ...]] = {}
        self._seen = defaultdict[str, list[str]](list)
        """By their sources, and by their shapes."""
        self._unsure: list[tuple[str, str, tuple[str, ...]]] = []
        """Those of the current round, each with its source and those that it had before."""

    def add(self, value: str, source: str) -> None:
        earlier = self._sources.get(value, ())
        self._unsure.append((value, source, earlier))
        self._seen[source].append(value)
        self._seen[_shape(value)].append(value)
        if earlier[-1:] != (source,):
            self._sources[value] = (*[each for each in earlier if each != source][:_RECENT], source)

    def add_shown(self, text: str, before: str = "") -> None:
        """Add the values that have a digit, as the program makes up numbers and dates."""
        for value in VALUE.findall(text):
            if value.isalpha():
                before = value
            else:
                before += "#"
                self.add(value, before)

    def end_round(self, has_effect: bool) -> None:
        """Forget the values of a round that was refused."""
        for value, source, earlier in () if has_effect else reversed(self._unsure):
            self._seen[source].pop()
            self._seen[_shape(value)].pop()
            self._sources[value] = earlier
        self._unsure.clear()

    def origin(self, value: str) -> Origin:
        sources, near = self._sources.get(value, ()), []
        if is_date(value):
            near = [each for each in self._seen[_DATES][-3:] if abs(gap(value, each)) < _DAYS_APART]
        elif len(value) > 3 and not sources and is_number(value):
            near = sorted(self._seen[_shape(value)][-_RECENT:], key=lambda v: -abs(gap(value, v)))
        if not near:
            return Origin(sources)
        return Origin(sources, self._sources[near[-1]][-1], gap(value, near[-1]))

    def knows(self, source: str) -> bool:
        return bool(self._seen.get(source))

    def recent(self, source: str, default: str) -> str:
        seen = self._seen[source][-2 * _RECENT :] or [default]
        return seen[-1 - int(self._chance.random() ** 3 * len(seen))]

    def near(self, value: str, origin: Origin) -> str:
        """Return what stands to this run as the value stood to its own, such as the next day."""
        seen = [v for v in self._seen[origin.base][-_RECENT:] if _shape(v) == _shape(value)]
        if seen := seen or (self._seen[_DATES] if is_date(value) else []):
            base = seen[-1] if self._chance.random() < 0.8 else self._chance.choice(seen)
            return shifted(base, origin.more)
        return value

    def of_shape(self, value: str) -> str:
        return self.recent(_shape(value), value)

    def any(self) -> str:
        sources = [source for source, seen in self._seen.items() if seen]
        return self.recent(self._chance.choice(sources), "") if sources else ""


def _shape(value: str) -> str:
    if not value[0].isdigit():
        return f"@{value.isalpha()}"
    return _DATES if is_date(value) else f"@{min(len(value.partition('.')[0]), 6)}"
