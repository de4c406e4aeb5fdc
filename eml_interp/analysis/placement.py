"""Constructs that are well formed, but not where they stand."""

from collections.abc import Iterator
from typing import NamedTuple

from eml_interp.analysis.issue import Issue
from eml_interp.analysis.ranges import literal_value
from eml_interp.syntax import nodes as n


class _Enclosing(NamedTuple):
    function: n.Function | None = None
    in_loop: bool = False


def check_placement(module: n.Module) -> Iterator[Issue]:
    pending: list[tuple[n.Node, _Enclosing]] = [(module, _Enclosing())]
    while pending:
        node, context = pending.pop()
        yield from _check(node, context)
        for child in n.children(node):
            pending.append((child, _context_of(child, node, context)))


def _context_of(child: n.Node, parent: n.Node, outer: _Enclosing) -> _Enclosing:
    match parent:
        case n.Function() if not isinstance(child, n.Decorator):
            return _Enclosing(parent)
        case n.Class():
            return _Enclosing()
        case n.While() | n.For():
            return _Enclosing(outer.function, in_loop=True)
    return outer


def _check(node: n.Node, context: _Enclosing) -> Iterator[Issue]:
    match node:
        case n.Return() if not context.function:
            yield Issue(node.at, "E_RETURN_OUTSIDE_FN", "'return' is outside any function")
        case n.Break() if not context.in_loop:
            yield Issue(node.at, "E_BREAK_OUTSIDE_LOOP", "'break' is outside any loop")
        case n.Continue() if not context.in_loop:
            yield Issue(node.at, "E_CONTINUE_OUTSIDE_LOOP", "'continue' is outside any loop")
        case n.Await() if not (context.function and context.function.is_async):
            hint = "start an async function with `run_temporal(f)`"
            yield Issue(node.at, "E_PARSE", "'await' is outside any 'async def'", hint)
        case n.Range():
            for bound in (node.first, node.last):
                value = literal_value(bound)
                if isinstance(value, float) and not value.is_integer():
                    yield Issue(bound.at, "E_RANGE_NONINT", "a range's bounds are whole numbers")
        case n.Class():
            for member in node.body:
                if not isinstance(member, n.Function | n.Assign | n.Overlay):
                    message = "a class body holds only methods and `=>` or `^` assignments"
                    yield Issue(member.at, "E_CLASS_BODY_UNSUPPORTED", message)
