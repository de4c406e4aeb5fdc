"""The error for bad input."""

from collections.abc import Iterator
from contextlib import contextmanager

import eml_interp


class SuiteError(Exception):
    """The suite, or the call, is wrong. Each argument is one fault, with its file and place."""

    @classmethod
    def of(cls, error: "eml_interp.CompileError") -> "SuiteError":
        return cls(*(str(each).partition("\n")[0] for each in error.diagnostics))


@contextmanager
def compiling() -> Iterator[None]:
    """Report EML that does not compile as a fault of the suite."""
    try:
        yield
    except eml_interp.CompileError as error:
        raise SuiteError.of(error) from None
