"""The lines that are too promising to leave to chance. Each is typed once at its prompt."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

from harness.explore.mutators import common_typos
from harness.explore.vocabulary import Vocabulary

_HINTS_OF_A_COMPARISON = 12
_MOST_NUMBERS, _MOST_LITERALS = 60, 120
_AT_ONCE = 30


class PromptQueue:
    """For one prompt: first the hints, then the common typos, then the vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        numbers = vocabulary.numbers[:_MOST_NUMBERS]
        words = (
            *("", *map(str, numbers), *vocabulary.literals[:_MOST_LITERALS]),
            *(str(number + step) for number in numbers for step in (-1, 1)),
        )
        self._hints: dict[str, None] = {}
        self._typos: dict[str, None] = {}
        self._words = dict.fromkeys(words)
        self._entered: set[str] = set()
        self._hinted = Counter[int]()

    def add_hint(self, comparison: int, line: str) -> None:
        if self._hinted[comparison] < _HINTS_OF_A_COMPARISON:
            self._hinted[comparison] += self._enter(self._hints, [line])

    def add_answer(self, line: str) -> None:
        """The first to have a new effect."""
        self._enter(self._typos, common_typos(line))

    def strike(self, line: str) -> None:
        for lines in (self._hints, self._typos, self._words):
            lines.pop(line, None)

    def next_lines(self) -> tuple[str, ...]:
        return tuple(islice(chain(self._hints, self._typos, self._words), _AT_ONCE))

    def _enter(self, due: dict[str, None], lines: Iterable[str]) -> int:
        new = dict.fromkeys(line for line in lines if line not in self._entered)
        self._entered.update(new)
        due |= new
        return len(new)
