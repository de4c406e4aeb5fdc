"""The tree of a module. Nodes compare by identity, so that analyses can use them as keys."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar, dataclass_transform

from eml_interp.source import Position

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, eq_default=False)
def _node(cls: type[_Class]) -> type[_Class]:
    return dataclass(frozen=True, eq=False)(cls)


@_node
class Node:
    at: Position


# Expressions


@_node
class Name(Node):
    """`id` is the spelling in the expansion, which for `list` is not the one `written`."""

    id: str
    written: str


@_node
class Number(Node):
    """An unsigned literal; the expansion keeps its `text`."""

    value: int | float
    text: str


@_node
class Constant(Node):
    value: str | bool | None


@_node
class Negative(Node):
    operand: Number | Power


@_node
class Power(Node):
    base: Expr
    exponent: Number


@_node
class Binary(Node):
    left: Expr
    operator: str
    right: Expr


@_node
class Compare(Node):
    """A comparison or `in`. The operator is as written, so it may be `=`."""

    left: Expr
    operator: str
    right: Expr


@_node
class Logical(Node):
    operator: str
    operands: tuple[Expr, ...]


@_node
class Not(Node):
    operand: Expr


@_node
class Conditional(Node):
    test: Expr
    then: Expr
    otherwise: Expr


@_node
class Call(Node):
    callee: Expr
    arguments: tuple[Expr, ...]


@_node
class Index(Node):
    owner: Expr
    key: Expr


@_node
class Slice(Node):
    owner: Expr
    start: Expr | None
    stop: Expr | None


@_node
class Attribute(Node):
    owner: Expr
    name: str


@_node
class List(Node):
    items: tuple[Expr, ...]


@_node
class Tuple(Node):
    items: tuple[Expr, ...]


@_node
class Set(Node):
    items: tuple[Expr, ...]


@_node
class Dict(Node):
    entries: tuple[tuple[Expr, Expr], ...]


@_node
class Range(Node):
    first: Expr
    last: Expr


@_node
class Sum(Node):
    term: Expr
    variable: Name
    over: Range


@_node
class Comprehension(Node):
    item: Expr
    variable: Name
    over: Expr
    condition: Expr | None


@_node
class Matrix(Node):
    operand: Expr


@_node
class Transpose(Node):
    operand: Expr


@_node
class Await(Node):
    operand: Expr


Target: TypeAlias = Name | Index | Attribute
Expr: TypeAlias = (
    (Target | Number | Constant | Negative | Power | Binary | Compare | Logical | Not)
    | (Conditional | Call | Slice | List | Tuple | Set | Dict | Range | Sum | Comprehension)
    | (Matrix | Transpose | Await)
)


# Statements


@_node
class Evaluate(Node):
    value: Expr


@_node
class Assign(Node):
    value: Expr
    target: Target


@_node
class Augment(Node):
    """`t += e` and its kin; the operator is without the `=`."""

    target: Target
    operator: str
    value: Expr


@_node
class Overlay(Node):
    """`x^+e` and its kin. Whether `^+` assigns or adds is for the analysis to say."""

    target: Name
    operator: str
    value: Expr


@_node
class Output(Node):
    value: Expr
    end: Expr | None


@_node
class Return(Node):
    value: Expr | None


@_node
class Raise(Node):
    value: Expr | None


@_node
class Import(Node):
    module: str


@_node
class Break(Node):
    pass


@_node
class Continue(Node):
    pass


@_node
class Pass(Node):
    pass


@_node
class Arm(Node):
    test: Expr
    body: Block


@_node
class If(Node):
    arms: tuple[Arm, ...]
    otherwise: Block


@_node
class While(Node):
    test: Expr
    body: Block


@_node
class For(Node):
    variable: Name
    over: Expr
    body: Block


@_node
class Handler(Node):
    kind: Name | None
    variable: Name | None
    body: Block


@_node
class Try(Node):
    body: Block
    handlers: tuple[Handler, ...]
    cleanup: Block


@_node
class With(Node):
    manager: Expr
    variable: Name | None
    body: Block


@_node
class Argument(Node):
    keyword: str | None
    value: Expr


@_node
class Decorator(Node):
    name: str
    arguments: tuple[Argument, ...]


@_node
class Function(Node):
    decorators: tuple[Decorator, ...]
    is_async: bool
    name: str
    parameters: tuple[Name, ...]
    body: Block
    is_method: bool = False


@_node
class Class(Node):
    name: str
    body: Block


Stmt: TypeAlias = (Evaluate | Assign | Augment | Overlay | Output | Return | Raise | Import) | (
    Break | Continue | Pass | If | While | For | Try | With | Function | Class
)
Block: TypeAlias = tuple[Stmt, ...]


@_node
class Module(Node):
    body: Block


def children(node: Node) -> Iterator[Node]:
    """The nodes directly inside `node`, in source order."""
    pending = list(vars(node).values())[:0:-1]
    while pending:
        field = pending.pop()
        if isinstance(field, Node):
            yield field
        elif isinstance(field, tuple):
            pending += reversed(field)


def walk(*roots: Node, skipping: tuple[type[Node], ...] = ()) -> Iterator[Node]:
    """Every node, parents first. Those of a `skipping` kind are yielded but not entered."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, skipping):
            pending += reversed(list(children(node)))
