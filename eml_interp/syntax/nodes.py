"""The tree of a module. Nodes compare by identity, so that analyses can use them as keys."""

from __future__ import annotations

from eml_interp.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeAlias

    from eml_interp.syntax.source import Position


class Node(Record):
    at: Position

    __eq__, __hash__ = object.__eq__, object.__hash__


# Expressions


class Name(Node):
    """`id` is the spelling in the expansion, which for `list` is not the one `written`."""

    id: str
    written: str


class Number(Node):
    """An unsigned literal; the expansion keeps its `text`."""

    value: int | float
    text: str


class Constant(Node):
    value: str | bool | None


class Negative(Node):
    operand: Number | Power | Negative


class Power(Node):
    base: Expr
    exponent: Number


class Binary(Node):
    left: Expr
    operator: str
    right: Expr


class Compare(Node):
    """A comparison or `in`. The operator is as written, so it may be `=`."""

    left: Expr
    operator: str
    right: Expr


class Logical(Node):
    operator: str
    operands: tuple[Expr, ...]


class Not(Node):
    operand: Expr


class Conditional(Node):
    test: Expr
    then: Expr
    otherwise: Expr


class Call(Node):
    callee: Expr
    arguments: tuple[Expr, ...]


class Index(Node):
    owner: Expr
    key: Expr


class Slice(Node):
    owner: Expr
    start: Expr | None
    stop: Expr | None


class Attribute(Node):
    owner: Expr
    name: str


class List(Node):
    items: tuple[Expr, ...]


class Tuple(Node):
    items: tuple[Expr, ...]


class Set(Node):
    items: tuple[Expr, ...]


class Dict(Node):
    entries: tuple[tuple[Expr, Expr], ...]


class Range(Node):
    first: Expr
    last: Expr


class Sum(Node):
    term: Expr
    variable: Name
    over: Range


class Comprehension(Node):
    item: Expr
    variable: Name
    over: Expr
    condition: Expr | None


class Matrix(Node):
    operand: Expr


class Transpose(Node):
    operand: Expr


class Await(Node):
    operand: Expr


Target: TypeAlias = Name | Index | Attribute
Expr: TypeAlias = (
    (Target | Number | Constant | Negative | Power | Binary | Compare | Logical | Not)
    | (Conditional | Call | Slice | List | Tuple | Set | Dict | Range | Sum | Comprehension)
    | (Matrix | Transpose | Await)
)


# Statements


class Evaluate(Node):
    value: Expr


class Assign(Node):
    value: Expr
    target: Target


class Augment(Node):
    """An augmented assignment such as `t += e`. The operator is without the `=`."""

    target: Target | Slice
    operator: str
    value: Expr


class Overlay(Node):
    """An overlay such as `x^+e`. The analysis decides whether `^+` assigns or adds."""

    target: Name
    operator: str
    value: Expr


class Output(Node):
    value: Expr
    end: Expr | None


class Return(Node):
    value: Expr | None


class Raise(Node):
    value: Expr | None


class Import(Node):
    module: str


class Break(Node):
    pass


class Continue(Node):
    pass


class Pass(Node):
    pass


class Arm(Node):
    test: Expr
    body: Block


class If(Node):
    arms: tuple[Arm, ...]
    otherwise: Block


class While(Node):
    test: Expr
    body: Block


class For(Node):
    variable: Name
    over: Expr
    body: Block


class Handler(Node):
    kind: Name | None
    variable: Name | None
    body: Block


class Try(Node):
    body: Block
    handlers: tuple[Handler, ...]
    cleanup: Block


class With(Node):
    manager: Expr
    variable: Name | None
    body: Block


class Argument(Node):
    keyword: str | None
    value: Expr


class Decorator(Node):
    name: str
    arguments: tuple[Argument, ...]


class Function(Node):
    decorators: tuple[Decorator, ...]
    is_async: bool
    name: str
    parameters: tuple[Name, ...]
    body: Block
    is_method: bool = False


class Class(Node):
    name: str
    body: Block


Stmt: TypeAlias = (Evaluate | Assign | Augment | Overlay | Output | Return | Raise | Import) | (
    Break | Continue | Pass | If | While | For | Try | With | Function | Class
)
Block: TypeAlias = tuple[Stmt, ...]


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
