"""`eml-harness`. Each module of `commands` is one command, imported only when it is called."""

import importlib
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from harness.cli import commands
from harness.cli.outcome import CLOSED_PIPE, INTERRUPTED, WRONG_CALL, say
from harness.suite.errors import SuiteError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:  # `import` cannot be a module's name.
                found = importlib.import_module(f"{commands.__name__}.{module.name}")
                command: click.Command = found.command
                return command
        return None

    def main(self, *args: Any, **options: Any) -> Any:
        _prepare_streams()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, no status can be had.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        with ending_cleanly():
            return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with ending_cleanly():  # Before click, which would exit with 1 on Ctrl-C or a closed pipe.
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eml-conformance")
def main() -> None:
    """Prove that implementations of a terminal program print the recorded bytes."""


class _Output(io.FileIO):
    has_failed = False

    def write(self, content: "ReadableBuffer", /) -> int:
        """Fails once, by name. Python flushes again as it exits, and would change the status."""
        if self.has_failed:
            return memoryview(content).nbytes
        try:
            return super().write(content)
        except OSError as error:
            self.has_failed = True
            raise OSError(error.errno, error.strerror, self.name) from None


def _prepare_streams() -> None:
    """The standard streams may be closed, full, or in an encoding other than UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # In this order, each gets its own descriptor back.
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: PTH123, SIM115
            os.set_inheritable(stream.fileno(), True)
    if sys.stdout is not sys.__stdout__:
        return  # It was closed, or the caller is capturing it.
    if sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8_mode()
    sys.stdout = _reopened(1, "standard output")
    sys.stderr = _reopened(2, "standard error")


def _reopened(descriptor: int, name: str) -> io.TextIOWrapper:
    """Buffered by the line, so that a log has both streams in the order of writing."""
    output = _Output(descriptor, "w", closefd=False)
    output.name = name
    encoding = sys.stdout.encoding
    return io.TextIOWrapper(
        io.BufferedWriter(output), encoding, "backslashreplace", line_buffering=True
    )


def _restart_in_utf8_mode() -> None:
    """A suite's names and arguments are UTF-8 in any locale. The console keeps its encoding."""
    settings = {"PYTHONUTF8": "1", "PYTHONIOENCODING": sys.stdout.encoding}
    os.execve(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]], os.environ | settings)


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
