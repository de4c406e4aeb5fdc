"""What a program did with a line: by the interpreter's probes, or else by its screen alone."""

import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

import eml_interp
from eml_interp import nodes as n
from harness.coverage.points import numbered
from harness.explore.hints import Hints, is_number
from harness.run.forkserver.server import end_as_timed_out

_MOST_OPERANDS = 30
_MOST_HINTS = 60
_RELATIONS = 512
_LETTERS = re.compile(r"[^\W\d_]+")
_MOST_SHAPES = 40


class Response(NamedTuple):
    prompt: int
    """Stands for the question that it asks next."""
    effect: int
    """The same for lines that the program takes alike."""
    features: set[int]
    """Small facts about what happened; an input that shows a new one is worth building on."""
    hints: set[tuple[int, str]]
    """Other lines to try instead, each with the comparison that suggests it."""
    decisions: int = 0


class ProbeFeedback:
    """The features from 0 to three times the counted nodes are the counters of `coverage`."""

    def __init__(self, program: eml_interp.Program) -> None:
        self.most_decisions = sys.maxsize
        """In one response. Past this, the run is stopped."""
        self.leads: dict[int, int] = {}
        """The prompt that follows each effect. To read it off the call stack is slow."""
        self._prompt = 0
        self._counters = numbered(program.modules)
        nodes = n.walk(*(module.tree for module in program.modules))
        comparisons = (node for node in nodes if isinstance(node, n.Compare))
        first = 3 * len(self._counters)
        self._bases = {node: first + _RELATIONS * index for index, node in enumerate(comparisons)}
        self._decisions = 0
        self._ran: set[int] = set()
        self._operands: dict[int, list[tuple[object, object]]] = defaultdict(list)
        self._hinted: set[tuple[str, int]] = set()

    def statement(self, file: str, node: n.Stmt) -> Callable[[], None]:
        return partial(self._ran.add, self._counters[node])

    def decision(self, file: str, node: n.Node) -> Callable[[bool], None]:
        add, if_false = self._ran.add, self._counters[node] + 1

        def note(truth: bool) -> None:
            add(if_false + truth)
            self._decisions += 1
            if self._decisions > self.most_decisions:
                end_as_timed_out()

        return note

    def comparison(self, file: str, node: n.Compare) -> Callable[[object, object], None]:
        operands, base = self._operands, self._bases[node]

        def note(left: object, right: object) -> None:
            if len(pairs := operands[base]) < _MOST_OPERANDS:
                pairs.append((left, right))

        return note

    def response(self, line: str | None, output: str) -> Response:
        """All since the last call. `line` is `None` at the start, and after end of file."""
        effect, features = hash((self._prompt, frozenset(self._ran))), set(self._ran)
        if effect not in self.leads:
            calls = eml_interp.call_stack(sys._getframe())
            self.leads[effect] = _digest(sorted({f"{Path(c.file).name}:{c.line}" for c in calls}))
        self._prompt = self.leads[effect]
        for base, pairs in self._operands.items():
            features |= {base + _relation(left, right) for left, right in pairs}
        hints = set()
        # A line that took the same path before has given its hints.
        if line is not None and (line, effect) not in self._hinted:
            self._hinted.add((line, effect))
            hints = self._hints(Hints(line))
        decisions, self._decisions = self._decisions, 0
        self._ran.clear()
        self._operands.clear()
        return Response(self._prompt, effect, features, hints, decisions)

    def _hints(self, hints: Hints) -> set[tuple[int, str]]:
        found: set[tuple[int, str]] = set()
        for base, pairs in self._operands.items():
            lines: set[str] = set()
            for left, right in pairs:
                if len(lines) < _MOST_HINTS:
                    lines.update(hints.lines(left, right), hints.lines(right, left))
            found |= {(base, line) for line in lines}
        return found


class ScreenFeedback:
    """A line's shape is its signs, and those of its words that were shown before being typed."""

    def __init__(self) -> None:
        self._is_own: dict[str, bool] = {}

    def response(self, line: str | None, output: str) -> Response:
        for word in _LETTERS.findall(line or ""):
            self._is_own.setdefault(word.casefold(), False)
        lines = output.split("\n")[line is not None :][-_MOST_SHAPES:]
        shapes = [self._shape(each) for each in lines]
        prompt = _digest([each for each in shapes if each][-1:])
        # They are negative, and so apart from those that probes give.
        features = {~_digest([each]) for each in shapes}
        widths = (re.findall("-?[0-9]+", each)[:3] for each in lines)
        features |= {
            ~_digest([shape, *(str(len(number)) for number in numbers)])
            for shape, numbers in zip(shapes, widths, strict=True)
        }
        return Response(prompt, _digest(sorted(set(shapes))), features, set())

    def _shape(self, shown: str) -> str:
        words = dict.fromkeys(_LETTERS.findall(shown[:200]))
        own = [word for word in words if self._is_own.setdefault(word.casefold(), True)]
        return " ".join(own[:8]) + "".join(sign for sign in ">:?$#" if shown.rstrip()[-1:] == sign)


def _relation(left: Any, right: Any) -> int:
    """How near the two are: exactly when that is close, and ever more roughly further off."""
    if type(left) is str and type(right) is str:
        return 0 if left == right else 1 + min(len(commonprefix([left, right])), 8)  # noqa: RUF071
    if is_number(left) and type(right) is range and right:
        right = right[0] if 2 * left < right[0] + right[-1] else right[-1]
    if not (is_number(left) and is_number(right)):
        return _RELATIONS - 1
    gap = int(min(abs(left - right), 2**40))
    return 16 + 2 * (gap if gap < 4 else (gap * gap).bit_length()) + int(left < right)


def _digest(parts: Iterable[str]) -> int:
    return zlib.crc32("\n".join(parts).encode(errors="replace"))
