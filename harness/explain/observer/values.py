"""Values as short text, made without running any of the program's code.

`repr` will not do: a `__repr__` can print, read input, change the program's state or never return.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from harness.explain.observer.hooks import Hook

_WIDTH = 140
_MOST_ITEMS, _DEEPEST = 12, 3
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


def variables(bound: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Those that hold data: no modules, functions or classes."""
    return [
        (name, describe(value))
        for name, value in list(bound.items())
        if type(name) is str
        and name.isidentifier()
        and not name.startswith("__")
        and _is_data(value)
    ]


def describe(value: Any) -> str:
    try:
        text = _text(value, 0)
    except Exception:  # Such as a container that another thread is changing.
        text = f"<{_about(type(value), '__name__')}>"
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH - 3]}..."


def _is_data(value: Any) -> bool:
    kind = type(value)
    is_annotation = _about(kind, "__module__") in ("typing", "__future__")
    return not (callable(value) or issubclass(kind, ModuleType) or is_annotation)


def _about(kind: type, attribute: str) -> Any:
    """Past any metaclass."""
    return vars(type)[attribute].__get__(kind)


def _text(value: Any, depth: int) -> str:
    kind = type(value)
    name: str = _about(kind, "__name__")
    if name in _TRUSTED.get(_about(kind, "__module__").partition(".")[0], ()):
        return repr(value)
    attributes = dict(_attributes(value)) if _is_data(value) else {}
    if type(member := attributes.get("_name_")) is str:
        return f"{name}.{member}"
    base: Any
    for base in (str, bytes, bytearray):
        if issubclass(kind, base):
            return repr(base.__getitem__(value, slice(_WIDTH)))
    if issubclass(kind, int):
        bits = int.bit_length(value)
        return int.__repr__(value) if bits < 1000 else f"<an int of {bits:,} bits>"

    if issubclass(kind, dict):
        pairs = (f"{_text(k, depth + 1)}: {_text(v, depth + 1)}" for k, v in dict.items(value))
        text = f"{{{_items(pairs, dict.__len__(value), depth)}}}"
        return text if kind is dict else f"{name}({text})"
    for base, brackets in _BRACKETS.items():
        if issubclass(kind, base):
            size = base.__len__(value)
            items = _items((_text(each, depth + 1) for each in base.__iter__(value)), size, depth)
            text = brackets % (f"{items}," if base is tuple and size == 1 else items)
            is_literal = kind is list or kind is tuple or (kind is set and size)
            return text if is_literal else f"{name}({text if size else ''})"
    if issubclass(kind, BaseException):
        arguments = vars(BaseException)["args"].__get__(value)
        return f"{name}({_items((_text(a, depth + 1) for a in arguments), len(arguments), depth)})"
    if not attributes:
        return f"<{name}>"
    fields = (f"{key}={_text(each, depth + 1)}" for key, each in attributes.items())
    return f"{name}({_items(fields, len(attributes), depth)})"


def _items(texts: Iterable[str], size: int, depth: int) -> str:
    shown = list(islice(texts, _MOST_ITEMS if depth < _DEEPEST else 0))
    if len(shown) < size:
        shown.append(f"... {size - len(shown):,} more" if shown else "...")
    return ", ".join(shown)


def _attributes(value: Any) -> Iterator[tuple[str, Any]]:
    """From its `__dict__` and its slots. Properties are code, and are left alone."""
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
