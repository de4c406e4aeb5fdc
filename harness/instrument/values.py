"""Values as short text, made without running any of the program's code.

`repr` will not do: a `__repr__` can print, read input, change the program's state or never return.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from harness.instrument.hooks import Hook


class _Extent(NamedTuple):
    """How much of a value is described."""

    width: int
    items: int
    depth: int
    bits: int


_SHORT = _Extent(width=140, items=12, depth=3, bits=1000)
_FULL = _Extent(width=10**6, items=10**5, depth=8, bits=14_000)
_BRACKETS = {list: "[%s]", tuple: "(%s)", set: "{%s}", frozenset: "{%s}", deque: "[%s]"}
# Their own text is harmless, and says more than their attributes do.
_TRUSTED = {
    "builtins": {"NoneType", "bool", "float", "complex", "range", "ellipsis"},
    "datetime": {"date", "timedelta"},
    "decimal": {"Decimal"},
    "fractions": {"Fraction"},
    "pathlib": {"PosixPath", "PurePosixPath"},
    "re": {"Pattern", "Match"},
}


def variables(bound: Mapping[str, Any], is_full: bool) -> list[tuple[str, str]]:
    """Describe the variables that hold data, and not a module, a function or a class."""
    return [
        (name, describe(value, is_full))
        for name, value in list(bound.items())
        if type(name) is str
        and name.isidentifier()
        and not name.startswith("__")
        and _is_data(value)
    ]


def describe(value: Any, is_full: bool = False) -> str:
    extent = _FULL if is_full else _SHORT
    try:
        text = _text(value, extent, ())
    except Exception:  # Such as a container that another thread is changing.
        text = f"<{_about(type(value), '__name__')}>"
    return text if len(text) <= extent.width else f"{text[: extent.width - 3]}..."


def _is_data(value: Any) -> bool:
    kind = type(value)
    is_annotation = _about(kind, "__module__") in ("typing", "__future__")
    return not (callable(value) or issubclass(kind, ModuleType) or is_annotation)


def _about(kind: type, attribute: str) -> Any:
    """Read an attribute of a class without running the code of any metaclass."""
    return vars(type)[attribute].__get__(kind)


def _text(value: Any, extent: _Extent, outer: tuple[int, ...]) -> str:
    """Describe a value. `outer` has the ids of those that it is inside, which ends a cycle."""
    kind = type(value)
    most = extent.items if len(outer) < extent.depth and id(value) not in outer else 0

    def inner(each: Any) -> str:
        return _text(each, extent, (*outer, id(value)))

    name: str = _about(kind, "__name__")
    if name in _TRUSTED.get(_about(kind, "__module__").partition(".")[0], ()):
        return repr(value)
    attributes = dict(_attributes(value)) if _is_data(value) else {}
    if type(member := attributes.get("_name_")) is str:
        return f"{name}.{member}"
    base: Any
    for base in (str, bytes, bytearray):
        if issubclass(kind, base):
            return repr(base.__getitem__(value, slice(extent.width)))
    if issubclass(kind, int):
        bits = int.bit_length(value)
        return int.__repr__(value) if bits < extent.bits else f"<an int of {bits:,} bits>"

    if issubclass(kind, dict):
        pairs = (f"{inner(k)}: {inner(v)}" for k, v in dict.items(value))
        text = f"{{{_items(pairs, dict.__len__(value), most)}}}"
        return text if kind is dict else f"{name}({text})"
    for base, brackets in _BRACKETS.items():
        if issubclass(kind, base):
            size = base.__len__(value)
            items = _items((inner(each) for each in base.__iter__(value)), size, most)
            text = brackets % (f"{items}," if base is tuple and size == 1 else items)
            is_literal = kind is list or kind is tuple or (kind is set and size)
            return text if is_literal else f"{name}({text if size else ''})"
    if issubclass(kind, BaseException):
        arguments = vars(BaseException)["args"].__get__(value)
        return f"{name}({_items((inner(a) for a in arguments), len(arguments), most)})"
    if not attributes:
        return f"<{name}>"
    fields = (f"{key}={inner(each)}" for key, each in attributes.items())
    return f"{name}({_items(fields, len(attributes), most)})"


def _items(texts: Iterable[str], size: int, most: int) -> str:
    shown = list(islice(texts, most))
    if len(shown) < size:
        shown.append(f"... {size - len(shown):,} more" if shown else "...")
    return ", ".join(shown)


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield what an object's `__dict__` and slots hold. Properties are code, and are not run."""
    for kind in _about(type(value), "__mro__"):
        members = _about(kind, "__dict__")
        for name, member in members.items():
            if name == "__dict__" and type(member) is GetSetDescriptorType:
                pairs = dict.items(member.__get__(value))
                yield from ((k, v) for k, v in pairs if type(k) is str and type(v) is not Hook)
            elif type(member) is MemberDescriptorType and "__slots__" in members:
                try:
                    yield name, member.__get__(value)
                except AttributeError:
                    continue
