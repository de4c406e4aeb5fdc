"""Built-in functions that behave differently on an older host."""

from __future__ import annotations

import builtins

from eml_interp.runtime.cpython314 import HOST_IS_OLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Replacement:
    """Does the work of `replacement` under the name of the built-in function `original`."""

    def __init__(self, original: Callable[..., Any], replacement: Callable[..., Any]) -> None:
        self._original = original
        self._replacement = replacement

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._replacement(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_original"), name)

    def __repr__(self) -> str:
        return repr(self._original)


class _Compensated:
    """A running total that keeps the rounding error of each addition (Neumaier's method)."""

    def __init__(self, start: float) -> None:
        self._high, self._low = start, 0.0

    def add(self, term: float) -> None:
        high = self._high + term
        if abs(self._high) >= abs(term):
            self._low += (self._high - high) + term
        else:
            self._low += (term - high) + self._high
        self._high = high

    def total(self) -> float:
        return self._high + self._low if 0 < abs(self._low) < float("inf") else self._high


_LEAST, _MOST = -(2**63), 2**63 - 1  # A C long.


def _sum(*arguments: Any, **keywords: Any) -> Any:
    """`sum`, which moves one way through machine integers, floats, complex numbers and the rest."""
    if keywords or len(arguments) not in (1, 2):
        return builtins.sum(*arguments, **keywords)
    if len(arguments) == 1 and _holds_only_integers(arguments[0]):
        return builtins.sum(arguments[0])
    items, total = iter(arguments[0]), builtins.sum((), *arguments[1:])
    if type(total) is int and _LEAST <= total <= _MOST:
        for item in items:
            total = total + item
            if type(item) is not int and type(item) is not bool:
                break
            if not (_LEAST <= item <= _MOST and _LEAST <= total <= _MOST):
                break
    if type(total) is float:
        real = _Compensated(total)
        for item in items:
            if type(item) is not float and not isinstance(item, int):
                total = real.total() + item
                break
            real.add(float(item))
        else:
            return real.total()
    if type(total) is complex:
        real, imaginary = _Compensated(total.real), _Compensated(total.imag)
        for item in items:
            if type(item) is not complex and not isinstance(item, int | float):
                total = complex(real.total(), imaginary.total()) + item
                break
            real.add(float(item.real))
            if type(item) is complex:
                imaginary.add(item.imag)
        else:
            return complex(real.total(), imaginary.total())
    for item in items:
        total = total + item
    return total


def _holds_only_integers(items: Any) -> bool:
    """Return whether all items are integers, for which the host's faster `sum` is right."""
    can_look = type(items) in (list, tuple, set, type({}.values()))
    return type(items) is range or (can_look and {int, bool}.issuperset(map(type, items)))


BUILTINS: dict[str, Any] = {"sum": Replacement(sum, _sum)} if HOST_IS_OLDER else {}
