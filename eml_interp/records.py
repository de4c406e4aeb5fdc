"""Frozen records. `dataclasses` takes longer to import than a short program takes to run."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform
else:

    def dataclass_transform(**_options):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Record:
    """A base class for frozen records, whose fields are their annotations, as in a dataclass."""

    _fields = tuple[str, ...]()

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)
        setattr(cls, "__match_args__", cls._fields)  # noqa: B010 - or mypy objects

    def __init__(self, *values: Any, **named: Any) -> None:
        fields = self._fields
        if named or len(values) != len(fields):
            rest, kind = fields[len(values) :], type(self)
            values += tuple(named.pop(f) if f in named else getattr(kind, f) for f in rest)
            if named or len(values) != len(fields):
                raise TypeError(f"the fields of {kind.__name__} are {', '.join(fields)}")
        vars(self).update(zip(fields, values))  # noqa: B905 - checked above, and `strict` is slow

    def replacing(self, **changes: Any) -> Self:
        return type(self)(**contents(self) | changes)

    def __setattr__(self, name: str, _value: object) -> None:
        raise AttributeError(f"cannot assign to field '{name}'")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and contents(self) == contents(other)

    def __hash__(self) -> int:
        return hash(tuple(contents(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in contents(self).items())
        return f"{type(self).__name__}({fields})"


def contents(record: Record) -> dict[str, Any]:
    return {field: getattr(record, field) for field in record._fields}
