"""Changes what was typed so that the two sides of a comparison become equal, or just miss.

It needs no model of the program. To change one typed number and run again shows which comparisons
move with it, and how fast, whatever the units and however many lines later they come. The secant
method does the rest. A string that was typed earlier is replaced by what it was compared with.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from random import Random
from typing import NamedTuple

from harness.explore.mutators import LONGEST, resized
from harness.explore.recorder import Comparison, InputLog
from harness.shrink.line_passes import Lines
from harness.text import decoded

_NUMBER = re.compile(r"(?:(?<!\S)-)?[0-9]{1,18}(?:\.[0-9]{1,18})?")
_WORD = re.compile(r"[^\W\d_]{2,}")
_MOST_RUNS, _MOST_VARIABLES, _MOST_SOLVED = 45, 8, 4
_MOST_COMBINED, _MOST_ROUNDS = 3, 3


class _Variable(NamedTuple):
    """The number at a place in a line, counted from 0, or the length of the word there."""

    line: int
    place: int
    is_length: bool = False

    def match(self, lines: Lines) -> re.Match[str] | None:
        matches = list((_WORD if self.is_length else _NUMBER).finditer(decoded(lines[self.line])))
        return matches[self.place] if self.place < len(matches) else None

    def value(self, lines: Lines) -> float:
        text = found[0] if (found := self.match(lines)) else "0"
        return len(text) if self.is_length else float(text) if "." in text else int(text)

    def assigned(self, lines: Lines, value: float) -> Lines:
        if not (found := self.match(lines)):
            return lines
        before, after = found.string[: found.start()], found.string[found.end() :]
        if self.is_length:
            text = resized(found[0], min(max(round(value), 2), LONGEST))
        elif value != int(value):
            text = f"{value:.6f}".rstrip("0")
        else:  # The minutes of 9:30 keep two digits.
            is_padded = found[0].startswith("0") or (before[-2:-1].isdigit() and before[-1] != " ")
            text = str(int(value)).zfill(len(found[0]) if is_padded and "." not in found[0] else 0)
        line = (before + text + after).encode("utf-8", "surrogateescape")
        return (*lines[: self.line], line, *lines[self.line + 1 :])


class _OutOfRuns(Exception):
    pass


class Solver:
    def __init__(self, measure: Callable[[Lines], InputLog], chance: Random) -> None:
        """`measure` runs the program, and logs the operands of its comparisons."""
        self.tried: list[int] = []
        """The sites for which it has solved."""
        self._measure = measure
        self._chance = chance
        self._logs: dict[Lines, InputLog] = {}
        self._slopes = defaultdict[Comparison, dict[_Variable, float]](dict)

    def solutions(self, lines: Lines, wanted: Mapping[int, float]) -> list[Lines]:
        """Return inputs worth trying. `wanted` says how much each comparison's site matters."""
        found = list(self._with_other_word(lines))
        with suppress(_OutOfRuns):
            self._measure_slopes(lines)
            for target in self._targets(lines, wanted):
                self.tried.append(target.site)
                found.extend(self._solved(lines[: target.typed], target))
        return list(dict.fromkeys(found))

    def _log(self, lines: Lines) -> InputLog:
        if lines not in self._logs:
            if len(self._logs) == _MOST_RUNS:
                raise _OutOfRuns
            self._logs[lines] = self._measure(lines)
        return self._logs[lines]

    def _gaps(self, lines: Lines) -> dict[Comparison, float]:
        """Return the gaps of these lines, and perhaps of further ones."""
        longer = (log for known, log in self._logs.items() if known[: len(lines)] == lines)
        return (next(longer, None) or self._log(lines)).gaps

    def _with_other_word(self, lines: Lines) -> Iterator[Lines]:
        """Replace a word, wherever it was typed, by a string that it was later compared with."""
        words = [{word.casefold() for word in decoded(line).split()} for line in lines]
        typed = set[str]().union(*words)
        pairs = {
            (one.casefold(), other)
            for count, one, other in self._log(lines).texts
            if one.casefold() in typed - words[count - 1] and other.casefold() not in typed
        }
        for old, new in self._chance.sample(sorted(pairs), min(len(pairs), 2)):
            changed = (
                " ".join(new if word.casefold() == old else word for word in line.split(" "))
                for line in map(decoded, lines)
            )
            yield tuple(line.encode("utf-8", "surrogateescape") for line in changed)

    def _variables(self, lines: Lines) -> list[_Variable]:
        """Choose one for each role that a number plays. Lone digits are mostly menu choices."""
        chance, roles = self._chance, defaultdict[object, list[_Variable]](list)
        for place, exchange in enumerate(self._log(lines).exchanges):
            for is_length, pattern in ((False, _NUMBER), (True, _WORD)):
                for index, _ in enumerate(pattern.finditer(decoded(exchange.line))):
                    variable = _Variable(place, index, is_length)
                    roles[exchange.effect, index, is_length].append(variable)
        chosen = [chance.choice((each[-1], chance.choice(each))) for each in roles.values()]

        def rank(each: _Variable) -> float:
            doubt = 20 if each.is_length else 5 if len(lines[each.line]) == 1 else 1
            return chance.random() * doubt * math.sqrt(len(lines) - each.line)

        numbers = sum(not each.is_length for each in chosen)
        return sorted(chosen, key=rank)[: min(numbers + 1, _MOST_VARIABLES)]

    def _measure_slopes(self, lines: Lines) -> None:
        before = self._gaps(lines)
        for variable in self._variables(lines):
            value = variable.value(lines)
            step = self._chance.choice((1, max(abs(value) // 4, 1)))
            step = step if value < 3 else self._chance.choice((step, -step))
            for each, gap in self._gaps(variable.assigned(lines, value + step)).items():
                if gap != before.get(each, gap):
                    self._slopes[each][variable] = (gap - before[each]) / step

    def _targets(self, lines: Lines, wanted: Mapping[int, float]) -> list[Comparison]:
        """Choose a few sites that move, and of each an evaluation, a near one being likeliest."""
        gaps, chance = self._gaps(lines), self._chance
        moved = [each for each in self._slopes if each.site in wanted]
        moved.sort(key=lambda each: abs(gaps[each]) * chance.random() ** 2)
        nearest = {each.site: each for each in reversed(moved)}
        sites = sorted(nearest, key=lambda site: chance.expovariate(wanted[site]))
        return [nearest[site] for site in sites[:_MOST_SOLVED]]

    def _solved(self, lines: Lines, target: Comparison) -> Iterator[Lines]:
        """Yield the nearest input that can be found, and if it is near enough its neighbours."""
        slopes, start = self._slopes[target], lines
        order = self._chance.sample(list(slopes), min(len(slopes), _MOST_COMBINED))
        order.sort(key=lambda each: -abs(slopes[each]))  # Hours come before minutes.
        for variable in order:
            lines = self._descended(lines, target, variable)
        if lines != start:
            yield lines
        if abs(self._gaps(lines).get(target, math.inf)) <= abs(slopes[order[-1]]):
            for sign in (-1, 1):
                steps = ((v, step) for v in reversed(order) for step in _steps(slopes[v]))
                near = (v.assigned(lines, v.value(lines) + sign * step) for v, step in steps)
                yield from islice((each for each in near if target in self._gaps(each)), 1)

    def _descended(self, lines: Lines, target: Comparison, variable: _Variable) -> Lines:
        """Bring a gap nearer to zero by changing one variable, with the secant method."""
        slope = self._slopes[target][variable]
        for _ in range(_MOST_ROUNDS):
            if not (gap := self._gaps(lines).get(target)):
                break
            value = variable.value(lines)
            for guess, changed in self._changes(lines, variable, value - gap / slope):
                new = self._gaps(changed).get(target, gap)
                if abs(new) < abs(gap):
                    lines, slope = changed, (new - gap) / (guess - value)
                    break
            else:
                break
        return lines

    def _changes(
        self, lines: Lines, variable: _Variable, root: float
    ) -> Iterator[tuple[float, Lines]]:
        """Yield values for a variable, each with its input, until one of them will do."""
        for guess in _guesses(variable.value(lines), root):
            yield guess, (changed := variable.assigned(lines, guess))
            yield from ((guess, each) for each in self._compensated(lines, changed, variable))

    def _compensated(self, lines: Lines, changed: Lines, variable: _Variable) -> Iterator[Lines]:
        """If a change has turned an earlier comparison, turn that back with another variable."""
        before, after = self._gaps(lines), self._gaps(changed)
        turned = (each for each, gap in after.items() if gap * before.get(each, gap) < 0)
        if guard := next((each for each in turned if each.typed <= len(lines)), None):
            slopes = self._slopes.get(guard, {})
            if others := [each for each in slopes if each != variable]:
                other = self._chance.choice(others)
                shift = (before[guard] - after[guard]) / slopes[other]
                yield other.assigned(changed, round(other.value(changed) + shift))


def _guesses(value: float, root: float) -> list[float]:
    """Return a root in the forms that a program may accept, and last a step half way to it."""
    if not abs(root) < 10**18:
        return []
    forms = (round(root, 3), round(root, 2), round(root), round((value + root) / 2))
    is_exact = math.isclose(forms[0], root, rel_tol=1e-12)
    return [each for each in dict.fromkeys(forms[not is_exact :]) if each != value]


def _steps(slope: float) -> list[float]:
    """Return the changes of a variable that may be the least that moves a comparison."""
    places = min(round(math.log10(abs(slope))), 3)
    return [*(10**-each for each in dict.fromkeys((places, 2)) if 0 < each <= places), 1]
