"""Probes for every write to one variable or field, and for every change to a container in it."""

import ast
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import is_
from typing import Any

from harness.instrument.values import describe

_CONTAINERS = (list, dict, set, deque, bytearray)
_MOST_CONTAINERS, _MOST_WRITES = 16, 100_000

_writes: list[tuple[int, int, str]] = []
_containers: dict[int, tuple[Any, list[Any]]] = {}
"""The latest that have had the name, by their ids, each with what it held when last seen."""


@dataclass(frozen=True)
class Writes:
    name: str
    is_field: bool
    """Whether variables and parameters of that name do not count."""
    is_full: bool

    def instrumented(self, tree: ast.Module, file: int) -> ast.Module:
        for node in list(ast.walk(tree)):
            for name in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, name, None), list):
                    first = self._at_start(node, file) if name == "body" else []
                    block[:] = [*first, *(n for each in block for n in self._followed(each, file))]
            for values, index in self._given(node):
                values[index] = _call("__wrote__", file, node.lineno, values[index])  # type: ignore[attr-defined]
            if isinstance(node, ast.keyword) and node.arg == self.name:
                node.value = _call("__wrote__", file, node.lineno, node.value)
        return tree

    def functions(self) -> dict[str, Callable[..., object]]:
        return {"__wrote__": self._wrote, "__changed__": self._changed}

    def end_step(self, typed: int) -> list[object]:
        records: list[object] = [(typed, *write) for write in _writes]
        _writes.clear()
        return records

    def _given(self, node: ast.AST) -> Iterator[tuple[list[ast.expr], int]]:
        if isinstance(node, ast.Dict):
            keys = (getattr(key, "value", None) for key in node.keys)
            yield from ((node.values, i) for i, key in enumerate(keys) if key == self.name)

    def _at_start(self, node: ast.AST, file: int) -> list[ast.stmt]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
                return self._reports(
                    [ast.Name(each, ast.Store()) for each in names], file, node.lineno
                )
            case ast.For():
                return self._reports([node.target], file, node.lineno)
            case ast.With() | ast.If() | ast.While():
                return self._reports(getattr(node, "items", None) or [node.test], file, node.lineno)  # type: ignore[union-attr]
        return []

    def _followed(self, statement: ast.stmt, file: int) -> list[ast.stmt]:
        is_inert = isinstance(
            getattr(statement, "value", None), ast.Constant | None
        ) and not isinstance(statement, ast.Assign | ast.AugAssign | ast.Delete)
        if is_inert and not (isinstance(statement, ast.AnnAssign) and statement.value):
            return [statement]
        changed = ast.Expr(_call("__changed__", file, statement.lineno))
        return [statement, *self._reports([statement], file, statement.lineno), changed]

    def _reports(self, nodes: list[Any], file: int, line: int) -> list[ast.stmt]:
        """Return a call for each target in these nodes that has the name. It reads the target."""
        inner = {
            id(n)
            for top in nodes
            for c in ast.walk(top)
            if isinstance(c, ast.comprehension)
            for n in ast.walk(c)
        }
        targets = [
            each
            for top in nodes
            for each in ast.walk(top)
            if isinstance(getattr(each, "ctx", None), ast.Store)
            and id(each) not in inner
            and self._is_named(each)
        ]
        values = (ast.parse(ast.unparse(each), mode="eval").body for each in targets)
        return [ast.Expr(_call("__wrote__", file, line, value)) for value in values]

    def _is_named(self, target: ast.AST) -> bool:
        match target:
            case ast.Name(id=name):
                return name == self.name and not self.is_field
            case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
                return name == self.name and not any(
                    isinstance(n, ast.Call) for n in ast.walk(target)
                )
        return False

    def _wrote(self, file: int, line: int, value: Any) -> Any:
        if len(_writes) < _MOST_WRITES:
            _writes.append((file, line, describe(value, self.is_full)))
        if isinstance(value, _CONTAINERS):
            _containers.pop(id(value), None)
            _containers[id(value)] = value, _items(value)
            if len(_containers) > _MOST_CONTAINERS:
                del _containers[next(iter(_containers))]
        return value

    def _changed(self, file: int, line: int) -> None:
        for value, before in list(_containers.values()):
            if len(now := _items(value)) != len(before) or not all(map(is_, now, before)):
                self._wrote(file, line, value)


def _items(container: Any) -> list[Any]:
    return [*container, *dict.values(container)] if isinstance(container, dict) else [*container]


def _call(name: str, file: int, line: int, *values: ast.expr) -> ast.expr:
    return ast.Call(
        ast.Name(name, ast.Load()), [ast.Constant(file), ast.Constant(line), *values], []
    )
