"""The words and numbers that a program's sources, in whatever language, hint that it knows."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.explore.guide import Guide
from harness.suite.model import Implementation

WORD = re.compile(r"\w{1,40}")

_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.){0,200})"' r"|(?<!\w)'((?:[^'\\\n]|\\.){0,200})'")
_ESCAPE = re.compile(r"\\.")
_NUMBER = re.compile(r"(?<![\w.])[0-9]{1,19}\b")
_LONGEST_LITERAL = 40
_LARGEST_SOURCE = 2**18
_MOST = 1000


@dataclass(frozen=True)
class Vocabulary:
    literals: tuple[str, ...]
    numbers: tuple[int, ...]

    @cached_property
    def keywords(self) -> frozenset[str]:
        return frozenset(each.lower() for each in self.literals)


def vocabulary_of(guides: Iterable[Guide], implementations: Iterable[Implementation]) -> Vocabulary:
    literals, numbers = set[str](), set[int]()
    for text in source_texts(guides, implementations):
        for quoted in map("".join, _QUOTED.findall(text)):
            literals |= {quoted.strip(), *WORD.findall(_ESCAPE.sub(" ", quoted))}
        numbers |= set(map(int, _NUMBER.findall(text)))
    typeable = (each for each in literals if each.isprintable() and len(each) <= _LONGEST_LITERAL)
    shortest = sorted(typeable, key=lambda each: (len(each), each))
    return Vocabulary(tuple(filter(None, shortest))[:_MOST], tuple(sorted(numbers))[:_MOST])


def source_texts(
    guides: Iterable[Guide], implementations: Iterable[Implementation]
) -> Iterator[str]:
    """Yield the guides' modules, and the text files that the other commands name."""
    yield from (text for guide in guides for text in guide.texts)
    for each in implementations:
        for word in () if each.source else each.command:
            with suppress(OSError, ValueError):
                file = Path(word)
                if file.is_absolute() and file.is_file() and file.stat().st_size <= _LARGEST_SOURCE:
                    yield file.read_text("utf-8")
