"""The Python expansion: writing it, and running it on CPython."""
