"""Statements run as they are typed."""

import re
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from eml_interp.analysis import Analysed
from eml_interp.analysis.passes import analyse
from eml_interp.execution import exit_status, report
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
_DISPLAY = "__displayhook__"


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
            with suppress(ImportError):
                import readline  # noqa: F401 - importing it gives `input` editing and history
            print("EML. An empty line ends a block; Ctrl-D leaves.")
        with Changes() as changes:
            self._modules.start_script(str(Path.cwd()), [""], changes)
            for number in count(1):
                try:
                    entry = self._read(f"<input {number}>")
                    if entry is None:
                        break
                    self._execute(entry)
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
        """Analyse typed lines. A name counts as declared if it has a value at this moment."""
        declared = {key for key, value in self._namespace.items() if type(value) is not type(sys)}
        if "lst" in declared:
            declared.add("list")
        return analyse(Source.of("\n".join(lines), name), declared)

    def _execute(self, entry: Analysed) -> None:
        self._accept(entry)
        match entry.tree.body:
            case [n.Evaluate(at=at, value=value)]:
                # Python's own prompt does the same: it shows the value, and keeps it as `_`.
                self._namespace[_DISPLAY] = sys.displayhook
                shown = n.Evaluate(at, n.Call(at, n.Name(at, _DISPLAY, _DISPLAY), (value,)))
                entry = entry.replacing(tree=n.Module(at, (shown,)))
        self._modules.engine.execute(entry, self._namespace)

    def _sibling(self, name: str) -> Analysed | None:
        file = Path(f"{name}.eml")
        if not file.is_file():
            return None
        return self._accept(analyse(Source.read(str(file))))

    def _accept(self, module: Analysed) -> Analysed:
        self._by_file[module.source.name] = module.require_valid()
        return module
