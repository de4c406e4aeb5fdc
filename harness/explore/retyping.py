"""Types earlier names and numbers again, in the same spelling or one that only seems the same."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from random import Random

from harness.explore.vocabulary import Vocabulary

_FORMS: tuple[Callable[[str], str], ...] = (
    *(str.upper, str.lower, str.title, str.swapcase, str.casefold),
    partial(unicodedata.normalize, "NFD"),
)
_UNRULY_LETTERS = "ßßéÉ\u017fς\u0130\u0131\ufb01"
"""Letters whose case some ways of comparing ignore, and others do not."""
_LETTERS, _DIGITS = re.compile(r"[^\W\d_]+"), re.compile(r"\d+")
_MOST_LINES = 30


class Retyper:
    """Reuses free words, which are those that do not appear in the sources as commands do."""

    def __init__(self, chance: Random, vocabulary: Vocabulary) -> None:
        self._chance = chance
        self._keywords = vocabulary.keywords
        self._reuse = chance.choice((0, 0.2, 0.6))
        self._respelling = chance.choice((0, 0.3))
        self._unruly = chance.choice((0, 0, 0.3))
        self._earlier: list[list[str]] = []

    def remember(self, line: str) -> None:
        if self._reuse and (free := [each for each in line.split() if self._is_free(each)]):
            self._earlier.append(free)

    def retyped(self, line: str) -> str:
        """Now and then, give a line the free words of an earlier one, where their shapes fit."""
        chance = self._chance
        if self._earlier and chance.random() < self._reuse:
            earlier = chance.choice(self._earlier[-chance.choice((3, _MOST_LINES)) :])
            return " ".join(self._replaced(word, earlier) for word in line.split(" "))
        if self._reuse and chance.random() < self._unruly:
            letter = chance.choice(_UNRULY_LETTERS)
            words = ((each, each.isalpha() and self._is_free(each)) for each in line.split(" "))
            return " ".join(word + letter * is_name for word, is_name in words)
        return line

    def _replaced(self, word: str, earlier: list[str]) -> str:
        chance, shape = self._chance, _shape(word)
        fitting = [each for each in earlier if _shape(each) == shape]
        if not (fitting and self._is_free(word) and chance.random() < 0.7):
            return word
        other = chance.choice(fitting)
        is_respelled = chance.random() < self._respelling or not other.isascii()
        return chance.choice(_FORMS)(other) if is_respelled else other

    def _is_free(self, word: str) -> bool:
        return word.lower() not in self._keywords


def _shape(word: str) -> str:
    return _DIGITS.sub("0", _LETTERS.sub("a", word))
