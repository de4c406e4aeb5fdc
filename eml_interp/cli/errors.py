"""Reporting a wrong command line, or a file that cannot be read or written."""

import sys

from eml_interp.host.stdout import is_failure_of_stdout
from eml_interp.syntax.source import printable


class UsageError(Exception):
    """The command line asks for something that cannot be done."""


def print_error(error: Exception) -> None:
    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        file = error.filename or ("standard output" if is_failure_of_stdout(error) else None)
        text = f"{file}: {error.strerror}" if file else error.strerror
    print(f"eml-interp: {printable(text)}", file=sys.stderr)
