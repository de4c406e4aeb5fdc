"""The conformance harness. Its interface is `eml-harness`, and what `checks.py` files yield."""

from harness.finding import Field, Finding

__all__ = ["Field", "Finding"]
