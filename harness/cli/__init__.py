"""`eml-harness`. Each module of `commands` is one command, imported only when it is called."""

import importlib
import io
import pkgutil
import signal
import sys
from typing import Any

import click

from harness.cli import commands
from harness.cli.outcome import INTERRUPTED, WRONG_CALL, say
from harness.suite.model import SuiteError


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

    def invoke(self, ctx: click.Context) -> Any:
        """Turns every failure that is not a fault of ours into a message and an exit status."""
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except SuiteError as error:
            for fault in error.args:
                say(fault)
            sys.exit(WRONG_CALL)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except OSError as error:
            say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            sys.exit(WRONG_CALL)
        except KeyboardInterrupt:
            say("interrupted")
            sys.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eml-conformance")
def main() -> None:
    """Prove that implementations of a terminal program print the recorded bytes."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
