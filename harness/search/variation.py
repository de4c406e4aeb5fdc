"""Changing a typed line, one token at a time, as people and fuzzers would."""

import math
import re
import string
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from random import Random
from typing import Self

LONGEST = 300
"""The most characters in a line, which keeps it far below what a terminal takes."""
KEYS = ("\r", " ", "\t", "\x7f", "\x1b", *(f"\x1b[{arrow}" for arrow in "ABCD"))
"""Enter, space, tab, backspace, escape and the arrows."""

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}[/.][0-9]{2}[/.][0-9]{4}"
TOKEN = re.compile(_DATE + r"|[0-9]{1,30}(?:\.[0-9]{1,9})?|[^\W\d_]+|.", re.DOTALL)
VALUE = re.compile(_DATE + r"|[0-9]{1,18}(?:\.[0-9]{1,9})?|[^\W\d_]\w*")
"""A date, a number or a name, which is worth typing again."""

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.){0,200})"' r"|(?<!\w)'((?:[^'\\\n]|\\.){0,200})'")
_CONSTANT = re.compile(r"(?<![\w.])[0-9][0-9_]{0,18}\b")
_MOST_WORDS = 1000
_EDGES = (*(2**n for n in (7, 8, 15, 16, 31, 32, 53, 63, 64)), *(10**n for n in (4, 6, 9, 16, 21)))
_SPELLINGS = (
    "+{}",
    "-{}",
    "-{}",
    "0{}",
    "{}.0",
    "{}.5",
    "{}.5",
    "{}.",
    ".{}",
    "{}.25",
    "{}.05",
    "{}.005",
)
_ODD_SPELLINGS = ("\u2212{}", "{}e1", "{}_0", "{},000", "0x{}", "{}%", "${}")
_ZEROS = "\uff10\u0660\u0966"
_PADDING = (" ", " ", "   ", "\t", "\xa0")
_UNRULY = "ßßéÉñж中²½\u0130\u0131\u212a\u017f\ufb01\u0301\U0001f600"
"""Characters on which ways to change case, or to tell a letter or a digit, disagree."""
_LOOKALIKES = (("ss", "ß"), ("s", "\u017f"), ("k", "\u212a"), ("fi", "\ufb01"), ("i", "\u0131"))
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits, string.punctuation)
_TRAPS = ("nan", "inf", "null", "None", "true", "%s", "{0}", "$&", "constructor", "__proto__")
_STEPS = (1, 1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 7, 10, 14, 30)


@dataclass(frozen=True)
class Vocabulary:
    """The words and numbers that a program's sources, in whatever language, hint that it knows."""

    literals: tuple[str, ...] = ()
    """Whole strings that are one word or sign, as a command is."""
    words: tuple[str, ...] = ()
    """In the order of the text, in which the choices for one place tend to stand together."""
    numbers: tuple[int, ...] = ()

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        literals, words, numbers = set[str](), dict[str, None](), set[int]()
        for text in texts:
            for quoted in map("".join, _QUOTED.findall(text)):
                literals.update(parts if len(parts := quoted.split()) == 1 else ())
                words |= dict.fromkeys(re.findall(r"\w{1,40}", re.sub(r"\\.", " ", quoted)))
            numbers.update(int(each.replace("_", "")) for each in _CONSTANT.findall(text))
        typeable = sorted(each for each in literals if each.isprintable() and len(each) <= 40)
        most = slice(_MOST_WORDS)
        return cls(tuple(typeable[most]), tuple(words)[most], tuple(sorted(numbers)[most]))

    @cached_property
    def places(self) -> dict[str, int]:
        return {word.lower(): place for place, word in enumerate(self.words) if word.isalpha()}

    @cached_property
    def commands(self) -> list[str]:
        """What may be one: a digit, a word of the source, or a letter."""
        words = (each.lower() for each in (*self.literals, *self.words) if each.isalpha())
        return list(dict.fromkeys([*string.digits, *words, *string.ascii_lowercase]))

    @cached_property
    def keywords(self) -> frozenset[str]:
        return frozenset(each.lower() for each in self.literals)


def is_date(token: str) -> bool:
    return len(token) == 10 and (token[4] == "-" or token[2] == token[5] in "/.")


def is_number(token: str) -> bool:
    return "0" <= token[:1] <= "9" and (token.replace(".", "", 1).isdigit() or is_date(token))


def _date(token: str) -> date:
    return date.fromisoformat(token if token[4] == "-" else token[6:] + token[3:5] + token[:2])


def shifted(token: str, amount: float) -> str:
    """Add to a number or a date, and keep its form."""
    with suppress(ValueError, OverflowError):
        if is_date(token):
            day = (_date(token) + timedelta(round(amount))).isoformat()
            return day if token[4] == "-" else token[2].join(reversed(day.split("-")))
        if "." not in token and amount == int(amount):
            return str(int(token) + int(amount)).zfill(len(token) if token[0] == "0" else 0)
        text, spare = f"{float(token) + amount:.4f}", max(4 - len(token.partition(".")[2]), 0)
        return re.sub(f"0{{0,{spare}}}$", "", text).removesuffix(".")
    return token


def gap(token: str, other: str) -> float:
    """Subtract two numbers or two dates."""
    with suppress(ValueError):
        return (_date(token) - _date(other)).days if is_date(token) else float(token) - float(other)
    return math.inf


def resized(text: str, length: int) -> str:
    """Cut or repeat a text to a length, so that a name stays a name and a number a number."""
    return ((text or "a") * length)[:length]


class Variator:
    def __init__(
        self, chance: Random, vocabulary: Vocabulary, is_tame: bool, hint: Callable[[], str]
    ) -> None:
        """With `is_tame` it makes no large numbers, as those may ask for much work.

        `hint` gives a word that the program has lately accepted or shown.
        """
        self._chance, self._vocabulary = chance, vocabulary
        self._is_tame, self._hint = is_tame, hint
        self._oddness = chance.choice((0, 0.05, 0.3))

    def varied(self, line: str, others: Sequence[str] = ()) -> str:
        """`others` are lines that have been typed at the same prompt."""
        chance = self._chance
        for _ in range(chance.choice((1, 1, 1, 1, 2, 2, 3))):
            way = chance.random()
            if chance.random() < self._oddness:
                line = self._mistyped(line)
            elif way < 0.75 and (tokens := TOKEN.findall(line)):
                places = [i for i, each in enumerate(tokens) if each != " "] or [0]
                place = max(chance.choice(places), chance.choice(places) * (way < 0.5))
                tokens[place] = self._other_token(tokens[place], others)
                line = "".join(tokens)
            else:
                line = self._reworded(line.split(" "), chance.choice(others or [line]).split(" "))
        return line[:LONGEST]

    def new(self) -> str:
        return " ".join(
            self._word() for _ in range(self._chance.choice((0, 1, 1, 1, 1, 1, 2, 2, 3)))
        )

    def with_other_arguments(self, line: str) -> str:
        chance = self._chance
        command, *words = line.split() or [""]
        size = chance.choice((len(words), len(words), len(words) + 1, chance.randrange(5)))
        words = [*words, *(self._word() for _ in range(size - len(words)))][:size]
        if words:
            words[chance.randrange(size)] = self._word()
        return " ".join([command, *words])[:LONGEST]

    def near(self, token: str) -> str:
        """Return a number or a date a little later or, less often, a little earlier."""
        chance = self._chance
        scale = 1 if is_date(token) or len(token) < 3 else chance.choice((1, 10, 100))
        step = chance.choice(_STEPS) * scale
        earlier = shifted(token, -step)
        return earlier if chance.random() < 0.4 and earlier[0] != "-" else shifted(token, step)

    def nudged(self, value: str) -> str:
        """Return a value of the same kind, which the program is likely to accept too."""
        chance, words = self._chance, self._vocabulary.words
        if is_number(value):
            if (way := chance.random()) < 0.25 and not is_date(value):
                return shifted(value, round(float(value) * chance.uniform(-1, 1.5)))
            return self.near(value) if way < 0.75 else self._other_token(value, ())
        if (
            at := self._vocabulary.places.get(value.lower())
        ) is not None and chance.random() < 0.85:
            return words[(at + chance.choice((-3, -2, -1, -1, 1, 1, 2, 3))) % len(words)]
        parts = TOKEN.findall(value)
        place = chance.randrange(len(parts))
        if is_number(part := parts[place]):
            parts[place] = str(
                abs(int(float(part)) + chance.choice((-2, -1, -1, 1, 1, 2, 5)))
                if chance.random() < 0.85
                else self._constant()
            )
        elif chance.random() < 0.25:
            parts[place] = chance.choice((str.upper, str.lower, str.title))(part)
        elif (letter := chr(ord(part[0]) + chance.choice((-2, -1, -1, 1, 1, 2)))).isalpha():
            parts[place] = letter + part[1:]
        return "".join(parts)

    def _other_token(self, token: str, others: Sequence[str]) -> str:
        chance, way = self._chance, self._chance.random()
        if is_date(token):
            far = chance.choice((1, -1)) * chance.choice(
                (self._constant(), 365, chance.randrange(400))
            )
            return (
                self.near(token)
                if way < 0.6
                else shifted(token, far * chance.choice((1, 1, 365.25)))
            )
        if is_number(token):
            if way < 0.35:
                return self.near(token)
            if way < 0.5:
                return shifted(token, float(token) * chance.choice((-0.5, 1, 2, 9)) // 1)
            if way < 0.62:
                return chance.choice(_SPELLINGS).format(token.partition(".")[0])
            return str(self._number()) if way < 0.95 else self._word()
        if not token.isalpha():
            return chance.choice(string.punctuation) if way < 0.4 else self._sign()
        if len(token) == 1 and way < 0.6:
            letter = chr(ord(token) + chance.choice((-2, -1, 1, 1, 2, 3)))
            return letter if letter.isalpha() else token
        if way < 0.12:
            return chance.choice((str.upper, str.lower, str.title, str.swapcase))(token)
        if way < 0.2:
            return resized(token, min(self._number() % LONGEST, LONGEST) or 1)
        if way < 0.4 and token.lower() not in self._vocabulary.keywords:
            return self._name(len(token))
        return self._word()

    def _reworded(self, words: list[str], other: list[str]) -> str:
        """Replace, add or drop words, mostly late ones, as the first tends to be a command."""
        chance = self._chance
        place, word = max(chance.randrange(len(words)) for _ in range(2)), self._word()
        theirs = other[chance.randrange(len(other)) :]
        ways: list[list[str]] = [
            [*words[:place], word, *words[place + 1 :]],
            [*words[:place], chance.choice(other), *words[place + 1 :]],
            [*words[:place], *words[place + 1 :]],
            [*words[: place + 1], word, *words[place + 1 :]],
            [*words, self._sign(), chance.choice((word, words[-1], other[-1]))],
            [*words[:place], *theirs],
            [word, *words[1:]],
            [word],
        ]
        return " ".join(chance.choice(ways))

    def _mistyped(self, line: str) -> str:
        chance = self._chance
        place, padding = chance.randint(0, len(line)), chance.choice(_PADDING)
        zero, (plain, alike) = ord(chance.choice(_ZEROS)), chance.choice(_LOOKALIKES)
        character = chance.choice(chance.choice((_UNRULY, _UNRULY, *_ALPHABETS)))
        ways: list[Callable[[], str]] = [
            lambda: chance.choice((padding + line, line + padding, line.replace(" ", padding * 2))),
            lambda: line[:place] + character + line[place + chance.randrange(2) :],
            lambda: line[:place] + line[place + 1 :],
            lambda: line.translate({ord("0") + n: zero + n for n in range(10)}),
            lambda: re.sub(r"\d+$", lambda m: chance.choice(_ODD_SPELLINGS).format(m[0]), line),
            lambda: line.replace(plain, alike, 1),
            lambda: " ".join([*line.split(" ")[:-1], chance.choice((*_ALPHABETS, *_TRAPS))]),
            line.swapcase,
        ]
        return chance.choice(ways)()

    def _word(self) -> str:
        chance, way, known = self._chance, self._chance.random(), self._vocabulary
        if chance.random() < 0.6 and (hint := self._hint()):
            return hint
        if way < 0.3:
            return str(self._number())
        if way < 0.7 and known.literals:
            return chance.choice(known.literals)
        if way < 0.85 and known.words:
            return chance.choice(known.words)
        return self._name(chance.choice((1, 2, 3, 4, 5, 8, 11, 17)))

    def _sign(self) -> str:
        signs = [each for each in self._vocabulary.literals if len(each) < 3 and not each.isalnum()]
        return self._chance.choice(signs or "+-*/=")

    def _name(self, length: int) -> str:
        name = "".join(self._chance.choices(string.ascii_lowercase, k=length))
        return self._chance.choice((name, name, name.title(), name.upper()))

    def _constant(self) -> int:
        chance = self._chance
        number = chance.choice(self._vocabulary.numbers or (0,)) + chance.choice((-1, 0, 0, 1))
        return number % 1000 if self._is_tame else number

    def _number(self) -> int:
        chance, way = self._chance, self._chance.random()
        if way < 0.35:
            return self._constant()
        if way < 0.95 or self._is_tame:
            return chance.randrange(
                chance.choice((2, 4, 10, 10, 30, 100, 1000, 100_000)[: 7 + (not self._is_tame)])
            )
        return chance.choice(_EDGES) + chance.choice((-1, 0, 1))
