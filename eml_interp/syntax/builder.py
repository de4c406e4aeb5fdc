"""Typed nodes from their parts: one method for each rule of the grammar."""

from itertools import pairwise
from typing import Any, TypeVar

from lark import Token

from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import Diagnostic
from eml_interp.syntax.display import PlainText
from eml_interp.syntax.layout import offset
from eml_interp.syntax.literals import number_value, string_value
from eml_interp.syntax.source import Position

_Item = TypeVar("_Item")
_CONSTANTS = {"True": True, "False": False, "None": None}


def _name(at: Position, written: str) -> n.Name:
    return n.Name(at, "lst" if written == "list" else written, written)


class Builder:
    def __init__(self, plain: PlainText, errors: list[Diagnostic]) -> None:
        self._plain = plain
        self._errors = errors

    def _report(self, at: Position, message: str, hint: str | None = None) -> None:
        """Note an error and let the parser go on. A tree with errors is never used."""
        self._errors.append(Diagnostic.at(self._plain.source, at, "E_PARSE", message, hint))

    # Rules whose parts are the node's fields as they stand.
    evaluate, output, return_, raise_ = n.Evaluate, n.Output, n.Return, n.Raise
    break_, continue_, pass_ = n.Break, n.Continue, n.Pass
    arm, while_, for_, with_, handler = n.Arm, n.While, n.For, n.With, n.Handler
    conditional, not_, await_ = n.Conditional, n.Not, n.Await
    index, slice_, range_, sum_, comprehension = n.Index, n.Slice, n.Range, n.Sum, n.Comprehension
    matrix, transpose = n.Matrix, n.Transpose

    def items(self, _at: Position, *items: _Item) -> tuple[_Item, ...]:
        return items

    block = items

    # Statements

    def module(self, _at: Position, *body: n.Stmt) -> n.Module:
        return n.Module(Position(1, 1), body)

    def assign(self, at: Position, value: n.Expr, target: n.Expr) -> n.Assign:
        return n.Assign(at, value, self._target(target))

    def augment(self, at: Position, target: n.Expr, operator: Token, value: n.Expr) -> n.Augment:
        if not isinstance(target, n.Index | n.Attribute | n.Slice):
            target = self._target(target)
        return n.Augment(at, target, operator[0], value)

    def overlay(self, at: Position, name: Token, operator: Token, value: n.Expr) -> n.Overlay:
        return n.Overlay(at, self.binding(at, name), operator[-1], value)

    def import_(self, at: Position, name: Token) -> n.Import:
        return n.Import(at, self._bindable(name))

    def if_(self, at: Position, *parts: Any) -> n.If:
        *arms, otherwise = parts
        return n.If(at, tuple(arms), otherwise or ())

    def try_(
        self, at: Position, body: n.Block, handlers: tuple[n.Handler, ...], cleanup: n.Block | None
    ) -> n.Try:
        for handler in handlers[:-1]:
            if handler.kind is None:
                self._report(handler.at, "a bare 'except' must be the last one")
        return n.Try(at, body, handlers, cleanup or ())

    def caught(self, at: Position, name: Token) -> n.Name:
        if name in _CONSTANTS:
            self._report(at, f"{name} is not an exception")
            return _name(at, str(name))
        return self.binding(at, name)

    def function(
        self,
        at: Position,
        decorators: tuple[n.Decorator, ...],
        is_async: Token | None,
        name: Token,
        parameters: tuple[n.Name, ...],
        body: n.Block,
    ) -> n.Function:
        at = self._plain.position(offset(name))
        return n.Function(at, decorators, bool(is_async), self._bindable(name), parameters, body)

    def parameters(self, _at: Position, *names: n.Name) -> tuple[n.Name, ...]:
        self._reject_repeats("parameter", [(each.written, each.at) for each in names])
        return names

    def decorator(self, at: Position, name: Token, *arguments: n.Argument) -> n.Decorator:
        self._reject_repeats("argument", [(a.keyword, a.at) for a in arguments if a.keyword])
        for previous, argument in pairwise(arguments):
            if previous.keyword and not argument.keyword:
                self._report(argument.at, "a positional argument follows a named one")
        return n.Decorator(at, str(name), arguments)

    def positional(self, at: Position, value: n.Expr) -> n.Argument:
        return n.Argument(at, None, value)

    def keyword(self, at: Position, name: Token, _equals: Token, value: n.Expr) -> n.Argument:
        return n.Argument(at, self._bindable(name), value)

    def class_(self, _at: Position, name: Token, body: n.Block) -> n.Class:
        members = (m.replacing(is_method=True) if isinstance(m, n.Function) else m for m in body)
        return n.Class(self._plain.position(offset(name)), self._bindable(name), tuple(members))

    # Expressions

    def disjunction(self, at: Position, *operands: n.Expr) -> n.Logical:
        return n.Logical(at, "or", operands)

    def conjunction(self, at: Position, *operands: n.Expr) -> n.Logical:
        return n.Logical(at, "and", operands)

    def compare(self, at: Position, left: n.Expr, operator: Token, right: n.Expr) -> n.Compare:
        return n.Compare(at, left, str(operator), right)

    def binary(self, at: Position, left: n.Expr, operator: Token, right: n.Expr) -> n.Binary:
        return n.Binary(at, left, str(operator), right)

    def plus(self, _at: Position, _sign: Token, operand: n.Expr) -> n.Expr:
        return operand

    def group(self, _at: Position, inner: n.Expr) -> n.Expr:
        return inner

    def negative(self, at: Position, _sign: Token, operand: Any) -> n.Negative:
        base = operand.base if isinstance(operand, n.Power) else operand
        if not isinstance(base, n.Number | n.Negative):
            self._report(operand.at, "only a number can be negated", "write `-x` as `0 - x`")
        return n.Negative(at, operand)

    def raised(self, at: Position, base: n.Expr, exponent: n.Number) -> n.Power:
        if exponent.value == 0:
            hint = "`^0` prints; for a power of zero write `pow(a, 0)`"
            self._report(exponent.at, "an exponent cannot be zero", hint)
        return n.Power(at, base, exponent)

    def call(self, at: Position, callee: n.Expr, *arguments: n.Expr) -> n.Call:
        if isinstance(callee, n.Name) and callee.id != callee.written:
            callee = callee.replacing(id=callee.written)
        return n.Call(at, callee, arguments)

    def attribute(self, at: Position, owner: n.Expr, name: Token) -> n.Attribute:
        if name in _CONSTANTS:
            self._report(self._plain.position(offset(name)), f"{name} cannot be an attribute")
        return n.Attribute(at, owner, str(name))

    def tuple_(self, at: Position, *items: n.Expr) -> n.Tuple:
        return n.Tuple(at, items)

    def list_(self, at: Position, *items: n.Expr) -> n.List:
        return n.List(at, items)

    def set_(self, at: Position, *items: n.Expr) -> n.Set:
        return n.Set(at, items)

    def dict_(self, at: Position, *entries: tuple[n.Expr, n.Expr]) -> n.Dict:
        return n.Dict(at, entries)

    def string(self, at: Position, token: Token) -> n.Constant:
        return n.Constant(at, string_value(str(token)))

    def number(self, at: Position, token: Token) -> n.Number:
        return n.Number(at, number_value(token), str(token))

    def name(self, at: Position, token: Token) -> n.Name | n.Constant:
        if token in _CONSTANTS:
            return n.Constant(at, _CONSTANTS[token])
        return _name(at, str(token))

    def binding(self, at: Position, token: Token) -> n.Name:
        return _name(at, self._bindable(token))

    # What the grammar lets through

    def _bindable(self, token: Token) -> str:
        if token in _CONSTANTS or token == "__debug__":
            self._report(self._plain.position(offset(token)), f"{token} cannot be bound")
        return str(token)

    def _target(self, target: Any) -> Any:
        root = target
        while isinstance(root, n.Index | n.Attribute):
            root = root.owner
        match target:
            case n.Constant(value=bool() | None as constant) | n.Name(id="__debug__" as constant):
                self._report(target.at, f"{constant} cannot be bound")
            case _ if not isinstance(root, n.Name):
                hint = "a target is a name, followed by any `[i]` and `.attr`"
                self._report(target.at, "this cannot be assigned to", hint)
        return target

    def _reject_repeats(self, what: str, names: list[tuple[str, Position]]) -> None:
        seen = set()
        for name, at in names:
            if name in seen:
                self._report(at, f"the {what} '{name}' is repeated")
            seen.add(name)
