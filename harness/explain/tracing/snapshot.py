"""All the plain values that a program can reach, by field."""

from collections.abc import Iterable
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from harness.explain.tracing.heap import CONTAINERS, Heap, plain
from harness.explain.tracing.steps import Leaf

_MOST_VALUES, _DEEPEST, _LONGEST_RECORD = 2000, 8, 8


class Root(NamedTuple):
    """A variable from which data can be reached."""

    field: str
    """Its name, after that of its function if it is local."""
    name: str
    value: Any
    writer: int | None


class Snapshots:
    """Takes snapshots, and walks a variable's data again only if some part of it has changed."""

    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._walks: dict[tuple[str, int, int | None], _Walk] = {}

    def take(self, roots: Iterable[Root]) -> tuple[dict[str, list[Leaf]], dict[int, list[int]]]:
        """Return the `state` and the `aliases` of a `Step`."""
        state: dict[str, list[Leaf]] = {}
        holders: dict[int, dict[object, int]] = {}
        walks, seen = {}, set[int]()
        for root in roots:
            if id(root.value) in seen:
                continue
            walk = self._walks.get(key := (root.field, id(root.value), root.writer))
            if not walk or walk.seen & self._heap.written or not walk.skipped <= seen:
                walk = _Walk(self._heap, seen, root)
            walks[key] = walk
            seen |= walk.seen
            for field, leaves in walk.state.items():
                state[field] = state[field] + leaves if field in state else leaves
            for container, place, writer in walk.references:
                holders.setdefault(container, {})[place] = writer
        self._walks = walks
        self._heap.written.clear()
        return state, {k: sorted(each.values()) for k, each in holders.items() if len(each) > 1}


class _Walk:
    """The values that one variable leads to."""

    def __init__(self, heap: Heap, before: set[int], root: Root) -> None:
        self.state: dict[str, list[Leaf]] = {}
        self.references: list[tuple[int, object, int]] = []
        """A container, a place outside any call where it is stored, and who stored it there."""
        self.seen: set[int] = set()
        self.skipped: set[int] = set()
        """The objects that it left out because an earlier variable leads to them."""
        self._heap, self._before = heap, before
        self._room = _MOST_VALUES
        if root.field == root.name:
            self._note_reference(root.value, root.name, root.writer)
        self._add(root.field, root.name, root.value, root.writer, 0, 0)

    def _note_reference(self, value: Any, place: object, writer: int | None) -> None:
        if writer is not None and issubclass(type(value), list | dict | set):
            self.references.append((id(value), place, writer))

    def _add(
        self, field: str, path: str, value: Any, writer: int | None, holder: int, depth: int
    ) -> None:
        self._room -= 1
        if self._room < 0 or depth > _DEEPEST:
            return
        if (text := plain(value)) is not None:
            self.state.setdefault(field, []).append(Leaf(path, text, writer, holder))
            return
        owner: Any = value.__self__ if type(value) is MethodType else value
        kind, holder = type(owner), id(owner)
        is_container = issubclass(kind, CONTAINERS)
        if not is_container and (holder in self.seen or holder in self._before):
            self.skipped |= {holder} - self.seen
            return
        if (fields := self._heap.fields(owner)) is None:
            return
        self.seen.add(holder)
        writers = copy.writers if (copy := self._heap.copies.get(holder)) else {}
        if is_container:
            self.state.setdefault(f"{field}[]", [])
        is_record = depth > 0 and len(fields) <= _LONGEST_RECORD and not issubclass(kind, dict)
        for key, each in fields.items():
            rest = writers.get(key), holder, depth + 1
            self._note_reference(each, (holder, key), rest[0])
            if not is_container:
                is_named = kind is FunctionType or issubclass(kind, type)
                name = f"{owner.__name__}()" if is_named else kind.__name__
                self._add(f"{name}.{key}", f"{path}.{key}", each, *rest)
                continue
            inner = f"an item of {path}" if issubclass(kind, set) else f"{path}[{key!r}]"
            is_plain = plain(each) is not None
            if issubclass(kind, dict) and key not in self._heap.strings:
                self._add(f"{field}[key]", f"a key of {path}", key, *rest)
            # An item of a short list may be a record's field, so it is listed both ways.
            if key in self._heap.strings or (is_record and is_plain and type(key) is int):
                self._add(f"{field}[{key!r}]", inner, each, *rest)
            if is_plain or key not in self._heap.strings:
                self._add(f"{field}[]", inner, each, *rest)
