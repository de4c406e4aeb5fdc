"""`and`, `or` and conditions. As in CPython 3.14, no operand is asked for its truth twice."""

from __future__ import annotations

from eml_interp.runtime.templates import filled
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeAlias

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Value

    Compiler: TypeAlias = Callable[[n.Expr, Context], Value]


def condition(node: n.Expr, context: Context, expression: Compiler) -> Value:
    """Compile an expression of which only the truth matters."""
    match node:
        case n.Logical():
            tests = [condition(operand, context, expression) for operand in node.operands]
            return _chain(tests, node.operator, context)
        case n.Not():
            negated = condition(node.operand, context, expression)
            return context.placed(lambda frame: not negated(frame))
        case n.Conditional():
            parts = (node.test, node.then, node.otherwise)
            test, then, otherwise = [condition(part, context, expression) for part in parts]
            test = probed(test, context.decision_probe(node))
            return context.placed(lambda frame: then(frame) if test(frame) else otherwise(frame))
    return expression(node, context)


def probed(test: Value, probe: Callable[[bool], None] | None) -> Value:
    if probe is None:
        return test

    def decide(frame: Frame) -> bool:
        probe(truth := bool(test(frame)))
        return truth

    return decide


def short_circuit(node: n.Logical, context: Context, expression: Compiler) -> Value:
    """Compile an `and` or an `or` whose value matters."""
    decisive = node.operator == "or"
    if len(node.operands) == 2 and not isinstance(node.operands[0], n.Logical):
        first, second = [expression(operand, context) for operand in node.operands]
        if decisive:
            return filled(lambda frame, a, b: a(frame) or b(frame), first, second)
        return filled(lambda frame, a, b: a(frame) and b(frame), first, second)
    leading = [_with_truth(operand, context, expression) for operand in node.operands[:-1]]
    last = expression(node.operands[-1], context)

    def evaluate(frame: Frame) -> Any:
        for operand in leading:
            value, truth = operand(frame)
            if truth is decisive:
                return value
        return last(frame)

    return evaluate


def _chain(tests: Sequence[Value], operator: str, context: Context) -> Value:
    """Join tests with `and` or `or` as a balanced tree, so that a long chain is not deep."""
    if len(tests) == 1:
        return tests[0]
    half = len(tests) // 2
    halves = _chain(tests[:half], operator, context), _chain(tests[half:], operator, context)
    if operator == "or":
        return context.placed(filled(lambda frame, a, b: True if a(frame) else b(frame), *halves))
    return context.placed(filled(lambda frame, a, b: b(frame) if a(frame) else False, *halves))


def _with_truth(
    node: n.Expr, context: Context, expression: Compiler
) -> Callable[[Frame], tuple[Any, bool]]:
    if not isinstance(node, n.Logical):
        plain = expression(node, context)
        return lambda frame: (value := plain(frame), bool(value))
    operands = [_with_truth(operand, context, expression) for operand in node.operands]
    decisive = node.operator == "or"

    def evaluate(frame: Frame) -> tuple[Any, bool]:
        for operand in operands:
            value, truth = operand(frame)
            if truth is decisive:
                break
        return value, truth

    return evaluate
