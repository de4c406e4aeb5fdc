"""What every command does: find its suite, say things beside its report, and end."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from harness.installation import shipped_suite
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite, nearest_suite
from harness.text import visible

NONCONFORMING, WRONG_CALL, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141


def say(message: str) -> None:
    with suppress(OSError):  # With nowhere to say it, the exit status must still be right.
        click.echo(f"eml-harness: {visible(message)}", err=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


def open_suite(root: Path | None, *, to_write: bool = False) -> Suite:
    return Suite.open(suite_root(root, to_write=to_write))


def suite_root(root: Path | None, *, to_write: bool = False) -> Path:
    """Find the suite. Only a command that writes nothing falls back on the shipped one."""
    if root:
        return root
    if found := nearest_suite(Path.cwd()):
        return Path(os.path.relpath(found))
    if to_write:
        raise SuiteError(
            "no suite at or above this folder; name one with --suite, or make one with `init`"
        )
    say("no suite at or above this folder; using the suite shipped in the package")
    return shipped_suite()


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
