"""The lines that are too promising to leave to chance. Each is typed once at its prompt."""

import string
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, zip_longest

from harness.explore.mutators import KEYS, common_typos, sweep
from harness.explore.vocabulary import Vocabulary

_PRINTABLE = string.digits + string.ascii_letters + string.punctuation
_HINTS_OF_A_COMPARISON = 16
_MOST_NUMBERS, _MOST_LITERALS = 60, 120
_SWEEPS_OF_A_SHAPE = 2
_AT_ONCE, _SHARES = 480, 12


class PromptQueue:
    """Holds the lines for one prompt: hints first, then typos, sweeps and literals by turns."""

    def __init__(self, vocabulary: Vocabulary, *, is_keys: bool) -> None:
        self._is_keys = is_keys
        numbers = vocabulary.numbers[:_MOST_NUMBERS]
        words = (
            *("", *map(str, numbers), *vocabulary.literals[:_MOST_LITERALS]),
            *(str(number + step) for number in numbers for step in (-1, 1)),
        )
        self._vocabulary = vocabulary
        self._hints: dict[str, None] = {}
        self._typos: dict[str, None] = {}
        self._sweeps: dict[str, None] = {}
        self._words = dict.fromkeys((*KEYS, *_PRINTABLE) if is_keys else words)
        self._entered: set[str] = set()
        self._hinted = Counter[int]()
        self._swept = Counter[object]()

    def add_hint(self, comparison: int, line: str) -> None:
        if self._hinted[comparison] < _HINTS_OF_A_COMPARISON:
            self._hinted[comparison] += self._enter(self._hints, [line])

    def add_answer(self, line: str) -> None:
        """Take note of the first line to have a new effect."""
        if self._is_keys:
            return
        self._enter(self._typos, common_typos(line))
        words = line.split(" ")
        keywords = [each for each in words[:-1] if each.lower() in self._vocabulary.keywords]
        for place, word in enumerate(words[:5]):
            is_free = len(words) == 1 or word not in keywords
            shape = tuple(keywords[:1]), place
            if word.isalnum() and is_free and self._swept[shape] < _SWEEPS_OF_A_SHAPE:
                self._swept[shape] += 1
                lines = sweep(line, place)
                self._enter(self._hints, lines[:3])
                self._enter(self._sweeps, lines[3:])

    def strike(self, line: str) -> None:
        for lines in (self._hints, self._typos, self._sweeps, self._words):
            lines.pop(line, None)

    def next_lines(self) -> tuple[str, ...]:
        turns = chain.from_iterable(zip_longest(self._typos, self._sweeps, self._words))
        due = chain(self._hints, (line for line in turns if line is not None))
        return tuple(islice(due, _AT_ONCE))

    def _enter(self, due: dict[str, None], lines: Iterable[str]) -> int:
        new = dict.fromkeys(line for line in lines if line not in self._entered)
        self._entered.update(new)
        due |= new
        return len(new)


def share_of(lines: tuple[str, ...], task: int) -> tuple[str, ...]:
    """Return a task's share of queued lines, so that tasks side by side type different ones."""
    return lines[task % _SHARES :: _SHARES] if len(lines) > _SHARES else lines
