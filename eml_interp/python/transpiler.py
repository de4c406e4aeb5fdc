"""A module's Python expansion, fixed to the byte."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, assert_never

from eml_interp.analysis import Analysed, Support
from eml_interp.analysis.decorators import KNOWN, is_cached, temperature, temporal_arguments
from eml_interp.host.recursion import raised_recursion_limit
from eml_interp.python.expressions import MARK, expression, unmarked
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import InternalErrors

_TEMPORAL_PRELUDE = Path(__file__).with_name("temporal_prelude.py")


class _Line(NamedTuple):
    marked: str
    origin: int | None
    """The EML line that this line comes from. Blank lines and the temporal prelude have none."""


_BLANK = _Line("", None)


@dataclass(frozen=True)
class Expansion:
    lines: tuple[_Line, ...]

    @property
    def text(self) -> str:
        return "".join(unmarked(line.marked) + "\n" for line in self.lines)

    def origin(self, line_number: int, column: int = -1) -> int | None:
        """The EML line of a line of the text, or of what starts at a byte of it (from 0)."""
        starts, origins = self._parts[min(line_number, len(self.lines)) - 1]
        return origins[bisect_right(starts, column)]

    @cached_property
    def _parts(self) -> list[tuple[list[int], list[int | None]]]:
        parts = []
        for marked, origin in self.lines:
            pieces = marked.split(MARK)
            starts = accumulate(len(text.encode()) for text in pieces[:-1:2])
            parts.append((list(starts), [origin, *map(int, pieces[1::2])]))
        return parts


def expand(module: Analysed) -> Expansion:
    lines = list(_preamble(module.support))
    writer = _Writer(module)
    previous = None
    with InternalErrors(module.source), raised_recursion_limit():
        for statement in module.tree.body:
            if previous and any(isinstance(s, n.Function | n.Class) for s in (previous, statement)):
                lines.append(_BLANK)
            lines += writer.statement(statement)
            previous = statement
    return Expansion(tuple(lines))


def _preamble(support: Support) -> Iterator[_Line]:
    if support.functools:
        yield _Line("import functools", None)
    if support.numpy:
        yield _Line("import numpy as np", support.numpy.at.line)
    if support.functools or support.numpy:
        yield _BLANK
    if support.temporal:
        code = _TEMPORAL_PRELUDE.read_text(encoding="utf-8").partition('"""\n\n')[2]
        yield from (_Line(text, None) for text in code.split("\n"))


@dataclass(frozen=True)
class _Writer:
    module: Analysed

    def statement(self, node: n.Stmt) -> list[_Line]:
        match node:
            case n.If():
                return self._if(node)
            case n.While():
                return self._clause(node, f"while {expression(node.test)}", node.body)
            case n.For():
                header = f"for {node.variable.id} in {expression(node.over)}"
                return self._clause(node, header, node.body)
            case n.Try():
                return self._try(node)
            case n.With():
                header = f"with {_manager(node.manager)}{_as(node.variable)}"
                return self._clause(node, header, node.body)
            case n.Function():
                parameters = ", ".join(parameter.id for parameter in node.parameters)
                header = f"{'async ' if node.is_async else ''}def {node.name}({parameters})"
                return [*_decorators(node), *self._clause(node, header, node.body)]
            case n.Class():
                return self._clause(node, f"class {node.name}", node.body)
            case n.Evaluate():
                text = expression(node.value)
            case n.Assign():
                text = f"{expression(node.target)} = {expression(node.value)}"
            case n.Overlay() if self.module.assigns(node):
                text = f"{node.target.id} = {expression(node.value)}"
            case n.Overlay() | n.Augment():
                text = f"{expression(node.target)} {node.operator}= {expression(node.value)}"
            case n.Output():
                end = f", end={expression(node.end)}" if node.end else ""
                text = f"print({expression(node.value)}{end})"
            case n.Return() | n.Raise():
                keyword = "return" if isinstance(node, n.Return) else "raise"
                text = f"{keyword} {expression(node.value)}" if node.value else keyword
            case n.Import():
                text = f"import {node.module}"
            case n.Break() | n.Continue() | n.Pass():
                text = type(node).__name__.lower()
            case _:
                assert_never(node)
        return [_Line(text, node.at.line)]

    def _clause(self, node: n.Node, header: str, body: n.Block) -> list[_Line]:
        lines = [_Line(f"{header}:", node.at.line)]
        for statement in body:
            lines += [_Line(f"    {text}", origin) for text, origin in self.statement(statement)]
        return lines

    def _if(self, node: n.If) -> list[_Line]:
        arms, otherwise = node.arms, node.otherwise
        while len(otherwise) == 1 and isinstance(nested := otherwise[0], n.If):
            arms, otherwise = arms + nested.arms, nested.otherwise
        lines: list[_Line] = []
        for arm in arms:
            header = f"{'elif' if lines else 'if'} {expression(arm.test)}"
            lines += self._clause(arm, header, arm.body)
        return lines + self._clause(node, "else", otherwise) if otherwise else lines

    def _try(self, node: n.Try) -> list[_Line]:
        lines = self._clause(node, "try", node.body)
        for handler in node.handlers:
            kind = f" {handler.kind.id}" if handler.kind else ""
            lines += self._clause(handler, f"except{kind}{_as(handler.variable)}", handler.body)
        return lines + self._clause(node, "finally", node.cleanup) if node.cleanup else lines


def _manager(node: n.Expr) -> str:
    # Python reads `with (a, b):` as two managers, where EML has one tuple.
    return f"({expression(node)})" if isinstance(node, n.Tuple) else expression(node)


def _as(variable: n.Name | None) -> str:
    return f" as {variable.id}" if variable else ""


def _decorators(function: n.Function) -> Iterator[_Line]:
    """A known decorator counts once, however often it is repeated, and on a method not at all."""
    spent = set(KNOWN) if function.is_method else set()
    for decorator in function.decorators:
        if decorator.name not in spent and (text := _decorator(decorator, function)):
            yield _Line(text, decorator.at.line)
        if decorator.name in KNOWN:
            spent.add(decorator.name)


def _decorator(node: n.Decorator, function: n.Function) -> str | None:
    match node.name:
        case "cold":
            return "@functools.cache" if is_cached(function) else None
        case "hot":
            return "# @hot: dynamic state — not cached" if temperature(function) == "hot" else None
        case "temporal_loop" if (arguments := temporal_arguments(function)) is not None:
            listed = [f"{a.keyword}=" * bool(a.keyword) + expression(a.value) for a in arguments]
            return f"@temporal_loop({', '.join(listed)})"
    return f"# @{node.name}{'(...)' if node.arguments else ''}"
