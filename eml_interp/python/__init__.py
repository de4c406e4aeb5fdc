"""The Python expansion: writing it, and running it on CPython."""

COMPILED_FILES: set[str] = set()
"""The EML files that CPython has code for, by which a frame is known to be a program's."""
