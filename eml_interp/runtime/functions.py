"""The Python functions that a program's `def` makes: each fills a frame, and runs a body on it.

Each has the program's own parameters, so the host binds arguments, and words a wrong call, itself.
The bodies repeat one another because sharing them would cost every call another call.
Each lets go of its arguments once they are in the frame, which then decides their release.
"""

from __future__ import annotations

from types import MethodType

from eml_interp.runtime.budgets import Depth, overflow
from eml_interp.runtime.cpython314.rules import bind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    from eml_interp.runtime.frames import Frame, Value

    Function: TypeAlias = Callable[..., Any]

_TAKE_LIST = object()
"""As the first argument, it says that the second is a list of the real ones, to be emptied."""


def maker(
    body: Value, name: str, parameters: Mapping[str, int], depth: Depth
) -> Callable[[Frame], Function]:
    """Return a factory for the function, which takes a frame that lacks only the arguments.

    `parameters` gives the slot of each, in order.
    """
    if len(parameters) >= len(_BY_COUNT):
        return lambda blank: _with_many(body, blank, depth, name, parameters)
    template = _BY_COUNT[len(parameters)]
    shared = template(body, [], depth, *parameters.values()).__code__
    code = shared.replace(co_varnames=(*parameters, *shared.co_varnames[len(parameters) :]))

    def make(blank: Frame) -> Function:
        function = template(body, blank, depth, *parameters.values())
        function.__code__ = code
        return function

    return make


def _with_none(body: Value, blank: Frame, depth: Depth) -> Function:
    def invoke() -> Any:
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(blank.copy())
        finally:
            depth.used -= 1

    return invoke


def _with_one(body: Value, blank: Frame, depth: Depth, i: int) -> Function:
    def invoke(a: Any) -> Any:
        frame = blank.copy()
        frame[i] = a
        del a
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_two(body: Value, blank: Frame, depth: Depth, i: int, j: int) -> Function:
    def invoke(a: Any, b: Any) -> Any:
        frame = blank.copy()
        frame[i] = a
        frame[j] = b
        del a, b
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_three(body: Value, blank: Frame, depth: Depth, i: int, j: int, k: int) -> Function:
    def invoke(a: Any, b: Any, c: Any) -> Any:
        frame = blank.copy()
        frame[i] = a
        frame[j] = b
        frame[k] = c
        del a, b, c
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_four(body: Value, blank: Frame, depth: Depth, i: int, j: int, k: int, m: int) -> Function:
    def invoke(a: Any, b: Any, c: Any, d: Any) -> Any:
        frame = blank.copy()
        frame[i] = a
        frame[j] = b
        frame[k] = c
        frame[m] = d
        del a, b, c, d
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_many(
    body: Value, blank: Frame, depth: Depth, name: str, parameters: Mapping[str, int]
) -> Function:
    names, slots = list(parameters), list(parameters.values())

    def invoke(*arguments: Any, **keywords: Any) -> Any:
        if arguments and arguments[0] is _TAKE_LIST:
            values = arguments[1]
            arguments, values[:] = tuple(values), ()
        if keywords or len(arguments) != len(names):
            arguments = bind(name, names, arguments, keywords)
        frame = blank.copy()
        for index, slot in enumerate(slots):
            frame[slot] = arguments[index]
        del arguments, keywords
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def call_releasing(function: Function, values: list[Any]) -> Any:
    """Call a Python function or method and empty `values`, so that the callee alone holds them.

    `function(*values)` would keep every argument alive until the call has returned.
    """
    if type(function) is MethodType:
        values.insert(0, function.__self__)
        function = function.__func__
    if getattr(function, "__code__", None) is _WITH_MANY:
        return function(_TAKE_LIST, values)
    if len(values) == 4:
        return function(values.pop(0), values.pop(0), values.pop(0), values.pop(0))
    return function(*values)


_BY_COUNT: tuple[Callable[..., Function], ...] = (
    _with_none,
    _with_one,
    _with_two,
    _with_three,
    _with_four,
)
_WITH_MANY = _with_many(len, [], Depth(), "", {}).__code__
