"""Everything in which an older host would show: the interpreter gives CPython 3.14's results.

`scripts/compare_hosts.py` finds such differences by running the real CPythons side by side;
`docs/hosts.md` lists those that remain.

An error's message is restated in place, so that its type, identity and traceback stay. Where the
new wording names an operand, the closure that has the operand asks for it; all other wordings are
brought up to date by `restate`, just before the program gets to see the error.
"""

from __future__ import annotations

import builtins
import functools
import math
import operator
import sys
from collections import OrderedDict
from collections.abc import Iterator
from itertools import chain
from types import BuiltinFunctionType, MethodDescriptorType

from eml_interp.runtime.frames import is_at_raise
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

_HOST_IS_OLDER = sys.version_info < (3, 14)


# Built-in functions


class StandIn:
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
        return self._high + self._low if self._low and math.isfinite(self._low) else self._high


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
    """Then every host agrees, and its own `sum` is many times faster."""
    can_look = type(items) in (list, tuple, set, type({}.values()))
    return type(items) is range or (can_look and {int, bool}.issuperset(map(type, items)))


BUILTINS: dict[str, Any] = {"sum": StandIn(sum, _sum)} if _HOST_IS_OLDER else {}


def _shallow_cache(function: Callable[..., Any]) -> Any:
    """`functools.cache` without the C code, through which early 3.12 recurses only 500 deep."""
    results: dict[Any, Any] = {}
    counts = {"hits": 0, "misses": 0}

    @functools.wraps(function)
    def cached(*arguments: Any) -> Any:
        is_own_key = len(arguments) == 1 and type(arguments[0]) in (int, str)
        key = arguments[0] if is_own_key else arguments
        if key in results:
            counts["hits"] += 1
            return results[key]
        counts["misses"] += 1
        result = results[key] = function(*arguments)
        return result

    def cache_info() -> Any:
        return functools._CacheInfo(**counts, maxsize=None, currsize=len(results))

    def cache_clear() -> None:
        results.clear()
        counts.update(hits=0, misses=0)

    vars(cached).update(cache_info=cache_info, cache_clear=cache_clear)
    return cached


cache: Callable[[Callable[..., Any]], Any] = (
    _shallow_cache if (3, 12) <= sys.version_info < (3, 12, 3) else functools.cache
)


# What CPython's compiler does


def docstring(body: n.Block) -> str | None:
    """A leading string, without its common indentation."""
    match body:
        case [n.Evaluate(value=n.Constant(value=str(text))), *_]:
            first, *rest = text.expandtabs().split("\n")
            indents = [len(line) - len(line.lstrip(" ")) for line in rest]
            margin = min((i for i, line in zip(indents, rest, strict=True) if line[i:]), default=0)
            return "\n".join([first.lstrip(" "), *(line[margin:] for line in rest)])
    return None


def set_of(items: list[Any]) -> set[Any]:
    try:
        return set(items)
    except TypeError as error:
        restate_call(error, set, (items,))
        raise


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
    for method in ("__exit__", "__enter__") if _HOST_IS_OLDER else ():
        if not hasattr(kind, method):
            message = (
                f"'{_qualified(kind)}' object does not support the context manager protocol "
                f"(missed {method} method)"
            )
            if hasattr(kind, "__aenter__") and hasattr(kind, "__aexit__"):
                message += (
                    " but it supports the asynchronous context manager protocol. "
                    "Did you mean to use 'async with'?"
                )
            raise TypeError(message)
    return manager


# Messages that need no operand

_SEARCHES = "count|endswith|r?find|r?index|startswith"
_WORDINGS: dict[type[BaseException], dict[str, str]] = {
    ZeroDivisionError: {
        r"(float|complex|integer) (floor )?(division|modulo|divmod).*": "division by zero",
        r"0\.0 cannot be raised to a negative power": "zero to a negative power",
        r"0\.0 (to a negative or complex power)": r"zero \1",
    },
    ValueError: {
        r"(min|max)\(\) arg is an empty sequence": r"\1() iterable argument is empty",
        r"-?\d+ is not in range": "range.index(x): x not in range",
    },
    TypeError: {
        r"object (.+) can't be used in 'await' expression": r"'\1' object can't be awaited",
        r"(argument of type '.+' is not) iterable": r"\1 a container or iterable",
        r"cannot convert dictionary update sequence element .*": "object is not iterable",
        r"iter\(object, sentinel\): object (must be callable)": r"iter(v, w): v \1",
        r"(str\(\) argument '\w+' must be str, not None)": r"\1Type",
        r"complex\(\) first (argument must .* not) '(.+)'": r"complex() \1 \2",
        # Wrong numbers of arguments
        rf"({_SEARCHES}|int|str)\(\) takes (at \w+ \d arguments?) \((\d+) given\)": (
            r"\1 expected \2, got \3"
        ),
        r"replace expected at least 2 arguments, got (\d)": (
            r"replace() takes at least 2 positional arguments (\1 given)"
        ),
        r"replace expected at most 3 arguments, got (\d+)": (
            r"replace() takes at most 3 arguments (\1 given)"
        ),
        r"(expected at most 1 argument)s(, got \d+)": r"\1\2",
    },
    RecursionError: {r"(maximum recursion depth exceeded) while calling a Python object": r"\1"},
}


def restate(error: BaseException) -> None:
    if _HOST_IS_OLDER and type(error) in _WORDINGS and (message := _message(error)):
        import re

        for old, new in _WORDINGS[type(error)].items():
            if (match := re.fullmatch(old, message)) and _comes_from_the_host(error):
                error.args = (match.expand(new),)


def _message(error: BaseException) -> str:
    return error.args[0] if len(error.args) == 1 and type(error.args[0]) is str else ""


def _comes_from_the_host(error: BaseException) -> bool:
    """Rather than from a `raise`: what a program says in the old words, it gets back in them."""
    link = error.__traceback__
    while link and link.tb_next:
        link = link.tb_next
    return link is not None and not is_at_raise(link)


def _is_from_this_operation(error: BaseException) -> bool:
    """Rather than from a function that the operation called."""
    return _HOST_IS_OLDER and error.__traceback__ is not None and not error.__traceback__.tb_next


def _qualified(kind: type) -> str:
    is_bare = kind.__module__ in ("builtins", "__main__")
    return kind.__qualname__ if is_bare else f"{kind.__module__}.{kind.__qualname__}"


# Unhashable keys

_KEYS: type[Any] = type({}.keys())
_ITEMS: type[Any] = type({}.items())
_VIEWS = (_KEYS, _ITEMS)
_KEY, _ELEMENT = "dict key", "set element"
_SUBTRACTIONS = (operator.sub, operator.isub)

HASHING_CALLS = frozenset(
    {"set", "frozenset", "dict", "fromkeys", "update", "union", "isdisjoint"}
    | {"difference", "symmetric_difference", "issuperset"}
    | {"difference_update", "symmetric_difference_update"}
    if _HOST_IS_OLDER
    else ()
)
"""Calls that hash what they iterate over."""


class _Watched:
    """An iterator that remembers its last item, which is gone by the time hashing it has failed."""

    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items
        self.last: list[Any] = []

    def __iter__(self) -> _Watched:
        return self

    def __next__(self) -> Any:
        self.last = [next(self._items)]
        return self.last[0]


def watched(function: Any, arguments: list[Any]) -> list[Any]:
    """The arguments for one of the `HASHING_CALLS`."""
    owner, name, _ = _method(function, ())
    if not (isinstance(owner, type) and issubclass(owner, set | frozenset | dict | _KEYS | _ITEMS)):
        return arguments
    iterated = 1 if name == "fromkeys" else len(arguments)
    return [
        _Watched(value) if index < iterated and isinstance(value, Iterator) else value
        for index, value in enumerate(arguments)
    ]


def restate_lookup(error: TypeError, owner: Any, key: Any) -> None:
    if not _is_from_this_operation(error):
        return
    if isinstance(owner, set | frozenset):
        _blame(error, _ELEMENT, [key])
    elif isinstance(owner, _ITEMS) and isinstance(key, tuple):
        _blame(error, _KEY, key[:1])
    elif isinstance(owner, dict | _KEYS | type(type.__dict__)):
        _blame(error, _KEY, [key])


def restate_store(error: Exception, owner: Any, key: Any) -> None:
    if isinstance(error, TypeError) and not isinstance(owner, OrderedDict):
        restate_lookup(error, owner, key)
    elif isinstance(error, AttributeError) and _is_from_this_operation(error):
        message = _message(error)
        if message.endswith(f"object has no attribute '{key}'") and not hasattr(owner, "__dict__"):
            error.args = (f"{message} and no __dict__ for setting new attributes",)


def restate_set_operation(error: TypeError, left: Any, operation: object, right: Any) -> None:
    """A dictionary's view takes part in `-` and comparisons as a set, whatever it holds."""
    if _is_from_this_operation(error) and (isinstance(left, _VIEWS) or isinstance(right, _VIEWS)):
        is_lookup = (
            operation not in _SUBTRACTIONS
            and isinstance(left, _VIEWS)
            and isinstance(right, _VIEWS)
        )
        _blame(error, _KEY if is_lookup else _ELEMENT, chain(_seen(left), _seen(right)))


def _blame(error: Exception, role: str, candidates: Iterable[Any]) -> None:
    message = _message(error)
    if type(error) is TypeError and message.startswith("unhashable type: "):
        for key in candidates:
            if _is_unhashable(key):
                error.args = (f"cannot use '{_qualified(type(key))}' as a {role} ({message})",)
                return


def _is_unhashable(value: Any) -> bool:
    """Found by looking, since hashing again could run the program's own `__hash__`."""
    if isinstance(value, tuple):
        return any(map(_is_unhashable, value))
    if isinstance(value, slice):
        return type(value).__hash__ is None or _is_unhashable((value.start, value.stop))
    return type(value).__hash__ is None


def _seen(iterable: Any) -> Iterable[Any]:
    """What a call saw of an argument, as far as that can be had without side effects."""
    if isinstance(iterable, _Watched):
        return iterable.last
    is_container = type(iterable).__module__ in ("builtins", "collections")
    return iterable if is_container and hasattr(iterable, "__len__") else ()


# Messages of calls


def restate_call(error: Exception, function: Any, arguments: Sequence[Any]) -> None:
    if not _is_from_this_operation(error):
        return
    owner, name, arguments = _method(function, arguments)
    if owner is math:
        _restate_math(error, name, arguments)
    elif owner is list and name == "index" and _message(error).endswith(" is not in list"):
        error.args = ("list.index(x): x not in list",)
    elif owner is str and name in ("count", "find", "rfind", "index", "rindex"):
        if _message(error).startswith("must be str"):
            error.args = (f"{name}() argument 1 {_message(error).replace('NoneType', 'None')}",)
    elif isinstance(owner, type) and not _hashes_for_itself(owner, name):
        everything = chain.from_iterable(map(_seen, arguments))
        if issubclass(owner, set | frozenset):
            is_single = name in ("add", "remove", "discard", "__contains__")
            _blame(error, _ELEMENT, arguments if is_single else everything)
        elif issubclass(owner, _KEYS) or (issubclass(owner, dict) and name == "fromkeys"):
            _blame(error, _KEY, everything)
        elif issubclass(owner, dict) and name in ("__init__", "update"):
            _blame(error, _KEY, (key for pair in everything for key in list(_seen(pair))[:1]))
        elif issubclass(owner, dict):
            _blame(error, _KEY, arguments[:1])


def _hashes_for_itself(owner: type, name: str) -> bool:
    """These still give the short message."""
    if issubclass(owner, OrderedDict):
        return name != "get"
    return name in ("intersection", "intersection_update", "issubset")


def _method(function: Any, arguments: Sequence[Any]) -> tuple[Any, str, Sequence[Any]]:
    """The type or module that a built-in callable belongs to, its name, and its own arguments."""
    if isinstance(function, MethodDescriptorType):
        return function.__objclass__, function.__name__, arguments[1:]
    if isinstance(function, BuiltinFunctionType):
        owner = function.__self__
        is_static = isinstance(owner, type | type(math))
        return owner if is_static else type(owner), function.__name__, arguments
    if isinstance(function, type) and function.__module__ in ("builtins", "collections"):
        return function, "__init__", arguments
    return None, "", arguments


_DOMAINS = {
    "sqrt": "a nonnegative input",
    "log1p": "argument value > -1",
    "acosh": "argument value not less than 1",
    "atanh": "a number between -1 and 1",
    "gamma": "a noninteger or positive integer",
    "lgamma": "a noninteger or positive integer",
    **dict.fromkeys(("log", "log2", "log10"), "a positive input"),
    **dict.fromkeys(("asin", "acos"), "a number in range from -1 up to 1"),
    **dict.fromkeys(("sin", "cos", "tan"), "a finite input"),
}


def _restate_math(error: Exception, name: str, arguments: Sequence[Any]) -> None:
    if _message(error) == "math.log requires 1 to 2 arguments":
        limit = "at most 2 arguments" if arguments else "at least 1 argument"
        error.args = (f"log expected {limit}, got {len(arguments)}",)
    elif _message(error) == "math domain error" and name in _DOMAINS:
        is_logarithm = name in ("log", "log2", "log10")
        culprit = arguments[-1] if is_logarithm and not arguments[0] <= 0 else arguments[0]
        got = "" if is_logarithm and isinstance(culprit, int) else f", got {float(culprit)!r}"
        error.args = (f"expected {_DOMAINS[name]}{got}",)
