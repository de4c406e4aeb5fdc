"""Probes for features: small facts about a run, such as a branch taken or how near numbers were.

A feature is a number that holds its file, its statement's line, which probe of that statement it
is, and a detail. So it is the same in every process, and needs no table.
"""

import ast
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from harness.instrument import effects
from harness.instrument.effects import UNKNOWN, EffectInstrumenter

_DETAILS, _PROBES, _LINES = 128, 32, 2**20
RAN, FALSE, TRUE, EQUAL = range(4)
"""The details above `EQUAL` are for numbers that are further and further apart."""

_LARGEST_GAP, _MOST_MEMBERS = 2**40, 40
_OPERATORS = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}
_LOOKUPS = ("get", "startswith", "endswith")
"""Methods that compare their first argument with their owner, or with its keys."""
_TYPE_FIELDS = ("annotation", "returns", "type_params")
_COLLECTIONS = (list, tuple, set, frozenset, dict)

_features: set[int] = set()
_earlier: set[int] = set()
_gaps: dict[int, float] = {}
_texts: set[tuple[str, str]] = set()


class Step(NamedTuple):
    """What a program did with one typed line."""

    typed: int
    """How many lines had been typed."""
    features: tuple[int, ...]
    gaps: dict[int, float]
    """For each comparison's site, the least difference between the numbers that it was given."""
    texts: set[tuple[str, str]]
    """The strings that were compared with each other."""
    path: int = 0
    """A hash of all its features."""
    depth: int = 0
    """How many they are. A line that is refused has fewer than one that is carried out."""
    effects: frozenset[int] = UNKNOWN
    """The sites at which it changed the program's data."""


class Place(NamedTuple):
    file: int
    line: int
    """Of the file's Python."""


def place_of(feature: int) -> Place:
    return Place(*divmod(feature // (_DETAILS * _PROBES), _LINES))


def split(feature: int) -> tuple[int, int]:
    """Return a feature's site and its detail."""
    return feature - feature % _DETAILS, feature % _DETAILS


def is_of_statement(feature: int) -> bool:
    """Say whether it is about a statement or its own test, and not about some part of it."""
    return feature % (_DETAILS * _PROBES) < EQUAL


@dataclass(frozen=True)
class Features:
    first_file: int = 0
    """The number of the entry, so that the features of two programs stay apart."""
    has_operands: bool = False
    """Whether to log the gaps and the texts too, which takes time."""
    has_repeats: bool = True
    """Whether to log a feature again after the first step that shows it, which also does."""

    def instrumented(self, tree: ast.Module, file: int) -> ast.Module:
        _Instrumenter(self.first_file + file, self.has_operands).visit(tree)
        EffectInstrumenter((self.first_file + file) * _LINES).visit(tree)
        return tree

    def functions(self) -> dict[str, Callable[..., object]]:
        _earlier.clear()
        pair = _logged_pair if self.has_operands else _pair
        operators = {f"__{name}_of__": getattr(operator, name) for name in _OPERATORS.values()}
        probes = {"__pair__": pair, "__noted__": _noted, **operators, **effects.PROBES}
        return {"__ran__": _features.add, **probes}

    def end_step(self, typed: int) -> list[object]:
        shown = tuple(_features if self.has_repeats else _features - _earlier)
        path = hash(frozenset(_features)), len(_features)
        record = typed, shown, dict(_gaps), set(_texts), *path, effects.end_step()
        _earlier.update(shown)
        for each in (_features, _gaps, _texts):
            each.clear()
        return [record]


def steps_of(log: Iterable[Any]) -> list[Step]:
    return [Step(*record) for record in log if isinstance(record[0], int)]


def _gap(left: Any, right: Any) -> float | None:
    """Subtract numbers or dates. Only Python's own types are touched, so no program's code runs."""
    if type(left).__module__ in _NUMERIC and type(right).__module__ in _NUMERIC:
        try:
            gap = left - right
            gap = float(gap.days if hasattr(gap, "days") else gap)
        except (TypeError, ValueError, ArithmeticError):
            return None
        return gap if math.isfinite(gap) else None
    return None


_NUMERIC = ("builtins", "decimal", "fractions", "datetime")
_NO_NUMBERS = frozenset((str, bytes, type(None), bool, *_COLLECTIONS))


def _detail(gap: float) -> int:
    """Describe a gap exactly if it is small, and else ever more roughly."""
    size = math.ceil(min(abs(gap), _LARGEST_GAP))
    return EQUAL + 2 * (size if size < 3 else size.bit_length() + 1) - (gap < 0)


_SMALL = {gap: _detail(gap) for gap in range(-300, 300)}


def _pair(site: int, left: Any, right: Any) -> tuple[Any, Any]:
    if type(left) is int and type(right) is int:
        _features.add(site + (_SMALL.get(left - right) or _detail(left - right)))
    elif type(left) not in _NO_NUMBERS and (gap := _gap(left, right)) is not None:
        _features.add(site + _detail(gap))
    return left, right


def _logged_pair(site: int, left: Any, right: Any) -> tuple[Any, Any]:
    if type(left) is str or type(right) is str:
        _noted(left, right)
    elif type(left) not in _NO_NUMBERS and (gap := _gap(left, right)) is not None:
        _features.add(site + _detail(gap))
        _gaps[site] = min(_gaps.get(site, gap), gap, key=abs)
    return left, right


def _noted(first: Any, second: Any) -> Any:
    """Note the strings in one value as compared with those in the other, and return the second."""
    ours, theirs = (
        [
            each
            for each in islice(v if type(v) in _COLLECTIONS else [v], _MOST_MEMBERS)
            if type(each) is str
        ]
        for v in (first, second)
    )
    if len(_texts) < 2000:
        _texts.update((one, other) for one in ours for other in theirs)
    return second


class _Instrumenter(ast.NodeTransformer):
    """A probe hands its value on, so the program behaves as before."""

    def __init__(self, file: int, has_operands: bool) -> None:
        self._file, self._has_operands = file, has_operands
        self._line = 0
        self._used = Counter[int]()

    def visit(self, node: ast.AST) -> Any:
        outer = self._line
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
            self._line = node.pattern.lineno if isinstance(node, ast.match_case) else node.lineno
        site = (self._file * _LINES + self._line) * _PROBES * _DETAILS
        # An annotation may be kept as text, and a pattern is no expression.
        kept = {
            name: vars(node).pop(name) for name in (*_TYPE_FIELDS, "pattern") if name in vars(node)
        }
        self.generic_visit(node)
        vars(node).update(kept)
        probed = self._probed(node, site)
        self._line = outer
        if isinstance(node, ast.stmt) and _may_follow_a_probe(node):
            return [ast.copy_location(ast.Expr(_ran(site + RAN)), node), node]
        return probed

    def _probed(self, node: ast.AST, site: int) -> ast.AST:
        match node:
            case ast.If() | ast.While() | ast.For():
                node.body.insert(0, ast.Expr(_ran(site + TRUE)))
                node.orelse.insert(0, ast.Expr(_ran(site + FALSE)))
            case ast.ExceptHandler() | ast.match_case():
                node.body.insert(0, ast.Expr(_ran(site + TRUE)))
            case ast.Match() if self._has_operands:
                patterns = (n for each in node.cases for n in ast.walk(each.pattern))
                words = [n for n in patterns if isinstance(n, ast.Constant)]
                node.subject = _call("__noted__", ast.Tuple(list(words), ast.Load()), node.subject)
            case ast.IfExp():
                node.test = self._tested(node.test)
            case ast.comprehension():
                node.ifs = list(map(self._tested, node.ifs))
            case ast.BoolOp(values=[first, *others]):
                later = (ast.BoolOp(ast.Or(), [_ran(self._site() + RAN), each]) for each in others)
                node.values = [first, *later]
            case ast.Compare(ops=[ast.In() | ast.NotIn()], left=left) if self._has_operands:
                if _is_plain(left):
                    node.comparators = [_call("__noted__", left, *node.comparators)]
            case ast.Compare(left=left, ops=signs, comparators=[*middle, last]):
                is_wanted = self._has_operands or not any(map(_is_text, (left, last)))
                is_simple = all(type(each) in _OPERATORS for each in signs)
                if is_wanted and is_simple and all(map(_is_plain, middle)):
                    pairs = zip(signs, [left, *middle], [*middle, last], strict=True)
                    parts = [
                        _call(f"__{_OPERATORS[type(s)]}_of__", self._paired(a, b))
                        for s, a, b in pairs
                    ]
                    return ast.copy_location(
                        ast.BoolOp(ast.And(), parts) if middle else parts[0], node
                    )
            case ast.Call(func=ast.Name(id="min" | "max"), args=[left, right]):
                if not any(isinstance(each, ast.Starred) for each in node.args):
                    node.args = [self._paired(left, right)]
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=[key, *_]):
                if (
                    self._has_operands
                    and name in _LOOKUPS
                    and _is_plain(owner)
                    and not isinstance(key, ast.Starred)
                ):
                    node.args[0] = _call("__noted__", owner, key)
        return node

    def _site(self) -> int:
        self._used[self._line] += 1
        probe = 1 + self._used[self._line] % (_PROBES - 1)
        return ((self._file * _LINES + self._line) * _PROBES + probe) * _DETAILS

    def _tested(self, test: ast.expr) -> ast.expr:
        site = self._site()
        true, false = (
            ast.BoolOp(ast.Or(), [_ran(site + detail), ast.Constant(detail == TRUE)])
            for detail in (TRUE, FALSE)
        )
        return ast.IfExp(test, true, false)

    def _paired(self, left: ast.expr, right: ast.expr) -> ast.expr:
        return ast.Starred(_call("__pair__", ast.Constant(self._site()), left, right), ast.Load())


def _ran(feature: int) -> ast.expr:
    return _call("__ran__", ast.Constant(feature))


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | None)


def _is_plain(node: ast.expr) -> bool:
    """Say whether to evaluate an expression twice can do no harm."""
    pure = ("len", "int", "abs", "lower", "upper", "strip")
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return all(
        getattr(each, "id", getattr(each, "attr", "")) in pure for each in calls
    ) and not any(
        isinstance(each, ast.NamedExpr | ast.Await | ast.Yield) for each in ast.walk(node)
    )


def _may_follow_a_probe(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.ImportFrom(module="__future__"):
            return False
    return True
