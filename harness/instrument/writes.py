"""Probes for every write to one variable or field, and for every change to a container in it."""

import ast
from collections import deque
from collections.abc import Callable, Iterable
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
                    start = (
                        1 if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) else 0
                    )
                    block[:] = [n for each in block for n in self._followed(each, file)]
                    block[start:start] = first
            self._wrap_values(node, file)
        return tree

    def functions(self) -> dict[str, Callable[..., object]]:
        return {"__wrote__": self._wrote, "__changed__": self._changed}

    def end_step(self, typed: int) -> list[object]:
        records: list[object] = [(typed, *write) for write in _writes]
        _writes.clear()
        return records

    def _wrap_values(self, node: ast.AST, file: int) -> None:
        match node:
            case ast.Dict():
                for index, key in enumerate(node.keys):
                    if isinstance(key, ast.Constant) and key.value == self.name:
                        value = node.values[index]
                        node.values[index] = _call("__wrote__", file, key.lineno, value)
            case ast.keyword(arg=self.name):
                node.value = _call("__wrote__", file, node.lineno, node.value)
            case ast.NamedExpr() if self._is_named(node.target):
                node.value = _call("__wrote__", file, node.lineno, node.value)

    def _at_start(self, node: ast.AST, file: int) -> list[ast.stmt]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
                return self._reports(map(ast.Name, names), file, node.lineno)
            case ast.For() | ast.AsyncFor():
                return self._reports([node.target], file, node.lineno)
            case ast.With() | ast.AsyncWith():
                return self._reports((each.optional_vars for each in node.items), file, node.lineno)
        return []

    def _followed(self, statement: ast.stmt, file: int) -> list[ast.stmt]:
        match statement:
            case ast.Assign(targets=targets):
                reports = self._reports(targets, file, statement.lineno)
            case ast.AugAssign(target=target) | ast.AnnAssign(target=target, value=ast.expr()):
                reports = self._reports([target], file, statement.lineno)
            case ast.Delete() | ast.Expr(value=ast.Call() | ast.Await()):
                reports = []
            case _:
                return [statement]
        return [statement, *reports, ast.Expr(_call("__changed__", file, statement.lineno))]

    def _reports(self, targets: Iterable[ast.expr | None], file: int, line: int) -> list[ast.stmt]:
        """Return a call for each of the targets that has the name. It reads the target."""
        calls: list[ast.stmt] = []
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                calls += self._reports(target.elts, file, line)
            elif isinstance(target, ast.Starred):
                calls += self._reports([target.value], file, line)
            elif target and self._is_named(target):
                value = ast.parse(ast.unparse(target), mode="eval").body
                calls.append(ast.Expr(_call("__wrote__", file, line, value)))
        return calls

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
