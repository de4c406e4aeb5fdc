"""The words and numbers that a program's sources, in whatever language, hint that it knows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

WORD = re.compile(r"\w{1,40}")

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.){0,200})"' r"|(?<!\w)'((?:[^'\\\n]|\\.){0,200})'")
_ESCAPE = re.compile(r"\\.")
_NUMBER = re.compile(r"(?<![\w.])[0-9]{1,19}\b")
_LONGEST_LITERAL = 40
_MOST = 1000


@dataclass(frozen=True)
class Vocabulary:
    literals: tuple[str, ...]
    numbers: tuple[int, ...]

    @cached_property
    def keywords(self) -> frozenset[str]:
        return frozenset(each.lower() for each in self.literals)


def vocabulary_of(texts: Iterable[str]) -> Vocabulary:
    literals, numbers = set[str](), set[int]()
    for text in texts:
        for quoted in map("".join, _QUOTED.findall(text)):
            literals |= {quoted.strip(), *WORD.findall(_ESCAPE.sub(" ", quoted))}
        numbers |= set(map(int, _NUMBER.findall(text)))
    typeable = (each for each in literals if each.isprintable() and len(each) <= _LONGEST_LITERAL)
    shortest = sorted(typeable, key=lambda each: (len(each), each))
    return Vocabulary(tuple(filter(None, shortest))[:_MOST], tuple(sorted(numbers))[:_MOST])
