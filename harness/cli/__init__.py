"""`eml-harness`. Each module of `commands` is one command, imported only when it is called."""

import importlib
import pkgutil
import signal
from typing import Any

import click

from harness.cli import commands, streams
from harness.cli.outcome import ending_cleanly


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
        streams.prepare()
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
