"""Probes that tell whether a typed line changed the program's data, or was a query or a refusal.

A line has an effect if the program changes an object that is still alive when it next reads. A
variable counts only if it is global, or keeps its value from one pass of a loop to the next.
"""

import ast
import sys
from collections.abc import Callable
from typing import Any

UNKNOWN = frozenset([0])
"""Without probes, every line is taken to have an effect."""

_MUTATORS = {
    *("append", "appendleft", "extend", "insert", "add", "setdefault", "update", "subtract"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "difference_update"),
    *("sort", "reverse", "rotate", "move_to_end"),
}
_WRITERS = {"dump", "write_text", "write_bytes", "writerow", "writerows"}
_MOST_OBJECTS, _DEEPEST_NESTING = 2000, 5
_OWN_REFERENCES = 2
"""One from `_changed`, and one as the argument of `getrefcount`."""

_changed: dict[int, object] = {}
_sites: set[tuple[int, int]] = set()
latest = UNKNOWN
"""The sites at which the last typed line had an effect."""


def _changing(owner: object, site: int) -> object:
    if len(_changed) < _MOST_OBJECTS:
        _changed[key := id(owner)] = owner
        _sites.add((key, site))
    return owner


def _adding(owner: object, site: int, amount: object) -> object:
    if type(amount) not in (int, float, bool, str) or amount:
        _changing(owner, site)
    return amount


PROBES: dict[str, Callable[..., object]] = {
    "__changing__": _changing,
    "__adding__": _adding,
    "__frame__": sys._getframe,
}


def end_step() -> frozenset[int]:
    global latest
    for _ in range(_DEEPEST_NESTING if _changed else 0):  # To release one may orphan another.
        for key in [key for key in _changed if sys.getrefcount(_changed[key]) <= _OWN_REFERENCES]:
            del _changed[key]
    latest = frozenset([site for key, site in _sites if key in _changed])
    _changed.clear()
    _sites.clear()
    return latest


class EffectInstrumenter(ast.NodeTransformer):
    def __init__(self, first_site: int) -> None:
        self._site = first_site
        self._assigned: set[str] = set()
        self._lasting: dict[str, ast.expr] = {}
        """For each variable that counts, an expression for what holds it."""

    def visit(self, node: ast.AST) -> Any:
        outer = self._assigned, self._lasting
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._assigned, self._lasting = set(), {}
            case ast.While():
                frame = ast.Call(ast.Name("__frame__", ast.Load()), [], [])
                self._lasting = dict.fromkeys(self._assigned, frame) | self._lasting
            case ast.Global() | ast.Nonlocal():
                self._lasting.update(dict.fromkeys(node.names, ast.Constant(None)))
            case ast.pattern():
                return node
        self.generic_visit(node)
        self._assigned, self._lasting = outer
        match node:
            case ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx) if not isinstance(ctx, ast.Load):
                node.value = self._probe(node.value)
            case ast.Call(func=ast.Attribute(attr=name) as method) if name in _MUTATORS:
                method.value = self._probe(method.value)
            case ast.Call() if _writes_a_file(node):
                return ast.BoolOp(ast.Or(), [self._probe(ast.Constant(None)), node])
            case ast.AugAssign(ast.Name(id=name), ast.Add() | ast.Sub()) if name in self._lasting:
                node.value = self._probe(self._lasting[name], node.value)
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign():
                names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
                stored = {each.id for each in names if isinstance(each.ctx, ast.Store)}
                self._assigned |= stored
                if lasting := stored & self._lasting.keys():
                    return [node, ast.Expr(self._probe(self._lasting[min(lasting)]))]
        return node

    def _probe(self, owner: ast.expr, *amount: ast.expr) -> ast.expr:
        self._site += 1
        name = ast.Name("__adding__" if amount else "__changing__", ast.Load())
        return ast.Call(name, [owner, ast.Constant(self._site), *amount], [])


def _writes_a_file(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    modes = (each.value for each in call.args if isinstance(each, ast.Constant))
    return name in _WRITERS or (name == "open" and any(each in ("w", "a") for each in modes))
