"""The program's objects, and which event last wrote each part. None of its code is run for this.

The heap keeps a shallow copy of each object. After a statement, the objects that the statement
could reach are compared with their copies, which also shows what a built-in such as `sort` did.
"""

import random
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from io import IOBase
from itertools import islice
from operator import is_
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, TypeAlias

from harness.explain.observer.values import describe
from harness.explain.tracing.names import Usage
from harness.explain.tracing.statements import Location
from harness.explain.tracing.steps import TraceEvent, Value

Fields: TypeAlias = dict[Any, Any]
CONTAINERS = (list, tuple, dict, set, frozenset, deque, bytearray)

_MOST_ITEMS, _MOST_REACHED, _DEEPEST = 256, 128, 8
_SHORT, _LONGEST, _LATEST_WRITERS = 8, 1000, 12
_PLAIN = {int, float, bool, str, bytes, type(None), range}
_PLAIN_MODULES = ("datetime", "decimal", "fractions")
_GENERATOR_STATE = "state"
_MISSING = object()


def plain(value: Any) -> Value | None:
    """Return the text of a value that has no parts, or `None` for any other."""
    kind = type(value)
    if kind in _PLAIN:
        if kind is int and value.bit_length() > _LONGEST:
            return f"<an int with the hash {hash(value)}>"
        if kind is str and len(value) > _LONGEST:
            return f"{value[:_LONGEST]!r}... <with the hash {hash(value)}>"
        return repr(value)
    if issubclass(kind, Enum):
        return plain(vars(value).get("_value_"))
    return str(value) if kind.__module__ in _PLAIN_MODULES else None


def _summary(value: Any, depth: int = 2) -> Value | None:
    """Return the text of a plain value, or of a short sequence of them."""
    if type(value) in (list, tuple, deque) and depth and len(value) <= _MOST_REACHED:
        parts = [_summary(each, depth - 1) for each in value]
        return None if None in parts else f"[{', '.join(map(str, parts))}]"
    return plain(value)


@dataclass(slots=True)
class _Copy:
    owner: Any
    """It is kept, so that no other object takes its id."""
    maker: int
    fields: Fields
    writers: dict[Any, int]
    """In the order of writing. A field that was removed keeps its entry."""
    is_whole: bool
    """Whether a statement that reaches it may read any part, and not only those that it names."""


class Heap:
    def __init__(self, watched: str | None, is_full: bool) -> None:
        """Values given to `watched` are described. With a dot before it, it is only a field."""
        self.modules: dict[str, Fields] = {}
        """The namespaces of the program's own modules, by name."""
        self.strings: set[str] = set()
        """Those in its source. A dict's key that is one of them is a field, as an attribute is."""
        self.variables: dict[tuple[int | None, str], int] = {}
        """The last writers of variables, by their module's id, or `None` in a class or closure."""
        self.copies: dict[int, _Copy] = {}
        self.written: set[int] = set()
        """The ids of the objects that have changed since the last snapshot."""
        self._watched, self._is_full = watched, is_full
        self._event, self._number = TraceEvent(Location("", 0)), 0

    def attribute_to(self, event: TraceEvent, number: int) -> None:
        """Count the reads and writes from now on as this event's."""
        self._event, self._number = event, number

    def visit(self, roots: Iterable[tuple[str, Any]], usage: Usage) -> None:
        """Note what a statement read and wrote, among the objects that it could reach.

        Those are its variables' values, their items, and the attributes that it names.
        """
        pending, seen, reads = deque(roots), set[int](), self._event.data
        while pending and len(seen) < _MOST_REACHED:
            name, owner = pending.popleft()
            if (kind := type(owner)) in _PLAIN or id(owner) in seen:
                continue
            seen.add(id(owner))
            if kind is ModuleType and owner is not random:
                pending += self._module_attributes(vars(owner), usage)
            elif kind is MethodType:
                pending.append((name, owner.__self__))
            elif issubclass(kind, IOBase):
                self._event.saves |= str(getattr(owner, "mode", "r"))[:1] in "wax"
            elif copy := self.copies.get(id(owner)) or self._adopt(name, owner):
                if copy.is_whole:
                    reads.add(copy.maker)
                    reads.update(islice(reversed(copy.writers.values()), _LATEST_WRITERS))
                    self._compare(name, copy)
                    parts = ((k, v) for k, v in copy.fields.items() if type(v) not in _PLAIN)
                    pending += ((k if k in self.strings else name, v) for k, v in parts)
                elif usage.attributes:
                    pending += self._attributes(copy, usage)
                    if not self._compare(name, copy) and len(seen) == 1:
                        for key in usage.assigned & copy.fields.keys():  # Set to what it was.
                            self._write(copy, key, key)

    def store(self, name: str, value: Any, *, is_variable: bool = False) -> None:
        """Note that a variable or a field was given a value."""
        self._watch(name, value, is_variable)
        if (text := _summary(value)) is not None:
            self._event.writes.append((name, text))
        if type(value) not in _PLAIN:
            self._adopt(name, value)

    def fields(self, owner: Any) -> Fields | None:
        """Return a copy of an object's parts, or `None` if it is not the program's data."""
        kind = type(owner)
        base: Any = next((each for each in CONTAINERS if issubclass(kind, each)), None)
        if base is dict:
            pairs = islice(dict.items(owner), _MOST_ITEMS)
            return {k if type(k) in _PLAIN else _summary(k) or id(k): v for k, v in pairs}
        if base in (set, frozenset):
            members = islice(base.__iter__(owner), _MOST_ITEMS)
            return {_summary(each) or id(each): each for each in members}
        if base:
            first = max(base.__len__(owner) - _MOST_ITEMS, 0)
            return dict(enumerate(islice(base.__iter__(owner), first, None), first))
        if kind is random.Random or owner is random:
            return {_GENERATOR_STATE: hash(owner.getstate()[1])}
        found: Fields = {}
        if kind is FunctionType and owner.__module__ in self.modules:
            found.update(enumerate(owner.__defaults__ or ()))
            for name, cell in zip(owner.__code__.co_freevars, owner.__closure__ or (), strict=True):
                with suppress(ValueError):
                    found[name] = cell.cell_contents
            return found or None
        if issubclass(kind, type) and owner.__module__ in self.modules:
            return {k: v for k, v in vars(owner).items() if not k.startswith("_")}
        if not self.is_instance(owner):
            return None
        with suppress(AttributeError):
            found.update(object.__getattribute__(owner, "__dict__"))
        for name in getattr(kind, "__slots__", ()):
            with suppress(AttributeError):
                found[name] = object.__getattribute__(owner, name)
        return found

    def is_instance(self, value: Any) -> bool:
        """Say whether a value is an object of one of the program's own classes."""
        kind = type(value)
        return kind is SimpleNamespace or (
            kind.__module__ in self.modules and not issubclass(kind, (Enum, *CONTAINERS))
        )

    def _module_attributes(self, namespace: Fields, usage: Usage) -> Iterable[tuple[str, Any]]:
        for key in usage.attributes & namespace.keys():
            if not callable(namespace[key]):
                self._event.data.add(self.variables.get((id(namespace), key), self._number))
            if key in usage.assigned:
                self.variables[id(namespace), key] = self._number
                self.store(key, namespace[key])
            yield key, namespace[key]

    def _attributes(self, copy: _Copy, usage: Usage) -> list[tuple[str, Any]]:
        """Note the reads of an object's attributes, or else of its class's, and return them."""
        found = []
        for key in usage.attributes:
            holder = copy if key in copy.fields else self.copies.get(id(type(copy.owner)))
            if holder and key in holder.fields:
                if not callable(holder.fields[key]):
                    self._event.data.add(holder.writers[key])
                found.append((key, holder.fields[key]))
        return found

    def _adopt(self, name: str, owner: Any, depth: int = 0) -> _Copy | None:
        """Start to follow an object and its parts, unless they are followed already."""
        if id(owner) in self.copies or depth > _DEEPEST or (fields := self.fields(owner)) is None:
            return None
        kind, writers = type(owner), dict.fromkeys(fields, self._number)
        is_whole = issubclass(kind, (random.Random, ModuleType, *CONTAINERS))
        copy = self.copies[id(owner)] = _Copy(owner, self._number, fields, writers, is_whole)
        for key, each in fields.items():
            if issubclass(kind, type):
                writers[key] = self.variables.get((None, key), self._number)
            elif kind is not FunctionType:
                label = self._label(name, copy, key)
                if label == key:
                    self._watch(label, each)
                if len(fields) <= _SHORT and (text := plain(each)) is not None:
                    self._event.writes.append((label, text))
            if type(each) not in _PLAIN:
                self._adopt(name, each, depth + 1)
        return copy

    def _label(self, name: str, copy: _Copy, key: Any) -> str:
        if issubclass(type(copy.owner), CONTAINERS):
            if key in self.strings:
                return str(key)
            names = vars(type(copy.owner)).get("_fields")  # Of a named tuple.
            return str(names[key]) if names else f"{name}[]"
        return str(key)

    def _compare(self, name: str, copy: _Copy) -> bool:
        """Note each part that differs from the copy as written, and say whether any does."""
        old, new = copy.fields, self.fields(copy.owner) or {}
        if len(old) == len(new) and all(map(is_, old.values(), new.values())):
            return False
        is_container = issubclass(type(copy.owner), CONTAINERS)
        if copy.is_whole and not is_container and old == new:
            return False
        copy.fields = new
        changed = [k for k in {**old, **new} if old.get(k, _MISSING) is not new.get(k, _MISSING)]
        is_sequence = issubclass(type(copy.owner), list | deque)
        for key in changed:  # An insertion moves the later items, which get no new values.
            is_moved = is_sequence and len(changed) > 1 and type(new.get(key)) in _PLAIN
            self._write(copy, key, None if is_moved else self._label(name, copy, key))
        if changed and is_container:
            self.store(name, copy.owner)
        return bool(changed)

    def _write(self, copy: _Copy, key: Any, label: str | None) -> None:
        copy.writers.pop(key, None)
        copy.writers[key] = self._number
        self.written.add(id(copy.owner))
        if label and key in copy.fields:
            self.store(label, copy.fields[key])

    def _watch(self, name: str, value: Any, is_variable: bool = False) -> None:
        if self._watched in (name, name if is_variable else f".{name}"):
            self._event.watched += (describe(value, self._is_full),)
