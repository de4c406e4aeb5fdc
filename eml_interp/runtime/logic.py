"""`and`, `or` and conditions. As in CPython 3.14, no operand is asked for its truth twice."""

from collections.abc import Callable
from typing import Any, TypeAlias

from eml_interp.runtime.context import Context
from eml_interp.runtime.frames import Frame, Value
from eml_interp.syntax import nodes as n

Compiler: TypeAlias = Callable[[n.Expr], Value]


def condition(node: n.Expr, expression: Compiler, context: Context) -> Value:
    """An expression of which only the truth matters."""
    match node:
        case n.Logical():
            *tests, result = [condition(operand, expression, context) for operand in node.operands]
            for test in reversed(tests):
                result = _either(test, result) if node.operator == "or" else _both(test, result)
            return result
        case n.Not():
            negated = condition(node.operand, expression, context)
            return lambda frame: not negated(frame)
        case n.Conditional():
            parts = (node.test, node.then, node.otherwise)
            test, then, otherwise = [condition(part, expression, context) for part in parts]
            test = probed(test, context.decision_probe(node))
            return lambda frame: then(frame) if test(frame) else otherwise(frame)
    return expression(node)


def probed(test: Value, probe: Callable[[bool], None] | None) -> Value:
    if probe is None:
        return test

    def decide(frame: Frame) -> bool:
        probe(truth := bool(test(frame)))
        return truth

    return decide


def short_circuit(node: n.Logical, expression: Compiler) -> Value:
    """An `and` or an `or` whose value matters."""
    leading = [_with_truth(operand, expression) for operand in node.operands[:-1]]
    last, decisive = expression(node.operands[-1]), node.operator == "or"

    def evaluate(frame: Frame) -> Any:
        for operand in leading:
            value, truth = operand(frame)
            if truth is decisive:
                return value
        return last(frame)

    return evaluate


def _either(first: Value, second: Value) -> Value:
    return lambda frame: True if first(frame) else second(frame)


def _both(first: Value, second: Value) -> Value:
    return lambda frame: second(frame) if first(frame) else False


def _with_truth(node: n.Expr, expression: Compiler) -> Callable[[Frame], tuple[Any, bool]]:
    if not isinstance(node, n.Logical):
        plain = expression(node)
        return lambda frame: (value := plain(frame), bool(value))
    operands = [_with_truth(operand, expression) for operand in node.operands]
    decisive = node.operator == "or"

    def evaluate(frame: Frame) -> tuple[Any, bool]:
        for operand in operands:
            value, truth = operand(frame)
            if truth is decisive:
                break
        return value, truth

    return evaluate
