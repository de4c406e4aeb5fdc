"""The conformance harness. Its interface is `eml-harness`, and `Finding` for `checks.py` files."""

from harness.finding import Finding

__all__ = ["Finding"]
