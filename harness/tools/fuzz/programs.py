"""Strategies for programs, and for their statements and expressions.

Every program is valid, reads nothing, and ends: a loop runs over a few items or counts its own
passes, and a function calls only earlier ones, or itself with a smaller number. A program may well
end in an exception, such as by using a name that a branch did not assign.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from string import Formatter
from typing import NamedTuple, Self, TypeAlias, TypeVar

from hypothesis import strategies as st

from harness.tools.fuzz.forms import BOUNDED, FORMS, LITERALS, SHOWN, Form, Level, portable

_Item = TypeVar("_Item")
_PARAMETERS = ("p", "q")


@dataclass(frozen=True)
class Scope:
    """What may be written at one place in a program."""

    has_matrices: bool
    values: tuple[tuple[str, str], ...] = ()
    """The variables that may be read, each as its kind and its text."""
    calls: tuple[str, ...] = ()
    """The forms that call a function of the program. Each gives an integer."""
    depth: int = 0
    """How many blocks enclose this place."""
    in_loop: bool = False
    in_function: bool = False
    in_try: bool = False
    is_portable: bool = False

    def spelled(self, text: str) -> str:
        return portable(text) if self.is_portable else text

    def with_value(self, kind: str, name: str) -> Self:
        return replace(self, values=tuple(dict.fromkeys((*self.values, (kind, name)))))


class _Code(NamedTuple):
    lines: list[str]
    """Logical lines. A newline inside a string or brackets does not start another."""
    scope: Scope
    """The scope of the statements that follow these lines."""


_Writer: TypeAlias = Callable[[st.DrawFn, Scope], _Code]

_DEEPEST = 3
_NAMES = {
    "int": ["a", "b", "r₁"],
    "str": ["s"],
    "float": ["x"],
    "list": ["xs", "list"],
    "dict": ["d"],
}
_UPDATES = {
    "int": [
        *("@ += {small}", "@ -= {small}", "@ *= {small}", "@ %= {divisor}"),
        *("@^+1 + {small:product}", "@^-{small}", "@^*{small}", "@^%{divisor}", "@⁺¹⁰"),
    ],
    "float": ["@ /= {divisor}", "@^/{divisor}", "@ += {float}"],
    "str": ["@ += {str:postfix}[:2]", '@^+"!"'],
    "list": ["@.append({small})", "{small} => @[0]", "@[-1] += {small}", "@^+[{small}, {small}]"],
    "dict": ["{small} => @[{str:postfix}[:1]]", '@["a"] *= {small}'],
}
# What follows `^+` starts with one of these, since `^+(` would be a call.
_EMPTY_VALUES = {"int": "0", "str": '""'}
_EXCEPTIONS = ("Exception", "ZeroDivisionError", "ValueError", "LookupError", "TypeError")
_DECORATORS = ((), ("@cold",), ("@hot",), ("@unknown(1, key=2)",), ("@hot", "@cold"))


@st.composite
def programs(draw: st.DrawFn, *, has_matrices: bool, is_portable: bool = False) -> str:
    lines = _statements(draw, Scope(has_matrices, is_portable=is_portable), most=10).lines
    return "".join(f"{line}\n" for line in lines)


def _one_of(draw: st.DrawFn, items: Sequence[_Item]) -> _Item:
    return items[_pick(draw, len(items))]


def _statements(draw: st.DrawFn, scope: Scope, most: int) -> _Code:
    lines, scope = draw(_statement(scope, 0))
    for _ in range(most - 1):
        more, scope = draw(_statement(scope, most))
        if not more:
            break
        lines += more
    return _Code(lines, scope)


@st.composite
def _statement(draw: st.DrawFn, scope: Scope, odds: int) -> _Code:
    """Draw a statement or, one time in `odds`, no lines, which ends the block."""
    if odds and _pick(draw, odds) == 0:
        return _Code([], scope)
    writers: list[_Writer] = [_output, _output, _output, _assignment, _assignment, _update, _other]
    if scope.depth < _DEEPEST:
        writers += [_if, _for, _while, _try]
    if scope.depth < 2 and not scope.in_loop:
        writers += [_function, _function]
    if scope.depth == 0:
        writers += [_class, _coroutine]
    return _one_of(draw, writers)(draw, scope)


def _block(draw: st.DrawFn, heading: str, scope: Scope, *, most: int = 3) -> _Code:
    lines, after = _statements(draw, replace(scope, depth=scope.depth + 1), most)
    return _Code([heading, *_indented(lines)], after)


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _line(draw: st.DrawFn, texts: Sequence[str], scope: Scope) -> _Code:
    return _Code([filled(draw, _one_of(draw, texts), scope)], scope)


def _output(draw: st.DrawFn, scope: Scope) -> _Code:
    return _line(draw, ["{int}^0", "{int}^0", "{any}^0", "{any}⁰", "{any}^0({str})"], scope)


def _assignment(draw: st.DrawFn, scope: Scope) -> _Code:
    kind = _one_of(draw, ["int", *_NAMES])
    name = _one_of(draw, _NAMES[kind])
    texts = [f"{BOUNDED[kind]} => {name}", f"{BOUNDED[kind]} ⇒ {name}"]
    if kind in _EMPTY_VALUES:
        texts.append(f"{name}^+{_EMPTY_VALUES[kind]} + {BOUNDED[kind]}")
    return _Code(_line(draw, texts, scope).lines, scope.with_value(kind, name))


def _update(draw: st.DrawFn, scope: Scope) -> _Code:
    own = [(kind, name) for kind, name in scope.values if name in _NAMES[kind]]
    if not own:
        return _assignment(draw, scope)
    kind, name = _one_of(draw, own)
    return _line(draw, [text.replace("@", name) for text in _UPDATES[kind]], scope)


def _other(draw: st.DrawFn, scope: Scope) -> _Code:
    if _pick(draw, 6) == 5:
        return _Code(["import math"], _with_call(scope, "math.gcd({int}, {int})"))
    texts = ["pass", "{any}  # evaluated, and dropped"]
    if scope.in_loop:
        texts += ["break", "continue"] * 2
    if scope.in_function:
        texts += ["return {int:product} % 97", "return"]
    if scope.in_try:
        texts += ["{risky}^0", "raise ValueError({str})", "raise KeyError", "raise"]
    if scope.has_matrices:
        texts.append("{matrix}^0")
    return _line(draw, texts, scope)


def _if(draw: st.DrawFn, scope: Scope) -> _Code:
    lines, first = _block(draw, filled(draw, "if {bool}:", scope), scope)
    for _ in range(_pick(draw, 3)):
        lines += _block(draw, filled(draw, "elif {any}:", scope), scope).lines
    if _pick(draw, 2):
        lines += _block(draw, "else:", scope).lines
    return _Code(lines, replace(scope, values=first.values) if _pick(draw, 8) == 7 else scope)


def _in_loop(scope: Scope) -> Scope:
    """Return a loop's scope. In a function it has no calls, which would multiply the work."""
    return replace(scope, in_loop=True, calls=() if scope.in_function else scope.calls)


def _for(draw: st.DrawFn, scope: Scope) -> _Code:
    heading = filled(
        draw, _one_of(draw, ["for k in {range}:", "for k ∈ {list:postfix}[:3]:"]), scope
    )
    return _Code(_block(draw, heading, _in_loop(scope).with_value("int", "k")).lines, scope)


def _while(draw: st.DrawFn, scope: Scope) -> _Code:
    counter = f"n{scope.depth}"
    test = _one_of(draw, [f"{counter} < 3", f"{counter} < 3 and {{any:not}}"])
    heading = filled(draw, f"while {test}:", scope)
    heading, *body = _block(draw, heading, _in_loop(scope).with_value("int", counter)).lines
    return _Code([f"0 => {counter}", heading, f"    {counter}^+1", *body], scope)


def _try(draw: st.DrawFn, scope: Scope) -> _Code:
    inside = replace(scope, in_try=True)
    lines = _block(draw, "try:", inside).lines
    if _pick(draw, 2):
        lines += _indented(_line(draw, ["{risky}^0", "raise ValueError({str})"], scope).lines)
    handlers = _pick(draw, 3)
    for _ in range(handlers):
        kind = _one_of(draw, _EXCEPTIONS)
        if _pick(draw, 2):
            # Only its type is shown: Python's versions word their messages differently.
            lines += [f"except {kind} as error:", "    type(error).__name__^0"]
        else:
            lines += _block(draw, f"except {kind}:", inside, most=2).lines
    endings = [["except:"], ["except:", "finally:"], ["finally:"], *[[]] * handlers]
    for heading in _one_of(draw, endings):
        lines += _block(draw, heading, scope, most=2).lines
    return _Code(lines, scope)


def _with_call(scope: Scope, call: str) -> Scope:
    return replace(scope, calls=(*scope.calls, call))


def _body(draw: st.DrawFn, heading: str, scope: Scope, *values: str) -> list[str]:
    """Draw a function's heading and body. The body may read `values` and outer variables."""
    outer = tuple(each for each in scope.values if each[1] not in _NAMES[each[0]] or _pick(draw, 2))
    own = tuple(("int", value) for value in values)
    inside = replace(scope, values=outer + own, in_function=True, in_loop=False, in_try=False)
    lines, after = _block(draw, heading, replace(inside, calls=scope.calls[-2:]))
    return [*lines, filled(draw, "    return {int:product} % 97", after)]


def _function(draw: st.DrawFn, scope: Scope) -> _Code:
    name = f"f{scope.depth}_{len(scope.calls)}"
    lines = list(_one_of(draw, _DECORATORS))
    if _pick(draw, 4) == 3:
        step = filled(draw, "{int:product} % 97", replace(scope, calls=()).with_value("int", "p"))
        lines += [f"def {name}(p):", f"    return p < 1 ? 0 : {name}(p - 1) + {step}"]
        call = f"{name}({{small}})"
    else:
        parameters = _PARAMETERS[: _pick(draw, 3)]
        lines += _body(draw, f"def {name}({', '.join(parameters)}):", scope, *parameters)
        call = f"{name}({', '.join(['{int:product} % 7'] * len(parameters))})"
    return _Code([*lines, filled(draw, f"{call}^0", scope, 1)], _with_call(scope, call))


def _class(draw: st.DrawFn, scope: Scope) -> _Code:
    name, member = f"C{len(scope.calls)}", replace(scope, depth=1)
    thing = name.lower()
    body = [
        filled(draw, _one_of(draw, ["{small} => size", "size^+2"]), scope),
        *("def __init__(self, p):", "    p => self.value"),
        *_one_of(draw, _DECORATORS),
        *_body(draw, "def method(self, p):", member, "p", "self.value", "self.size"),
    ]
    use = [filled(draw, f"{name}({{small}}) => {thing}", scope)]
    after = _with_call(scope.with_value("int", f"{thing}.value"), f"{thing}.method({{small}})")
    use += _line(draw, [f"{thing}.method({{small}})^0", f"{thing}.value += {{small}}"], after).lines
    if _pick(draw, 2):
        body += ["def __enter__(self):", '    "enter"^0', "    return self.value"]
        body += ["def __exit__(self, kind, error, trace):", "    (kind and kind.__name__)^0"]
        body.append(f"    return {_one_of(draw, ['True', 'False'])}")
        inside = replace(after, in_try=True)
        if _pick(draw, 2):
            use += _block(draw, f"with {thing} as w:", inside.with_value("int", "w")).lines
        else:
            use += _block(draw, f"with {thing}:", inside).lines
    return _Code([f"class {name}:", *_indented(body), *use], after)


def _coroutine(draw: st.DrawFn, scope: Scope) -> _Code:
    lines = _body(draw, "async def inner(p):", scope, "p")
    result = filled(draw, "    return await inner({small}) * {int:signed}", scope)
    if _pick(draw, 2):
        lines += ["async def outer():", result, "import asyncio", "asyncio.run(outer())^0"]
    else:
        lines += ['@temporal_loop(max_wait=0, timeout_action="return")', "async def outer():"]
        lines += [filled(draw, "    await temporal_wait({bool})", scope), result]
        lines.append("run_temporal(outer)^0")
    return _Code(lines, scope)


def _pick(draw: st.DrawFn, count: int) -> int:
    return draw(st.integers(0, count - 1))


def filled(draw: st.DrawFn, text: str, scope: Scope, depth: int = _DEEPEST) -> str:
    """Return `text` with a generated expression in each hole."""
    parts = []
    for literal, kind, level, _ in Formatter().parse(scope.spelled(text)):
        parts.append(literal)
        if kind:
            form = draw(_expression(kind, scope, depth))
            is_loose = level and form.level < Level[level.upper()]
            parts.append(f"({form.text})" if is_loose else form.text)
    return "".join(parts)


@st.composite
def _expression(draw: st.DrawFn, kind: str, scope: Scope, depth: int) -> Form:
    if kind == "item":
        kind, scope = "int", _in_comprehension(scope).with_value("int", "i")
    if kind == "any" and (choice := _pick(draw, len(SHOWN) + 2)) < len(SHOWN):
        kind = SHOWN[choice]

    if kind in LITERALS and (depth <= 0 or _pick(draw, 3 + depth) < 2):
        names = [name for each, name in scope.values if each == kind]
        leaves = names if names and _pick(draw, 2) else LITERALS[kind]
        text = scope.spelled(_one_of(draw, leaves))
        return Form(Level.SIGNED if text.startswith("-") else Level.POSTFIX, text)

    if kind == "int" and scope.calls and _pick(draw, 4) == 3:
        form = Form(Level.POSTFIX, _one_of(draw, scope.calls))
    else:
        form = _one_of(draw, FORMS[kind])
    return Form(form.level, filled(draw, form.text, scope, depth - 1))


def _in_comprehension(scope: Scope) -> Scope:
    """Return the scope of a comprehension, which before 3.12 may read no local but a parameter.

    There a comprehension is a function of its own, so an unbound local raises `NameError` and not
    `UnboundLocalError`.
    """
    if sys.version_info >= (3, 12) or not scope.in_function:
        return scope
    parameters = tuple(each for each in scope.values if each[1] in _PARAMETERS)
    return replace(scope, values=parameters, calls=())
