"""The words and numbers that a program's sources, in whatever language, hint that it knows."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import eml_interp
from eml_interp import nodes as n
from harness.suite.model import Implementation

WORD = re.compile(r"\w{1,40}")

_QUOTED = re.compile(r'"([^"\\\n]{1,40})"' r"|'([^'\\\n]{1,40})'")
_NUMBER = re.compile(r"(?<![\w.])[0-9]{1,19}\b")
_LONGEST_LITERAL = 40
_LARGEST_SOURCE = 2**18
_MOST = 1000


@dataclass(frozen=True)
class Vocabulary:
    literals: tuple[str, ...]
    numbers: tuple[int, ...]


def vocabulary_of(
    modules: Iterable[eml_interp.ProgramModule], implementations: Iterable[Implementation]
) -> Vocabulary:
    literals, numbers = set[str](), set[int]()
    for node in n.walk(*(module.tree for module in modules)):
        match node:
            case n.Constant(value=str(text)):
                literals |= {text.strip(), *WORD.findall(text)}
                numbers |= set(map(int, _NUMBER.findall(text)))
            case n.Number(value=value) if value < 10**30:
                numbers.add(int(value))
    for text in (text for each in implementations for text in _port_sources(each)):
        literals |= {"".join(groups).strip() for groups in _QUOTED.findall(text)}
        numbers |= set(map(int, _NUMBER.findall(text)))
    typeable = (each for each in literals if each.isprintable() and len(each) <= _LONGEST_LITERAL)
    shortest = sorted(typeable, key=lambda each: (len(each), each))
    return Vocabulary(tuple(filter(None, shortest))[:_MOST], tuple(sorted(numbers))[:_MOST])


def _port_sources(implementation: Implementation) -> Iterator[str]:
    """A Python port's modules, or the text files that a command names."""
    if source := implementation.source:
        files = sorted(source.parent.glob("*.py")) if source.suffix == ".py" else []
    else:
        files = [Path(word) for word in implementation.command if word.startswith("/")]
    for file in files:
        with suppress(OSError, ValueError):
            if file.is_file() and file.stat().st_size <= _LARGEST_SOURCE:
                yield file.read_text("utf-8")
