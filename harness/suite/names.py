"""Names of programs, cases and modules become paths, so none may lead out of its folder."""

_LONGEST = 200


def unusable(name: str) -> str | None:
    """Why `name` cannot be that of a file in a suite."""
    if not name or name.startswith(".") or name == "__pycache__":
        return "it is not a plain file name that a suite would see"
    if "/" in name or "\\" in name or not name.isprintable():
        return "it is not a plain file name"
    if len(name.encode()) > _LONGEST:
        return f"a name has at most {_LONGEST} bytes"
    return None
