"""The message for an unhashable key, which in 3.14 names the key's type and its role."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import BuiltinFunctionType, MethodDescriptorType, ModuleType

from eml_interp.runtime.cpython314.type_names import qualified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEYS: type[Any] = type({}.keys())
_ITEMS: type[Any] = type({}.items())
_VIEWS = (_KEYS, _ITEMS)
_KEY, _ELEMENT = "dict key", "set element"


class _Remembering:
    """An iterator that remembers its last item, which is gone by the time hashing it has failed."""

    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items
        self.last: list[Any] = []

    def __iter__(self) -> _Remembering:
        return self

    def __next__(self) -> Any:
        self.last = [next(self._items)]
        return self.last[0]


def with_last_items(function: Any, arguments: list[Any]) -> list[Any]:
    """Return the arguments of one of the `HASHING_CALLS`, with iterators that remember an item."""
    owner, name, _ = method_of(function, ())
    if not (isinstance(owner, type) and issubclass(owner, set | frozenset | dict | _KEYS | _ITEMS)):
        return arguments
    iterated = 1 if name == "fromkeys" else len(arguments)
    return [
        _Remembering(value) if index < iterated and isinstance(value, Iterator) else value
        for index, value in enumerate(arguments)
    ]


def blame_key(error: BaseException, owner: Any, key: Any) -> None:
    if isinstance(owner, set | frozenset):
        _blame(error, _ELEMENT, [key])
    elif isinstance(owner, _ITEMS) and isinstance(key, tuple):
        _blame(error, _KEY, key[:1])
    elif isinstance(owner, dict | _KEYS | type(type.__dict__)):
        _blame(error, _KEY, [key])


def blame_operand(error: BaseException, left: Any, right: Any, *, is_comparison: bool) -> None:
    """A dictionary's view takes part in `-` and comparisons as a set, whatever it holds."""
    are_views = [isinstance(each, _VIEWS) for each in (left, right)]
    if any(are_views):
        role = _KEY if is_comparison and all(are_views) else _ELEMENT
        _blame(error, role, chain(_seen(left), _seen(right)))


def blame_argument(error: BaseException, owner: type, name: str, arguments: Sequence[Any]) -> None:
    if _hashes_for_itself(owner, name):
        return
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


def method_of(function: Any, arguments: Sequence[Any]) -> tuple[Any, str, Sequence[Any]]:
    """The type or module that a built-in callable belongs to, its name, and its own arguments."""
    if isinstance(function, MethodDescriptorType):
        return function.__objclass__, function.__name__, arguments[1:]
    if isinstance(function, BuiltinFunctionType):
        owner = function.__self__
        is_static = isinstance(owner, type | ModuleType)
        return owner if is_static else type(owner), function.__name__, arguments
    if isinstance(function, type) and function.__module__ in ("builtins", "collections"):
        return function, "__init__", arguments
    return None, "", arguments


def _hashes_for_itself(owner: type, name: str) -> bool:
    """Return whether CPython 3.14 still gives the short message for this call."""
    if issubclass(owner, OrderedDict):
        return name != "get"
    return name in ("intersection", "intersection_update", "issubset")


def _blame(error: BaseException, role: str, candidates: Iterable[Any]) -> None:
    [message] = error.args
    if type(error) is TypeError and message.startswith("unhashable type: "):
        for key in candidates:
            if _is_unhashable(key):
                error.args = (f"cannot use '{qualified(type(key))}' as a {role} ({message})",)
                return


def _is_unhashable(value: Any) -> bool:
    """Find the unhashable part by inspection, as hashing could run the program's `__hash__`."""
    if isinstance(value, tuple):
        return any(map(_is_unhashable, value))
    if isinstance(value, slice):
        return type(value).__hash__ is None or _is_unhashable((value.start, value.stop))
    return type(value).__hash__ is None


def _seen(iterable: Any) -> Iterable[Any]:
    """Return the items that a call read from an argument, if that has no side effects."""
    if isinstance(iterable, _Remembering):
        return iterable.last
    is_container = type(iterable).__module__ in ("builtins", "collections")
    return iterable if is_container and hasattr(iterable, "__len__") else ()
