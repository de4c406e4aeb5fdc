"""What a program did with a typed line: as its probes tell it, or else as its screen does."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.explore.features import OTHER_TEXT, SAME_TEXT, SECOND_BOUND, gap_detail
from harness.explore.hints import as_number
from harness.explore.probes import Probes

_LETTERS = re.compile(r"[^\W\d_]+")
_MOST_SHAPES = 40


class Response(NamedTuple):
    effect: int
    """The same for lines that the program takes alike."""
    features: set[int]
    operands: dict[int, list[tuple[object, object]]]
    """By site, the pairs of values that were compared."""
    decisions: int = 0


class ProbeFeedback:
    def __init__(self, probes: Probes) -> None:
        self._probes = probes
        self._effect = 0

    def response(self, line: str | None, output: bytes) -> Response:
        """Return all since the last call. `line` is `None` at the start, and after end of file."""
        probes = self._probes
        self._effect = hash(frozenset(probes.ran))
        features, operands = set(probes.ran), dict(probes.operands)
        for site, pairs in operands.items():
            for left, right in pairs:
                if type(left) is str or type(right) is str:
                    is_same = type(left) is type(right) and left == right
                    features.add(site + (SAME_TEXT if is_same else OTHER_TEXT))
                elif type(left) is int and type(right) is int:  # The usual kind, without a call.
                    features.add(site + gap_detail(left - right))
                else:
                    features.update(each + gap_detail(gap) for each, gap in gaps(site, left, right))
        response = Response(self._effect, features, operands, probes.decisions)
        probes.clear()
        return response

    def prompt(self, before: int) -> int:
        """Return a number for the question that the program asks after the one `before`."""
        return self._probes.prompt(hash((before, self._effect)))


class ScreenFeedback:
    """A line's shape is its signs, and those of its words that were shown before being typed."""

    def __init__(self) -> None:
        self._is_own: dict[str, bool] = {}
        self._prompt = 0

    def response(self, line: str | None, output: bytes) -> Response:
        for word in _LETTERS.findall(line or ""):
            self._is_own.setdefault(word.casefold(), False)
        lines = output.decode(errors="replace").split("\n")[-_MOST_SHAPES:]
        shapes = [self._shape(each) for each in lines]
        self._prompt = _digest([each for each in shapes if each][-1:])
        # They are negative, and so apart from those that probes give.
        features = {~_digest([each]) for each in shapes}
        widths = (re.findall("-?[0-9]+", each)[:3] for each in lines)
        features |= {
            ~_digest([shape, *(str(len(number)) for number in numbers)])
            for shape, numbers in zip(shapes, widths, strict=True)
        }
        return Response(_digest(sorted(set(shapes))), features, {})

    def prompt(self, before: int) -> int:
        return self._prompt

    def _shape(self, shown: str) -> str:
        words = dict.fromkeys(_LETTERS.findall(shown[:200]))
        own = [word for word in words if self._is_own.setdefault(word.casefold(), True)]
        return " ".join(own[:8]) + "".join(sign for sign in ">:?$#" if shown.rstrip()[-1:] == sign)


def gaps(site: int, left: object, right: object) -> Iterator[tuple[int, float]]:
    """Yield the site and the difference if two numbers were compared; for a range, of both ends."""
    if (number := as_number(left)) is not None:
        bounds = [*right[:1], *right[-1:]] if type(right) is range else [right]
        for each, bound in zip((site, site + SECOND_BOUND), map(as_number, bounds), strict=False):
            if bound is not None:
                yield each, number - bound


def _digest(parts: Iterable[str]) -> int:
    return zlib.crc32("\n".join(parts).encode(errors="replace"))
