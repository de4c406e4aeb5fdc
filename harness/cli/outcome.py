"""How a command ends, and what it says beside its report."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from harness.suite.model import SuiteError
from harness.text import visible

NONCONFORMING, WRONG_CALL, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141


def say(message: str) -> None:
    with suppress(OSError):  # With nowhere to say it, the exit status must still be right.
        click.echo(f"eml-harness: {visible(message)}", err=True)


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Turns every failure that is not a fault of ours into a message and an exit status."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except SuiteError as error:
        for fault in error.args:
            say(fault)
        sys.exit(WRONG_CALL)
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE)
    except OSError as error:
        say(": ".join(map(str, filter(None, (error.filename, error.strerror or error)))))
        sys.exit(WRONG_CALL)
    except MemoryError:
        say("out of memory")
        sys.exit(WRONG_CALL)
    except KeyboardInterrupt:
        say("interrupted")
        sys.exit(INTERRUPTED)
