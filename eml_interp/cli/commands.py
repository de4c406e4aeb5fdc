"""The commands of `eml-interp`, and their options."""

import argparse
import gc
from collections.abc import Sequence

from eml_interp.cli import check, run, transpile
from eml_interp.cli.errors import UsageError, print_error
from eml_interp.execution import NOT_RUN, exit_status


def run_command(words: Sequence[str]) -> int:
    try:
        options = _parser().parse_args(words, argparse.Namespace(words=list(words)))
    except SystemExit as request:  # After --help, which has yet to be flushed.
        return exit_status(request)
    try:
        status: int = options.command(options)
    except UsageError as error:
        print_error(error)
        return NOT_RUN
    return status


class _ShowVersion(argparse.Action):
    """argparse's own action needs the version at once, and finding it takes long."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("eml-conformance"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eml-interp",
        description="Run and check EML programs.",
        epilog="`eml-interp FILE` is short for `eml-interp run FILE`, "
        "and `eml-interp` alone for `eml-interp repl`.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", prog=parser.prog)
    run.add_arguments(commands.add_parser("run", help="run a program", usage=run.USAGE))
    check.add_arguments(
        commands.add_parser("check", help="report errors, warnings and hints; run nothing")
    )
    transpile.add_arguments(commands.add_parser("transpile", help="write the Python expansion"))
    commands.add_parser("repl", help="run statements as you type").set_defaults(command=_repl)
    return parser


def _repl(_options: argparse.Namespace) -> int:
    from eml_interp.cli.repl import interact

    gc.enable()
    return interact()
