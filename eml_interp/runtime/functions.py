"""The Python functions that a program's `def` makes: each fills a frame, and runs a body on it.

Each has the program's own parameters, so the host binds arguments, and words a wrong call, itself.
The bodies repeat one another because sharing them would cost every call another call.
"""

from __future__ import annotations

from eml_interp.runtime.budgets import overflow
from eml_interp.runtime.cpython314.rules import bind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from eml_interp.runtime.budgets import Depth
    from eml_interp.runtime.frames import Frame, Value

    Function: TypeAlias = Callable[..., Any]


def maker(
    body: Value, name: str, parameters: list[str], depth: Depth
) -> Callable[[Frame], Function]:
    """Return a factory for the function, which takes a frame that lacks only the arguments."""
    if len(parameters) >= len(_BY_COUNT):
        return lambda blank: _with_many(body, blank, depth, name, parameters)
    template = _BY_COUNT[len(parameters)]
    shared = template(body, [], depth).__code__
    code = shared.replace(co_varnames=(*parameters, *shared.co_varnames[len(parameters) :]))

    def make(blank: Frame) -> Function:
        function = template(body, blank, depth)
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


def _with_one(body: Value, blank: Frame, depth: Depth) -> Function:
    def invoke(a: Any) -> Any:
        frame = blank.copy()
        frame[0] = a
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_two(body: Value, blank: Frame, depth: Depth) -> Function:
    def invoke(a: Any, b: Any) -> Any:
        frame = blank.copy()
        frame[0] = a
        frame[1] = b
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_three(body: Value, blank: Frame, depth: Depth) -> Function:
    def invoke(a: Any, b: Any, c: Any) -> Any:
        frame = blank.copy()
        frame[0] = a
        frame[1] = b
        frame[2] = c
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body(frame)
        finally:
            depth.used -= 1

    return invoke


def _with_many(
    body: Value, blank: Frame, depth: Depth, name: str, parameters: list[str]
) -> Function:
    count = len(parameters)
    rest = blank[count:]

    def invoke(*arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) != count:
            arguments = bind(name, parameters, arguments, keywords)
        depth.used = depth.used + 1 if depth.used < depth.limit else overflow()
        try:
            return body([*arguments, *rest])
        finally:
            depth.used -= 1

    return invoke


_BY_COUNT = (_with_none, _with_one, _with_two, _with_three)
