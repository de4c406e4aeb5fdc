"""Statements run as they are typed."""

import re
import sys
from itertools import count
from pathlib import Path

from eml_interp.analysis import Analysed
from eml_interp.analysis.passes import analyse
from eml_interp.execution import exit_status, report
from eml_interp.execution.debugger import Debugger
from eml_interp.execution.prompt import analyse_typed, completions, run_typed
from eml_interp.execution.tracebacks import format_uncaught
from eml_interp.host import Changes
from eml_interp.host.imports import Modules
from eml_interp.host.stdout import is_failure_of_stdout
from eml_interp.runtime.interpreter import Interpreter
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import CompileError
from eml_interp.syntax.parser import IncompleteError
from eml_interp.syntax.source import Source

_COMPOUND = n.If | n.While | n.For | n.Try | n.With | n.Function | n.Class
_CLAUSE = re.compile(r"(elif|else|except|finally)\b")


def interact() -> int:
    return _Session().loop()


class _Session:
    def __init__(self) -> None:
        self._at_terminal = sys.stdin.isatty()
        self._by_file: dict[str, Analysed] = {}
        self._modules = Modules(self._sibling, Interpreter)
        self._namespace = vars(self._modules.main)
        self._pending: list[str] = []

    def loop(self) -> int:
        if self._at_terminal:
            self._enable_editing()
            print("EML. An empty line ends a block, Tab completes a name, and Ctrl-D leaves.")
        with Changes() as changes:
            self._modules.start_script(str(Path.cwd()), [""], changes)
            Debugger().attach(self._modules, self._by_file, changes)
            for number in count(1):
                try:
                    entry = self._read(f"<input {number}>")
                    if entry is None:
                        break
                    run_typed(self._accept(entry), self._modules.engine, self._namespace)
                except SystemExit as request:
                    return exit_status(request)
                except CompileError as error:
                    report(f"{error}\n")
                except BaseException as error:
                    if is_failure_of_stdout(error):
                        raise
                    report(format_uncaught(error, self._by_file))
        return 0

    def _read(self, name: str) -> Analysed | None:
        """Read one statement, of however many lines. Return `None` at the end of input."""
        lines: list[str] = []
        while True:
            line = self._line("...> " if lines else "eml> ")
            if line is None and not lines:
                return None
            if line is not None and lines and self._starts_next_statement(lines, line, name):
                self._pending.append(line)
                return self._analyse(lines, name)
            lines.append(line or "")
            ends_block = line is None or (self._at_terminal and not line.strip())
            try:
                entry = self._analyse(lines, name)
            except IncompleteError:
                if line is None:
                    raise
            else:
                if ends_block or not any(isinstance(each, _COMPOUND) for each in entry.tree.body):
                    return entry

    def _starts_next_statement(self, lines: list[str], line: str, name: str) -> bool:
        """Whether `line` follows a finished block, as it does in text that is pasted or piped."""
        if not line[:1].strip() or line.startswith("#") or _CLAUSE.match(line):
            return False
        try:
            self._analyse(lines, name)
        except IncompleteError:
            return False
        return True

    def _line(self, prompt: str) -> str | None:
        if self._pending:
            return self._pending.pop()
        try:
            return input(prompt if self._at_terminal else "")
        except (EOFError, ValueError, OSError):  # `exit()` closes stdin before it raises.
            if self._at_terminal:
                print()
            return None

    def _analyse(self, lines: list[str], name: str) -> Analysed:
        return analyse_typed("\n".join(lines), name, self._namespace)

    def _enable_editing(self) -> None:
        """Give `input` editing, history and completion, if this Python has readline."""
        try:
            import readline
        except ImportError:
            return
        found: list[str] = []

        def complete(text: str, index: int) -> str | None:
            if index == 0:
                found[:] = completions(text, self._namespace) if text else ["    "]
            return found[index] if index < len(found) else None

        readline.set_completer(complete)
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")

    def _sibling(self, name: str) -> Analysed | None:
        file = Path(f"{name}.eml")
        if not file.is_file():
            return None
        return self._accept(analyse(Source.read(str(file))))

    def _accept(self, module: Analysed) -> Analysed:
        self._by_file[module.source.name] = module.require_valid()
        return module
