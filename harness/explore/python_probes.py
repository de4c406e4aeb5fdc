"""The probes for a Python port, which are put into its syntax tree as it is compiled.

A probe is a call around an expression that hands the value on, so the port behaves as before.
"""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from types import CodeType, FrameType
from typing import Any, TypeAlias

from harness.explore.features import FALSE, TRUE, SourcePoint, site_numbers
from harness.explore.probes import Probes

_Probe: TypeAlias = Callable[..., object]
_TABLE = "__probes__"
_LOOKUPS = ("get", "startswith", "endswith")
"""Methods that compare their first argument with their owner, or with its keys."""
_TYPE_FIELDS = ("annotation", "returns", "type_params")


class PythonProbes(Probes):
    """Implements the fork server's `PortCompiler`."""

    def __init__(self) -> None:
        super().__init__()
        self.table: list[_Probe] = []
        self._files: dict[str, int] = {}
        setattr(builtins, _TABLE, self.table)

    def compile(self, source: bytes, file: str) -> CodeType:
        text = decode_source(source)
        self._files.setdefault(file, next(site_numbers(text)))
        tree = _Instrumenter(self, text, file).instrumented()
        return compile(tree, file, "exec", dont_inherit=True)

    def prompt(self, effect: int) -> int:
        places = set()
        frame: FrameType | None = sys._getframe()
        while frame:
            if file := self._files.get(frame.f_code.co_filename):
                places.add(file + frame.f_lineno)
            frame = frame.f_back
        return hash(frozenset(places))


def python_lines(tree: ast.Module, text: str) -> dict[int, int]:
    """Return the line of each site."""
    sites = _sites(tree, text)
    return {site: node.lineno for node, site in sites.items() if hasattr(node, "lineno")}


def python_points(
    tree: ast.Module, text: str, file: str
) -> Iterator[tuple[SourcePoint, frozenset[int]]]:
    """Yield each statement and outcome of a test, with its feature."""
    lines = text.split("\n")
    for node, site in _sites(tree, text).items():
        if isinstance(node, ast.stmt) and _is_counted(node):
            yield SourcePoint(file, node.lineno, lines[node.lineno - 1].strip()), frozenset([site])
        if isinstance(node, ast.If | ast.While | ast.IfExp):
            for outcome, detail in ((True, TRUE), (False, FALSE)):
                point = SourcePoint(file, node.lineno, lines[node.lineno - 1].strip(), outcome)
                yield point, frozenset([site + detail])


def _sites(tree: ast.Module, text: str) -> dict[ast.AST, int]:
    return dict(zip(ast.walk(tree), site_numbers(text), strict=False))


def _is_counted(statement: ast.stmt) -> bool:
    """Say whether a probe may come before a statement, as none may before a docstring."""
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.ImportFrom(module="__future__"):
            return False
    return True


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, probes: PythonProbes, text: str, file: str) -> None:
        self._probes = probes
        self._tree = ast.parse(text, file)
        self._sites = _sites(self._tree, text)

    def instrumented(self) -> ast.Module:
        self.visit(self._tree)
        return ast.fix_missing_locations(self._tree)

    def visit(self, node: ast.AST) -> Any:
        site = self._sites[node]
        # An annotation may be kept as text, which must stay as it was written.
        types = {name: vars(node).pop(name) for name in _TYPE_FIELDS if name in vars(node)}
        sites_of_operands = [self._sites[each] for each in getattr(node, "comparators", ())]
        self.generic_visit(node)
        vars(node).update(types)

        match node:
            case ast.If() | ast.While() | ast.IfExp():
                node.test = self._tested(site, node.test)
            case ast.comprehension():
                node.ifs = [self._tested(site, each) for each in node.ifs]
            case ast.For():
                round_ = self._tested(site, ast.copy_location(ast.Constant(True), node))
                node.body.insert(0, ast.copy_location(ast.Expr(round_), node))
            case ast.Compare() if not isinstance(node.ops[0], ast.Is | ast.IsNot):
                sites = [site, *sites_of_operands[:-1]]
                node.left, *node.comparators = self._compared(sites, node.left, *node.comparators)
            case ast.Call(func=ast.Attribute(attr=name) as method, args=[key, *_]):
                if name in _LOOKUPS and not isinstance(key, ast.Starred):
                    method.value, node.args[0] = self._compared([site], method.value, key)
            case ast.Match():
                node.subject = self._matched(node)
        if isinstance(node, ast.stmt) and _is_counted(node):
            probe = self._call(self._probes.statement_probe(site), node)
            return [ast.copy_location(ast.Expr(probe), node), node]
        return node

    def _tested(self, site: int, test: ast.expr) -> ast.expr:
        note = self._probes.test_probe(site)

        def probe(value: object) -> bool:
            note(truth := bool(value))
            return truth

        return self._call(probe, test, test)

    def _compared(self, sites: list[int], *operands: ast.expr) -> list[ast.expr]:
        """Wrap each operand of a chain, so that it is noted together with the one before it."""
        held: list[object] = []

        def first(value: object) -> object:
            held[:] = (value,)
            return value

        def later(note: Callable[[object, object], None], *, is_last: bool) -> _Probe:
            def probe(value: object) -> object:
                if held:  # A recursive call in this operand has taken it otherwise.
                    note(held.pop(), value)
                return value if is_last else first(value)

            return probe

        notes = map(self._probes.comparison_probe, sites)
        probes = [first, *(later(f, is_last=i == len(sites)) for i, f in enumerate(notes, 1))]
        return [self._call(probe, each, each) for probe, each in zip(probes, operands, strict=True)]

    def _matched(self, statement: ast.Match) -> ast.expr:
        """Note the subject, or its items, as compared with the constants in the patterns."""
        wanted = [
            (place, self._probes.comparison_probe(self._sites[constant]), constant.value)
            for case in statement.cases
            for place, constant in _constants(case.pattern, None)
        ]

        def probe(subject: Any) -> object:
            for place, note, value in wanted:
                if place is None:
                    note(subject, value)
                elif type(subject) in (list, tuple) and place < len(subject):
                    note(subject[place], value)
            return subject

        return self._call(probe, statement.subject, statement.subject)

    def _call(self, probe: _Probe, place: ast.AST, *arguments: ast.expr) -> ast.expr:
        self._probes.table.append(probe)
        index = ast.Constant(len(self._probes.table) - 1)
        callee = ast.Subscript(ast.Name(_TABLE, ast.Load()), index, ast.Load())
        return ast.copy_location(ast.Call(callee, list(arguments), []), place)


def _constants(
    pattern: ast.pattern, place: int | None
) -> Iterator[tuple[int | None, ast.Constant]]:
    """Yield the constants in a pattern, each with its place if the pattern is a sequence."""
    match pattern:
        case ast.MatchValue(value=ast.Constant() as constant):
            yield place, constant
        case ast.MatchOr(patterns=patterns):
            for each in patterns:
                yield from _constants(each, place)
        case ast.MatchAs(pattern=ast.pattern() as inner):
            yield from _constants(inner, place)
        case ast.MatchSequence(patterns=patterns) if place is None:
            for index, each in enumerate(patterns):
                yield from _constants(each, index)
