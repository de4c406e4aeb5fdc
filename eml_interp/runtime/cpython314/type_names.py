"""The name of a type as CPython 3.14 writes it in an error message."""


def qualified(kind: type) -> str:
    is_bare = kind.__module__ in ("builtins", "__main__")
    return kind.__qualname__ if is_bare else f"{kind.__module__}.{kind.__qualname__}"
