"""What CPython does for a docstring, a set display, a call and a `with`, where it shows."""

from __future__ import annotations

from eml_interp.runtime.cpython314 import HOST_IS_OLDER
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


def docstring(body: n.Block) -> str | None:
    """A leading string, without its common indentation."""
    match body:
        case [n.Evaluate(value=n.Constant(value=str(text))), *_]:
            first, *rest = text.expandtabs().split("\n")
            indents = [len(line) - len(line.lstrip(" ")) for line in rest]
            margin = min((i for i, line in zip(indents, rest, strict=True) if line[i:]), default=0)
            return "\n".join([first.lstrip(" "), *(line[margin:] for line in rest)])
    return None


def set_of(elements: list[Any]) -> set[Any]:
    return set(elements)


def set_builder(display: n.Set) -> Callable[[list[Any]], set[Any]]:
    """A display of 3 to 30 constants is copied from a frozenset, which can change its order."""
    constant = n.Number | n.Constant | n.Negative | n.Tuple | n.Binary | n.Power
    if 3 <= len(display.items) <= 30 and all(
        isinstance(p, constant) for p in n.walk(*display.items)
    ):
        return lambda items: set(frozenset(items))
    return set_of


def bind(
    function: str, parameters: list[str], positional: tuple[Any, ...], named: Mapping[str, Any]
) -> tuple[Any, ...]:
    """The arguments of a call in the order of `parameters`, or Python's error for that call."""
    for name in named:
        if name not in parameters:
            raise TypeError(f"{function}() got an unexpected keyword argument '{name}'")
        if name in parameters[: len(positional)]:
            raise TypeError(f"{function}() got multiple values for argument '{name}'")
    if len(positional) > len(parameters):
        takes = f"{len(parameters)} positional argument{'s' * (len(parameters) != 1)}"
        given = f"{len(positional)} {'was' if len(positional) == 1 else 'were'} given"
        raise TypeError(f"{function}() takes {takes} but {given}")
    remaining = parameters[len(positional) :]
    if missing := [f"'{name}'" for name in remaining if name not in named]:
        *most, last = missing
        names = f"{', '.join(most)}{',' * (len(most) > 1)} and {last}" if most else last
        count = f"{len(missing)} required positional argument{'s' * bool(most)}"
        raise TypeError(f"{function}() missing {count}: {names}")
    return (*positional, *[named[name] for name in remaining])


def context_manager(manager: Any) -> Any:
    kind = type(manager)
    for method in ("__exit__", "__enter__") if HOST_IS_OLDER else ():
        if not hasattr(kind, method):
            from eml_interp.runtime.cpython314.type_names import qualified

            message = (
                f"'{qualified(kind)}' object does not support the context manager protocol "
                f"(missed {method} method)"
            )
            if hasattr(kind, "__aenter__") and hasattr(kind, "__aexit__"):
                message += (
                    " but it supports the asynchronous context manager protocol. "
                    "Did you mean to use 'async with'?"
                )
            raise TypeError(message)
    return manager
