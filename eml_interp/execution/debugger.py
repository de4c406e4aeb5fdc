"""The debugger of the `interp` engine, where pdb would show the interpreter."""

from __future__ import annotations

import cmd
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TextIO

from eml_interp.analysis import Analysed
from eml_interp.execution.prompt import analyse_typed, completions, run_typed
from eml_interp.execution.stack import interpreted_calls
from eml_interp.execution.tracebacks import message_of
from eml_interp.host import Changes
from eml_interp.host.imports import Modules
from eml_interp.runtime.interpreter import Interpreter
from eml_interp.runtime.scopes import Site
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import CompileError
from eml_interp.syntax.source import printable

if TYPE_CHECKING:
    from eml_interp.runtime.frames import Frame

_HELP = """\
EML statements run in the selected call, and an expression shows its value.
  p EXPRESSION   show a value, even that of a variable named like a command
  v, variables   show the call's variables
  l, list        show the lines around this one
  w, where       show the calls; u, up and d, down select one
  s, step        run to the next statement
  n, next        run to the next statement that is not in a deeper call
  finish         run to the next statement after the selected call has ended
  break PLACE    stop at FILE:LINE, or at LINE of this file; clear forgets all places
  c, continue    run on
  q, quit        end the program"""
_COMMANDS = ("variables", "list", "where", "up", "down", "step", "next", "continue", "quit", "help")
_UNABBREVIATED = ("finish", "break", "clear", "EOF")
"""`f` and `b` are left to name variables."""
_LINES_AROUND = 5
_Line = tuple[str, int]


class Debugger:
    """A debugger for `execute`, which reads `commands` and writes to `output`.

    Only `stop` is public. Without streams it shares the program's, as for `breakpoint()`.
    Given to the interpreter as its `Probes`, it can also step.
    """

    def __init__(self, commands: TextIO | None = None, output: TextIO | None = None) -> None:
        self._commands, self._output = commands, output
        self._modules: Modules | None = None
        self._can_step = False
        self._can_stop = False
        """False outside a run, at the prompt, and once `commands` has ended."""
        self._stops_at_errors = commands is not None
        """A program that only names `breakpoint` must fail as any other does."""
        self._breakpoints: set[_Line] = set()
        self._stop_depth = -1
        """The next statement that runs at this depth of calls, or less, is stopped at."""
        self._most_calls = sys.maxsize
        """That statement must also have at most this many calls on its stack."""

    def attach(self, modules: Modules, by_file: Mapping[str, Analysed], changes: Changes) -> None:
        """Become the hook of `breakpoint()`, unless the user has chosen one or turned it off."""
        self._modules, self._by_file, self._stop_depth = modules, by_file, -1
        changes.replace(self, _can_stop=True)
        if not os.environ.get("PYTHONBREAKPOINT") and sys.breakpointhook is sys.__breakpointhook__:
            changes.replace(sys, breakpointhook=lambda *_, **__: self.stop())

    def statement(self, file: str, node: n.Stmt) -> Callable[[], None]:
        self._can_step = True
        return partial(self._before_statement, (file, node.at.line))

    def decision(self, file: str, node: object) -> Callable[[bool], None]:
        return lambda outcome: None

    def comparison(self, file: str, node: object) -> Callable[[object, object], None]:
        return lambda left, right: None

    def stop(self) -> None:
        """Show the statement that is running, if any, and take commands before returning."""
        if self._can_stop and (calls := interpreted_calls(sys._getframe())):
            self._stops_at_errors = True
            prompt = self._interact(calls)
            depths = {"step": sys.maxsize, "next": self._depth(), "finish": self._depth()}
            self._stop_depth = depths.get(prompt.last_command, -1)
            self._most_calls = prompt.selected if prompt.last_command == "finish" else sys.maxsize

    def post_mortem(self, error: Exception) -> None:
        """Take commands where an uncaught exception was raised. `quit` only ends the prompt."""
        if self._can_stop and self._stops_at_errors and (calls := interpreted_calls(error)):
            with suppress(SystemExit, KeyboardInterrupt):
                self._interact(calls, f"Uncaught {_described(error)}")

    def _before_statement(self, line: _Line) -> None:
        if line in self._breakpoints:
            self.stop()
        elif self._can_stop and self._stop_depth >= 0 and self._depth() <= self._stop_depth:
            # A `Σ` adds depth but no call. Counting calls is slow, so do it once at each depth.
            if len(interpreted_calls(sys._getframe())) <= self._most_calls:
                self.stop()
            else:
                self._stop_depth = self._depth() - 1

    def _depth(self) -> int:
        assert self._modules
        assert isinstance(self._modules.engine, Interpreter)
        return self._modules.engine.depth

    def _interact(self, calls: list[tuple[Site, Frame]], cause: str = "") -> _Prompt:
        assert self._modules
        with Changes() as changes:
            changes.replace(self, _can_stop=False)
            # What is typed runs as EML, and must not touch the program's input or output.
            changes.replace(
                sys, stdin=self._commands or sys.stdin, stdout=self._output or sys.stdout
            )
            prompt = _Prompt(calls, self._modules, self._by_file, self._breakpoints, self._can_step)
            prompt.use_rawinput = self._commands is None
            if cause:
                print(cause)
            prompt.cmdloop()
        if prompt.last_command == "EOF":
            if self._commands is None:
                raise SystemExit(1)
            self._can_stop = False
        return prompt


class _Prompt(cmd.Cmd):
    prompt = "(eml) "

    def __init__(
        self,
        calls: list[tuple[Site, Frame]],
        modules: Modules,
        by_file: Mapping[str, Analysed],
        breakpoints: set[_Line],
        can_step: bool,
    ) -> None:
        super().__init__()
        self.last_command = ""
        self.selected = len(calls) - 1
        self._calls = calls
        self._modules = modules
        self._by_file = by_file
        self._breakpoints = breakpoints
        self._can_step = can_step

    def preloop(self) -> None:
        self._show_call(self.selected)

    def completenames(self, text: str, *_: object) -> list[str]:
        return completions(text, self._namespace())

    completedefault = completenames

    def onecmd(self, line: str) -> bool:
        """Do what `line` asks, and return whether the program is to go on."""
        line = line.strip()
        command = next((each for each in _COMMANDS if line in (each, each[0])), None)
        if line in _UNABBREVIATED or line.startswith("break "):
            command = line.split()[0]
        self.last_command = command or ""
        site, frame = self._calls[self.selected]
        match command:
            case "step" | "next" | "finish" | "break" if not self._can_step:
                print("This run cannot be stepped through; `c` continues it.")
            case "step" | "next" | "finish" | "continue" | "EOF":
                return True
            case "break":
                print(printable(self._set_breakpoint(line.removeprefix("break").strip(), site)))
            case "clear":
                self._breakpoints.clear()
            case "quit":
                raise SystemExit(1)
            case "help":
                print(_HELP)
            case "where":
                for index in range(len(self._calls)):
                    self._show_call(index)
            case "up" | "down":
                wanted = self.selected + (1 if command == "down" else -1)
                self.selected = min(max(wanted, 0), len(self._calls) - 1)
                self._show_call(self.selected)
            case "list":
                lines = site.source.text.removesuffix("\n").split("\n")
                for number, text in enumerate(lines, 1):
                    if abs(number - site.line) <= _LINES_AROUND:
                        print(
                            f"{number:4} {'->' if number == site.line else '  '} {printable(text)}"
                        )
            case "variables":
                for name, value in site.scope.snapshot(frame).items():
                    if not name.startswith("__"):
                        self._reporting_errors(lambda: print(f"{name} = {value!r}"))  # noqa: B023
            case _:
                is_print = line.startswith("p ") and not line[2:].lstrip().startswith("=>")
                self._reporting_errors(
                    lambda: self._run(f"repr({line[2:]})^0" if is_print else line)
                )
        return False

    def _set_breakpoint(self, place: str, site: Site) -> str:
        """Return the answer to `break`. All modules are in one folder, so a name is enough."""
        name, _, line = place.rpartition(":")
        if not (line.isascii() and line.isdigit() and len(line) < 10):
            return "*** write `break FILE:LINE` or `break LINE`"
        files = {PurePath(file).name.removesuffix(".eml"): file for file in self._by_file}
        file = files.get(PurePath(name or site.source.name).name.removesuffix(".eml"))
        if file is None:
            return f"*** the program has no file {name}; its modules are {', '.join(files)}"
        nodes = n.walk(self._by_file[file].tree)
        if not any(isinstance(node, n.Stmt) and node.at.line == int(line) for node in nodes):
            return f"*** no statement starts at {file}:{line}"
        self._breakpoints.add((file, int(line)))
        return f"Breakpoint at {file}:{line}"

    def _show_call(self, index: int) -> None:
        site, _ = self._calls[index]
        place = printable(f"{site.source.name}({site.line}){site.scope.name}()")
        print(f"{'>' if index == self.selected else ' '} {place}")
        print(f"-> {printable(site.source.line(site.line).strip())}")

    def _globals(self, site: Site) -> dict[str, Any]:
        """A module whose import has failed is not listed, but its frame is among the calls."""
        for each, frame in self._calls:
            if each.source is site.source and each.scope.name == "<module>":
                namespace: dict[str, Any] = frame[0]
                return namespace
        return vars(self._modules.by_file(site.source.name))

    def _namespace(self) -> dict[str, Any]:
        """Return a module's own globals, or in a function a copy of them with its variables."""
        site, frame = self._calls[self.selected]
        namespace = self._globals(site)
        return namespace if site.scope.kind == "module" else namespace | site.scope.reachable(frame)

    def _run(self, text: str) -> None:
        site, frame = self._calls[self.selected]
        namespace = self._namespace()
        before = namespace.copy()
        typed = analyse_typed(text, "<debugger>", namespace).require_valid()
        run_typed(typed, self._modules.engine, namespace)
        for name, value in list(namespace.items()):
            is_changed = name not in before or before[name] is not value
            if is_changed and not site.scope.rebind(frame, name, value):
                self._globals(site)[name] = value

    def _reporting_errors(self, action: Callable[[], None]) -> None:
        try:
            action()
        except CompileError as error:
            print(error)
        except Exception as error:
            print(f"*** {_described(error)}")


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {message_of(error)}"
