"""What `breakpoint()` opens under the `interp` engine, where pdb would show the interpreter."""

from __future__ import annotations

import cmd
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from eml_interp.execution.prompt import analyse_typed, completions, run_typed
from eml_interp.execution.stack import interpreted_calls
from eml_interp.execution.tracebacks import message_of
from eml_interp.host import Changes
from eml_interp.host.imports import Modules
from eml_interp.runtime.interpreter import Interpreter
from eml_interp.runtime.scopes import Site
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
  c, continue    run on
  q, quit        end the program"""
_COMMANDS = ("variables", "list", "where", "up", "down", "step", "next", "continue", "quit", "help")
_LINES_AROUND = 5


class Debugger:
    """Stops at `breakpoint()`. Given to the interpreter as its `Probes`, it can also step."""

    def __init__(self) -> None:
        self._modules: Modules | None = None
        self._can_step = False
        self._stop_depth = -1
        """The next statement that runs at this depth of calls, or less, is stopped at."""

    def attach(self, modules: Modules, changes: Changes) -> None:
        """Become the hook of `breakpoint()`, unless the user has chosen one or turned it off."""
        self._modules = modules
        if not os.environ.get("PYTHONBREAKPOINT") and sys.breakpointhook is sys.__breakpointhook__:
            changes.replace(sys, breakpointhook=self._stop)

    def statement(self, file: str, node: object) -> Callable[[], None]:
        self._can_step = True
        return self._before_statement

    def decision(self, file: str, node: object) -> Callable[[bool], None]:
        return lambda outcome: None

    def comparison(self, file: str, node: object) -> Callable[[object, object], None]:
        return lambda left, right: None

    def _before_statement(self) -> None:
        if self._stop_depth >= 0 and self._depth() <= self._stop_depth:
            self._stop()

    def _depth(self) -> int:
        assert self._modules
        assert isinstance(self._modules.engine, Interpreter)
        return self._modules.engine.depth

    def _stop(self, *_: object, **__: object) -> None:
        assert self._modules
        self._stop_depth = -1
        if calls := interpreted_calls(sys._getframe()):
            prompt = _Prompt(calls, self._modules, self._can_step)
            prompt.cmdloop()
            depths = {"step": sys.maxsize, "next": self._depth(), "continue": -1}
            self._stop_depth = depths[prompt.last_command]


class _Prompt(cmd.Cmd):
    prompt = "(eml) "

    def __init__(self, calls: list[tuple[Site, Frame]], modules: Modules, can_step: bool) -> None:
        super().__init__()
        self.last_command = ""
        self._calls = calls
        self._selected = len(calls) - 1
        self._modules = modules
        self._can_step = can_step

    def preloop(self) -> None:
        self._show_call(self._selected)

    def completenames(self, text: str, *_: object) -> list[str]:
        return completions(text, self._namespace())

    completedefault = completenames

    def onecmd(self, line: str) -> bool:
        """Do what `line` asks, and return whether the program is to go on."""
        line = line.strip()
        command = next((each for each in _COMMANDS if line in (each, each[0])), None)
        self.last_command = command or ""
        site, frame = self._calls[self._selected]
        match "quit" if line == "EOF" else command:
            case "step" | "next" if not self._can_step:
                print("This run cannot be stepped through; `c` continues it.")
            case "step" | "next" | "continue":
                return True
            case "quit":
                raise SystemExit(1)
            case "help":
                print(_HELP)
            case "where":
                for index in range(len(self._calls)):
                    self._show_call(index)
            case "up" | "down":
                wanted = self._selected + (1 if command == "down" else -1)
                self._selected = min(max(wanted, 0), len(self._calls) - 1)
                self._show_call(self._selected)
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

    def _show_call(self, index: int) -> None:
        site, _ = self._calls[index]
        place = printable(f"{site.source.name}({site.line}){site.scope.name}()")
        print(f"{'>' if index == self._selected else ' '} {place}")
        print(f"-> {printable(site.source.line(site.line).strip())}")

    def _namespace(self) -> dict[str, Any]:
        """Return a module's own globals, or in a function a copy of them with its variables."""
        site, frame = self._calls[self._selected]
        namespace = vars(self._modules.by_file(site.source.name))
        return namespace if site.scope.kind == "module" else namespace | site.scope.reachable(frame)

    def _run(self, text: str) -> None:
        site, frame = self._calls[self._selected]
        namespace = self._namespace()
        before = namespace.copy()
        typed = analyse_typed(text, "<debugger>", namespace).require_valid()
        run_typed(typed, self._modules.engine, namespace)
        for name, value in list(namespace.items()):
            is_changed = name not in before or before[name] is not value
            if is_changed and not site.scope.rebind(frame, name, value):
                vars(self._modules.by_file(site.source.name))[name] = value

    def _reporting_errors(self, action: Callable[[], None]) -> None:
        try:
            action()
        except CompileError as error:
            print(error)
        except Exception as error:
            print(f"*** {type(error).__name__}: {message_of(error)}")
