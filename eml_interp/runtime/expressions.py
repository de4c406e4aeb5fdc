"""Compiling expressions to closures.

`Σ`, `[a:b]` and `<M>` look up `sum`, `range` and `np` by name, as their expansions do, so a program
that rebinds those names means the same here.
"""

from __future__ import annotations

from eml_interp.analysis.ranges import folded_stop
from eml_interp.runtime import branches, calls, displays, logic, operators, variables
from eml_interp.runtime.budgets import overflow
from eml_interp.runtime.cpython314 import rules
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from eml_interp.runtime.branches import Branch
    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Value
    from eml_interp.runtime.probes import Decision

NOT_LITERAL = object()
_TWO_TESTS = [n.Compare, n.Compare]


def expression(node: n.Expr, context: Context) -> Value:
    if (value := literal(node)) is not NOT_LITERAL:
        return lambda frame: value
    context = context.on(node.at.line)
    return context.placed(_compile(node, context), node)


def operand(node: n.Expr, context: Context) -> Operand:
    if type(node) is n.Name:
        variable = context.scope.resolve(node.id)
        if variable.slot in context.scope.layout.surely_bound:
            return None, variable.slot
    elif (value := literal(node)) is not NOT_LITERAL:
        return context.constant(value)
    return expression(node, context), -1


def condition(node: n.Expr, of: Decision, context: Context) -> Value:
    return logic.probed(logic.condition(node, context, expression), context.decision_probe(of))


def branch(test: n.Expr, of: Decision, context: Context) -> Branch:
    """Compile a test into its branch, or into a closure of its own if a probe needs one."""
    if context.run.probes is None and test.at.line == context.line:
        if type(test) is n.Not:
            opposite = branch(test.operand, of, context)
            return lambda yes, no: opposite(no, yes)
        if type(test) is n.Logical and [type(each) for each in test.operands] == _TWO_TESTS:
            return _either(test, of, context)
        if type(test) is n.Compare:
            sides = _operands((test.left, test.right), context)
            reader, slot = sides[0]
            if reader is None and type(test.right) is n.Number and test.operator != "in":
                return branches.on_number(_symbol(test), slot, test.right.value)
            return branches.on_comparison(_symbol(test), *sides)
        if type(test) is n.Name:
            return branches.on_truth(operand(test, context))
    return branches.on_truth((condition(test, of, context), -1))


def _either(test: n.Logical, of: Decision, context: Context) -> Branch:
    """Compile `a or b` as a branch on `a` whose `no` is a branch on `b`, and `and` likewise."""
    first, second = [branch(each, of, context) for each in test.operands]

    def choose(yes: Operand, no: Operand) -> Value:
        inner = context.placed(second(yes, no), test.operands[1]), -1
        return first(yes, inner) if test.operator == "or" else first(inner, no)

    return choose


def iterable(node: n.Expr, context: Context) -> Value:
    """Compile what a loop runs over. CPython orders a set display differently there."""
    if isinstance(node, n.Set):
        items = displays.listed(_operands(node.items, context))
        return lambda frame: rules.set_of(items(frame))
    return expression(node, context)


def literal(node: n.Expr) -> Any:
    """The value of a literal, a small power of one, or a flat tuple of them; or `NOT_LITERAL`."""
    if type(node) in _NEVER_LITERAL:
        return NOT_LITERAL
    match node:
        case n.Number() | n.Constant():
            return node.value
        case n.Negative(operand=n.Number(value=number)):
            return -number
        case n.Power(base=n.Number(value=int(base)), exponent=n.Number(value=int(exponent))):
            return base**exponent if base.bit_length() * exponent <= 128 else NOT_LITERAL
        case n.Tuple(items=items) if not any(isinstance(item, n.Tuple) for item in items):
            values = tuple(map(literal, items))
            return NOT_LITERAL if NOT_LITERAL in values else values
    return NOT_LITERAL


_NEVER_LITERAL = {n.Name, n.Call, n.Attribute, n.Binary, n.Compare, n.Index}


def _operands(nodes: Iterable[n.Expr], context: Context) -> list[Operand]:
    return [operand(node, context) for node in nodes]


def _compile(node: n.Expr, context: Context) -> Value:
    match node:
        case n.Name():
            return variables.load(node.id, context)
        case n.Call():
            return _call(node, context)
        case n.Attribute():
            name = context.scope.mangle(node.name)
            return operators.attribute(operand(node.owner, context), name)
        case n.Binary() | n.Compare():
            return _operator(node, context)
        case n.Index():
            if (key := literal(node.key)) is not NOT_LITERAL:
                return operators.fixed_subscript(operand(node.owner, context), key)
            return operators.subscript(*_operands((node.owner, node.key), context))
        case n.Slice():
            return _slice(node, context)
        case n.Number() | n.Constant():
            raise AssertionError("`expression` takes care of literals")
        case n.Negative():
            value = expression(node.operand, context)
            return lambda frame: -value(frame)
        case n.Power():
            return operators.with_literal("**", operand(node.base, context), node.exponent.value)
        case n.Logical():
            return logic.short_circuit(node, context, expression)
        case n.Not():
            value = expression(node.operand, context)
            return lambda frame: not value(frame)
        case n.Conditional():
            choose = branch(node.test, node, context)
            return choose(*_operands((node.then, node.otherwise), context))
        case n.List():
            return displays.listed(_operands(node.items, context))
        case n.Tuple():
            return displays.tupled(_operands(node.items, context))
        case n.Set():
            items = displays.listed(_operands(node.items, context))
            build = rules.set_builder(node)
            return lambda frame: build(items(frame))
        case n.Dict():
            return displays.keyed(
                [(expression(k, context), expression(v, context)) for k, v in node.entries]
            )
        case n.Range():
            stop = folded_stop(node) or n.Binary(
                node.last.at, node.last, "+", n.Number(node.last.at, 1, "1")
            )
            return calls.of_name("range", _operands((node.first, stop), context), context)
        case n.Sum():
            return _sum(node, context)
        case n.Comprehension():
            return _comprehension(node, context)
        case n.Matrix() | n.Transpose():
            function = "array" if isinstance(node, n.Matrix) else "transpose"
            numpy_function = n.Attribute(node.at, n.Name(node.at, "np", "np"), function)
            return _call(n.Call(node.at, numpy_function, (node.operand,)), context)
        case n.Await():
            from eml_interp.runtime.coroutines import suspend

            value = expression(node.operand, context)
            return lambda frame: suspend(value(frame))


def _call(node: n.Call, context: Context) -> Value:
    callee = node.callee
    # One closure both finds and calls a function, unless a traceback could tell the two apart.
    if callee.at.line == node.at.line:
        if isinstance(callee, n.Name):
            return calls.of_name(callee.id, _operands(node.arguments, context), context)
        if isinstance(callee, n.Attribute):
            owner, *arguments = _operands((callee.owner, *node.arguments), context)
            return calls.of_method(owner, callee.name, arguments, context)
    name = callee.id if isinstance(callee, n.Name) else getattr(callee, "name", "")
    function = operand(callee, context)
    return calls.of_value(function, _operands(node.arguments, context), name, context)


def _symbol(node: n.Binary | n.Compare) -> str:
    return "==" if node.operator == "=" else node.operator


def _operator(node: n.Binary | n.Compare, context: Context) -> Value:
    symbol = _symbol(node)
    if context.run.probes is not None and isinstance(node, n.Compare):
        probe = context.run.probes.comparison(context.module.source.name, node)
        sides = expression(node.left, context), expression(node.right, context)
        return operators.probed(symbol, *sides, probe)
    left, right = operand(node.left, context), literal(node.right)
    if right is not NOT_LITERAL and symbol != "in" and type(right) is not tuple:
        return operators.with_literal(symbol, left, right)
    if type(node.right) is n.Name and node.right.at.line == context.line:
        variable = context.scope.resolve(node.right.id)
        if variables.is_plain(variable, context):
            return operators.with_global(symbol, left, variable.name, context.namespace)
    return operators.binary(symbol, left, operand(node.right, context))


def _slice(node: n.Slice, context: Context) -> Value:
    owner = operand(node.owner, context)
    if NOT_LITERAL not in (fixed := tuple(map(literal, _bounds(node)))):
        return operators.fixed_subscript(owner, slice(*fixed))
    return operators.subscript(owner, slice_key(node, context))


def slice_key(node: n.Slice, context: Context) -> Operand:
    """Compile the bounds of a slice into an operand whose value is a `slice`."""
    (start, i), (stop, j) = _operands(_bounds(node), context)

    def key(frame: Frame) -> slice:
        return slice(
            frame[i] if start is None else start(frame), frame[j] if stop is None else stop(frame)
        )

    return context.placed(key), -1


def _bounds(node: n.Slice) -> tuple[n.Expr, n.Expr]:
    absent = n.Constant(node.at, None)
    return node.start or absent, node.stop or absent


def _counted(value: Value, context: Context) -> Value:
    steps = context.run.steps
    if steps is None:
        return value

    def counted(frame: Frame) -> Any:
        steps.spend()
        return value(frame)

    return counted


def _comprehension(node: n.Comprehension, context: Context) -> Value:
    over = iterable(node.over, context)
    inner = context.within(context.scope.loop(node))
    slot = inner.scope.resolve(node.variable.id).slot
    keep = _counted(condition(node.condition, node, inner), inner) if node.condition else None
    item = expression(node.item, inner) if keep else _counted(expression(node.item, inner), inner)

    def comprehend(frame: Frame) -> list[Any]:
        items = []
        for frame[slot] in over(frame):  # noqa: B020 - only the slot is assigned
            if keep is None or keep(frame):
                items.append(item(frame))
        frame[slot] = None
        return items

    return comprehend


def _sum(node: n.Sum, context: Context) -> Value:
    adder, over = variables.load("sum", context), expression(node.over, context)
    inner = context.within(context.scope.loop(node))
    slot = inner.scope.resolve(node.variable.id).slot
    term = _counted(expression(node.term, inner), inner)
    depth, tracer = context.run.depth, context.run.tracer
    if tracer:
        counter = context.scope.layout.allocate()
        term = _with_counter(term, counter)
    awaits = any(isinstance(part, n.Await) for part in n.walk(node.term))

    def terms(frame: Frame, values: Iterator[Any]) -> Iterator[Any]:
        for frame[slot] in values:
            # The generator's frame.
            depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
            try:
                value = term(frame)
            finally:
                depth.used -= 1
            yield value

    def total(frame: Frame) -> Any:
        add, values = adder(frame), iter(over(frame))
        if awaits:
            raise TypeError("'async_generator' object is not iterable")
        return add(terms(frame, values))

    if tracer is None:
        return total

    def traced_total(frame: Frame) -> Any:
        frame[counter] = 0
        result = total(frame)
        fields = {"iterator": node.variable.written, "count": frame[counter]}
        tracer.emit("eml:sum", **fields, result=tracer.show(result))
        return result

    return traced_total


def _with_counter(value: Value, counter: int) -> Value:
    def count_and_evaluate(frame: Frame) -> Any:
        frame[counter] += 1
        return value(frame)

    return count_and_evaluate
