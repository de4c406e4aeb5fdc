"""Records to bytes, and back. `pickle` takes longer to import than a short program takes to run.

Every part has a number, so one that is held twice stays one part. The records of a kind are a table
of such numbers, with a column for each field, so unpacking calls no function of ours.
"""

from __future__ import annotations

import marshal
import sys

from eml_interp.records import Record, contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def pack(root: Record) -> bytes:
    """Serialize a record that holds records, tuples, frozensets of nodes and plain values."""
    found: dict[int, Any] = {}
    _collect(root, found)
    plain, collections = [], []
    tables: dict[type[Record], list[Record]] = {}
    for part in found.values():
        if isinstance(part, Record):
            tables.setdefault(type(part), []).append(part)
        elif type(part) in (tuple, frozenset):
            collections.append(part)
        else:
            plain.append(part)
    in_order = (*plain, *(record for table in tables.values() for record in table), *collections)
    numbers = {id(part): number for number, part in enumerate(in_order)}

    def numbered(parts: Iterable[object]) -> list[int]:
        return [numbers[id(part)] for part in parts]

    def columns(table: list[Record]) -> dict[str, list[int]]:
        return {f: numbered(getattr(record, f) for record in table) for f in contents(table[0])}

    return marshal.dumps(
        (
            plain,
            [(kind.__module__, kind.__name__, len(t), columns(t)) for kind, t in tables.items()],
            [(type(each) is tuple, numbered(each)) for each in collections],
            numbers[id(root)],
        )
    )


def unpack(packed: bytes) -> Any:
    """Rebuild a packed record. The modules that define its classes must be imported already."""
    parts, tables, collections, root = marshal.loads(packed)
    unfilled: list[tuple[list[Any], dict[str, list[int]]]] = []
    for module, name, count, columns in tables:
        records = list(map(object.__new__, [getattr(sys.modules[module], name)] * count))
        parts += records
        unfilled.append((list(map(vars, records)), columns))
    for is_tuple, items in collections:
        parts.append((tuple if is_tuple else frozenset)([parts[item] for item in items]))
    for rows, columns in unfilled:
        for field, column in columns.items():
            for row, number in zip(rows, column, strict=True):
                row[field] = parts[number]
    return parts[root]


def _collect(part: Any, found: dict[int, Any]) -> None:
    """Add `part` to `found`, after all the parts that it holds."""
    if id(part) not in found:
        if isinstance(part, Record | tuple | frozenset):
            for each in contents(part).values() if isinstance(part, Record) else part:
                _collect(each, found)
        found[id(part)] = part
