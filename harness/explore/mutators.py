"""Makes new lines, and changes known ones as people and fuzzers would."""

import re
import string
from collections.abc import Callable
from functools import partial
from itertools import product
from random import Random

from harness.explore.vocabulary import Vocabulary

LONGEST = 300
"""The most characters in a line, which keeps it far below what a terminal takes."""

KEYS = ("\r", " ", "\t", "\x7f", "\x1b", *(f"\x1b[{arrow}" for arrow in "ABCD"))
"""Enter, space, tab, backspace, escape and the arrows."""

_EDGES = (
    *(2**bits for bits in (7, 8, 15, 16, 31, 32, 53, 63, 64)),
    *(10**digits for digits in (1, 2, 3, 4, 6, 9, 10, 16, 21)),
)
_OVERFLOWS = (2**31, 2**53 + 1, 2**63)
"""The first numbers that do not fit an int, a double and a long."""
_PADDING = (" ", " ", "   ", "\t", "\t", "\xa0", "\u3000")
_SPELLINGS = (
    *(
        "+{}",
        "-{}",
        "-{}",
        "0{}",
        "000{}",
        "--{}",
        "\u2212{}",
        "- {}",
        "{}.0",
        "{}.5",
        "{}.",
        ".{}",
    ),
    *("{}.25", "{}.005", "{}e1", "{}_0", "{},000", "0x{}", "{}x", "{}%"),
)
_ZEROS = "\uff10\u0660\u0966"
_LETTERS = "éÉßñжΣ中\u0130\u0131\u212a\u017f"
_SIGNS = "-+_.,'\"!?%$&*#\\:;=(){}[]<>|^²½\u0301\U0001f600"
_LOOKALIKES = (
    *(("ss", "ß"), ("s", "\u017f"), ("k", "\u212a"), ("fi", "\ufb01")),
    *(("i", "\u0131"), ("i", "\u0130")),
)
"""Letters that turn into ASCII under one of `lower`, `upper` and `casefold`, but not under all."""
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_CASES = (str.upper, str.lower, str.title, str.swapcase)
_TRAPS = ("nan", "inf", "null", "None", "true", "%s", "{0}", "$&", "constructor", "__proto__")
_NUMBER = re.compile(r"[0-9]{1,30}")


class LineMutator:
    """`seen` gives a word from the session so far, such as a name to use again."""

    def __init__(self, chance: Random, vocabulary: Vocabulary, seen: Callable[[], str]) -> None:
        self._chance = chance
        self._vocabulary = vocabulary
        self._seen = seen
        ways = [
            *(self._padded, self._recased, self._renumbered, self._respelled, self._foreign),
            *(self._mistyped, self._resized, self._reworded, self._renamed),
        ]
        # A favourite, so that one session tries the same thing at every prompt, many times over.
        self._ways = ways + [chance.choice(ways)] * chance.choice((0, 4, 20))

    def new(self) -> str:
        count = self._chance.choice((0, 1, 1, 1, 1, 1, 1, 2, 2, 3))
        return " ".join(self._word() for _ in range(count))

    def varied(self, line: str) -> str:
        for _ in range(self._chance.choice((1, 1, 1, 2, 3))):
            line = self._chance.choice(self._ways)(line)
        return line[:LONGEST]

    def _word(self) -> str:
        chance, kind = self._chance, self._chance.random()
        if kind < 0.35:
            return str(self._number())
        if kind < 0.6 and self._vocabulary.literals:
            literals = self._vocabulary.literals  # The shortest, which come first, are likeliest.
            return literals[int(chance.random() ** 2 * len(literals))]
        if kind < 0.85:
            return self._seen()
        if kind < 0.87:
            return chance.choice(_TRAPS)
        return self._name()

    def _number(self) -> int:
        chance, kind = self._chance, self._chance.random()
        if kind < 0.35 and self._vocabulary.numbers:
            return chance.choice(self._vocabulary.numbers) + chance.choice((-1, 0, 0, 1))
        if kind < 0.9:
            return chance.randrange(chance.choice((4, 10, 10, 30, 100, 1000, 100_000)))
        return chance.choice(_EDGES) + chance.choice((-1, 0, 1))

    def _padded(self, line: str) -> str:
        padding = self._chance.choice(_PADDING)
        return self._chance.choice((padding + line, line + padding, line.replace(" ", padding * 2)))

    def _recased(self, line: str) -> str:
        recase, words = self._chance.choice(_CASES), line.split(" ")
        place = self._chance.randrange(len(words))
        words[place] = recase(words[place])
        return self._chance.choice((recase(line), " ".join(words)))

    def _renumbered(self, line: str) -> str:
        def another(digits: str) -> str:
            number = int(digits)
            near = (number - 1, number + 1, number * 2, number // 2, number * 10)
            return str(self._chance.choice((*near, *(self._number() for _ in near))))

        return self._with_number(line, another)

    def _respelled(self, line: str) -> str:
        return self._with_number(line, self._chance.choice(_SPELLINGS).format)

    def _foreign(self, line: str) -> str:
        if _NUMBER.search(line) and self._chance.random() < 0.9:
            return self._with_number(line, partial(_in_script, self._chance.choice(_ZEROS)))
        if (lookalikes := _lookalikes(line)) and self._chance.random() < 0.4:
            return self._chance.choice(lookalikes)
        return self._with_character(line, self._chance.choice(_LETTERS))

    def _mistyped(self, line: str) -> str:
        typos = ("", " ", self._chance.choice(_SIGNS), self._chance.choice(line + "0aZ"))
        return self._with_character(line, self._chance.choice(typos))

    def _resized(self, line: str) -> str:
        length = self._number()
        head, space, last = line.rpartition(" ")
        return head + space + resized(last, length if 0 <= length < LONGEST else len(last) + 1)

    def _reworded(self, line: str) -> str:
        """Replace, add or drop a word, mostly a late one, as the first tends to be a command."""
        words = line.split(" ")
        place = max(self._chance.randrange(len(words)) for _ in range(2))
        other, own = self._word(), words[place]
        words[place : place + 1] = self._chance.choice(([other], [other], [own, other], []))
        return " ".join(words)

    def _renamed(self, line: str) -> str:
        words = line.split(" ")
        names = [place for place, word in enumerate(words) if not _NUMBER.fullmatch(word)]
        words[self._chance.choice(names[1:] or range(len(words))[1:] or [0])] = self._name()
        return " ".join(words)

    def _name(self) -> str:
        length = self._chance.choice((1, 2, 3, 4, 5, 8, 11, 17, 33))
        name = "".join(self._chance.choices(string.ascii_lowercase, k=length))
        return self._chance.choice((name, name.title()))

    def _with_number(self, line: str, change: Callable[[str], str]) -> str:
        if not (numbers := list(_NUMBER.finditer(line))):
            return self._reworded(line)
        match = self._chance.choice(numbers)
        return line[: match.start()] + change(match[0]) + line[match.end() :]

    def _with_character(self, line: str, character: str) -> str:
        place = self._chance.randint(0, len(line))
        return line[:place] + character + line[place + self._chance.randrange(2) :]


def common_typos(line: str) -> list[str]:
    """Return the typos that are worth making in every kind of answer."""
    typos = [f" {line}", f"{line} ", f"{line}\t", line.swapcase(), line.replace(" ", "  ")]
    if numbers := list(_NUMBER.finditer(line)):
        before, digits, after = (
            line[: numbers[-1].start()],
            numbers[-1][0],
            line[numbers[-1].end() :],
        )
        spellings = [f"+{digits}", f"-{digits}", f"0{digits}", f"{digits}.5"]
        spellings += (_in_script(_ZEROS[0], digits), *map(str, _OVERFLOWS))
        typos += (before + each + after for each in spellings)
    if line[-1:].isalpha():
        typos += (f"{line[:-1]}é", f"{line[:-1]}ß", f"{line[:-1]}1")
    words = line.split(" ")
    for place, name in product(range(1, min(len(words), 4)), ("a", "Bc", "Weiß")):
        typos.append(" ".join([*words[:place], name, *words[place + 1 :]]))
    return typos + _lookalikes(line)


def sweep(line: str, place: int) -> list[str]:
    """Return lines that together have every printable ASCII character in the word at `place`.

    The first three have a whole alphabet there. In the others the word keeps its length, in case
    that matters, and a sign goes alone, as it is likelier to be refused.
    """
    words = line.split(" ")
    word = words[place]
    alphabets = _ALPHABETS[:: -1 if word.isdigit() else 1]  # Its own kind comes first.
    pieces = [
        (alphabet * len(word))[start : start + len(word)]
        for alphabet in alphabets
        for start in range(0, len(alphabet), len(word))
    ]
    signs = [word[:-1] + sign for sign in string.punctuation]
    others = (*alphabets, *pieces, string.punctuation, *signs)
    return [" ".join([*words[:place], each, *words[place + 1 :]]) for each in others]


def _lookalikes(line: str) -> list[str]:
    return [line.replace(plain, other, 1) for plain, other in _LOOKALIKES if plain in line]


def _in_script(zero: str, digits: str) -> str:
    return "".join(chr(ord(zero) + int(digit)) for digit in digits)


def resized(text: str, length: int) -> str:
    """Cut or repeat a text to a length, so that a name stays a name and a number a number."""
    return ((text or "a") * length)[:length]
