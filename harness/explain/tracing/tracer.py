"""Runs a program under Python's tracing, and logs a `Step` each time that it reads.

EML runs as its expansion, whose code carries the EML's own lines, so one tracer serves both sides.
"""

import builtins
import io
import os
import pickle
import runpy
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, cast

from harness.explain.tracing.heap import Heap
from harness.explain.tracing.names import COMPREHENSIONS, Usage, usages
from harness.explain.tracing.snapshot import Root, Snapshots
from harness.explain.tracing.statements import Location, SourceText, read_source
from harness.explain.tracing.steps import Step, TraceEvent

_MOST_EVENTS, _MOST_IN_A_STEP = 30_000, 10_000
"""Past either, a run goes on without tracing."""

_IS_FUNCTION, _IS_GENERATOR = 1, 32  # Flags of a code object, as in `inspect`.


def run(entry: str, files: list[str], log: str, watched: str | None, is_full: bool) -> None:
    """Run the program that starts from `entry`, and trace the code of `files`."""
    tracer = _Tracer(files, log, Heap(watched, is_full))
    sys.argv[0] = entry
    if entry.endswith(".eml"):
        import eml_interp

        program = eml_interp.load(entry)
        with tracer:
            sys.exit(eml_interp.run(program, sys.argv[1:], engine="cpython"))
    folder = Path(entry).parent
    sys.path[0] = str(folder)
    for name in {each.stem for each in folder.iterdir()} & sys.modules.keys():
        del sys.modules[name]  # The script's own comes first, as it would without the tracer.
    with tracer:
        runpy.run_path(entry, run_name="__main__")


class _Tracer:
    def __init__(self, files: list[str], log: str, heap: Heap) -> None:
        self.heap = heap
        self.calls: list[_Call] = []
        self.arcs: set[tuple[Location, int]] = set()
        self.guards: dict[str, dict[Location, int]] = {}
        """For a name, the latest event of each branch that decides whether it is changed."""
        self.exception: BaseException | None = None
        """The latest, which may be on its way up through the calls."""
        self._sources: dict[str, SourceText] = {file: read_source(file) for file in files}
        self._usages: dict[tuple[str, CodeType], dict[int, Usage]] = {}
        self._generators: dict[CodeType, _Call] = {}
        self._events: list[TraceEvent] = []
        self._count = 0
        self._snapshots = Snapshots(heap)
        self._log, self._logged = log, (0, 0)
        self._pickled = io.BytesIO()
        self._pickler = pickle.Pickler(self._pickled)  # One for all steps, which share much.
        for source in self._sources.values():
            heap.strings |= {token.text[1:-1] for token in source.tokens if token.kind == "string"}

    def __enter__(self) -> None:
        def before(owner: object, name: str, hook: Callable[..., None]) -> None:
            real = getattr(owner, name)

            def hooked(*arguments: Any) -> Any:
                hook(*arguments)
                return real(*arguments)

            setattr(owner, name, hooked)

        def prompt(text: object = "") -> None:
            self._print(text)
            self._end_step()

        def signalled(number: int, pid: int | None = None) -> None:
            if pid in (None, os.getpid()) and number and signal.getsignal(number) == signal.SIG_DFL:
                self._end_step()

        keyboard = cast(io.BufferedReader, sys.stdin.buffer).raw
        before(builtins, "input", prompt)
        before(keyboard, "readinto", lambda _: self._end_step())
        before(os, "read", lambda descriptor, _: None if descriptor else self._end_step())
        before(os, "_exit", lambda _: self._end_step())
        before(os, "kill", lambda pid, number: signalled(number, pid))
        before(signal, "raise_signal", signalled)
        before(sys.stdout, "write", self._print)
        before(sys.stderr, "write", self._print)
        sys.addaudithook(self._audit)
        sys.settrace(self._on_call)

    def __exit__(self, *_: object) -> None:
        self._end_step()
        sys.settrace(None)

    def new_event(self, place: Location, control: tuple[int, ...] = ()) -> tuple[TraceEvent, int]:
        if self.calls and (self._count >= _MOST_EVENTS or len(self._events) >= _MOST_IN_A_STEP):
            sys.settrace(None)
            self.calls.clear()
            self._save(Step(self._events, self.arcs, {}, {}, is_cut=True))
        self._events.append(event := TraceEvent(place, control))
        self._count += 1
        return event, self._count - 1

    def _print(self, text: object) -> None:
        if self.calls and type(text) is str:
            self.calls[-1].event.printed += text

    def _audit(self, name: str, arguments: tuple[Any, ...]) -> None:
        if name == "open" and self.calls and str(arguments[0]) != self._log:
            self.calls[-1].event.saves |= bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))

    def _on_call(self, frame: FrameType, _kind: str, _argument: object) -> Any:
        code = frame.f_code
        if (file := code.co_filename) not in self._sources or code.co_name in COMPREHENSIONS:
            return None
        if (file, code) not in self._usages:
            self._usages[file, code] = usages(code, self._sources[file])
            self.heap.modules[frame.f_globals.get("__name__", "")] = frame.f_globals
        resumed = frame.f_trace if isinstance(frame.f_trace, _Call) else None
        call = resumed or _Call(self, frame, self._usages[file, code])
        call.enter()
        if code.co_flags & _IS_GENERATOR:
            self._generators[code] = call
        return call

    def _end_step(self) -> None:
        if not (tracing := sys.gettrace()):
            return
        sys.settrace(None)
        if self.calls:
            self.calls[-1].pause()
        roots = [
            Root(name, name, value, self.heap.variables.get((id(namespace), name)))
            for namespace in self.heap.modules.values()
            for name, value in namespace.items()
            if not name.startswith("__")
        ]
        for call in dict.fromkeys([*self.calls, *self._generators.values()]):
            roots += call.roots()
        self._save(Step(self._events, self.arcs, *self._snapshots.take(roots)))
        self._events, self.arcs = [], set()
        sys.settrace(tracing)
        if self.calls:
            self.calls[-1].resume()

    def _save(self, step: Step) -> None:
        """Add a step to the log. Each fork of a fork server starts the log anew."""
        self._pickler.dump(step)
        pid, size = self._logged
        self._pickled.seek(start := size if pid == os.getpid() else 0)
        with Path(self._log).open("ab" if start else "wb") as log:
            log.write(self._pickled.read())
        self._logged = os.getpid(), self._pickled.tell()


class _Call:
    """The trace function of one frame."""

    def __init__(self, tracer: _Tracer, frame: FrameType, usages: dict[int, Usage]) -> None:
        self.event, self._number = TraceEvent(Location("", 0)), 0
        self._tracer, self._heap, self._frame, self._usages = tracer, tracer.heap, frame, usages
        self._usage: Usage | None = None
        self._reached: list[tuple[str, Any]] = []
        """The values from which the present statement starts."""
        self._writers: dict[str, int] = {}
        self._latest: dict[int, int] = {}
        """For each line, its latest event."""
        self._control: tuple[int, ...] = ()
        self._is_open = self._is_raising = False

    def __call__(self, frame: FrameType, kind: str, argument: Any) -> "_Call":
        tracer = self._tracer
        if kind == "line":
            usage = self._usages.get(frame.f_lineno)
            if usage and (usage is not self._usage or not self._is_open):
                self._end_statement(usage.place.line)
                self._begin_statement(usage)
        elif kind == "exception" and not issubclass(argument[0], StopIteration):
            self._is_raising, self._control = True, (self._number,)
            self.event.raises, tracer.exception = argument[1] is not tracer.exception, argument[1]
        elif kind == "return" and tracer.calls:
            self._end_statement(0)
            tracer.calls.pop()
            if argument is not None:
                self._heap.store("return", argument)
            if tracer.calls:
                tracer.calls[-1].resume(self._number, argument)
        return self

    def enter(self) -> None:
        """Start or resume the call. Its arguments count as the caller's writes."""
        calls, code = self._tracer.calls, self._frame.f_code
        if calls:
            calls[-1].pause()
        if calls and not self._usage:
            self._control = (calls[-1]._number,)
            for name, value in self._frame.f_locals.items() if code.co_flags & _IS_FUNCTION else ():
                if name not in code.co_freevars:
                    self._writers[name] = calls[-1]._number
                    self._heap.store(name, value, is_variable=True)
        calls.append(self)

    def pause(self) -> None:
        """End the present event, as before a call or a read."""
        self._heap.attribute_to(self.event, self._number)
        if self._is_open and self._usage:
            self._heap.visit(self._reached, self._usage)
        self._is_open = False

    def resume(self, callee: int | None = None, result: object = None) -> None:
        """Go on with the present statement, as a new event."""
        if not self._usage:
            return
        before, self._is_open = self._number, True
        self.event, self._number = self._tracer.new_event(self._usage.place)
        self.event.data.add(before)
        if callee is not None and result is None:
            self.event.control = (callee,)
        elif callee is not None:
            self.event.data.add(callee)
            self._reached.append(("return", result))

    def roots(self) -> Iterator[Root]:
        code = self._frame.f_code
        for name, value in self._frame.f_locals.items() if code.co_flags & _IS_FUNCTION else ():
            yield Root(f"{code.co_name}.{name}", name, value, self._writers.get(name))

    def _begin_statement(self, usage: Usage) -> None:
        control, header = self._control, usage.statement.header
        if header and header.line in self._latest:
            control = tuple({*control, self._latest[header.line]})
        event, self._number = self._tracer.new_event(usage.place, control)
        self.event, self._usage, self._is_open, self._reached = event, usage, True, []
        own, shared, variables = self._frame.f_locals, self._frame.f_globals, self._heap.variables
        for name in usage.loaded:
            if name in own and own is not shared:
                is_free = name in self._frame.f_code.co_freevars
                value = own[name]
                writer = variables.get((None, name)) if is_free else self._writers.get(name)
            elif name in shared:
                value, writer = shared[name], variables.get((id(shared), name))
            else:
                continue
            self._reached.append((name, value))
            if writer is None or callable(value) or type(value) is ModuleType:
                continue
            if self._heap.is_instance(value):
                event.control += (writer,)
            else:
                event.data.add(writer)
        guards = self._tracer.guards
        for name in guards.keys() & (usage.attributes | usage.loaded):
            event.guards += tuple(guards[name].values())

    def _end_statement(self, next_line: int) -> None:
        usage, heap, number = self._usage, self._heap, self._number
        is_done = self._is_open and not self._is_raising
        self._is_raising = False
        self.pause()
        if not usage:
            return
        self._tracer.arcs.add((usage.place, next_line))
        self._latest[usage.place.line] = number
        if usage.statement.is_branch:
            self._control = (number,)
            for name in usage.guarded:
                self._tracer.guards.setdefault(name, {})[usage.place] = number
        own, shared = self._frame.f_locals, self._frame.f_globals
        for name, is_shared in usage.stored.items() if is_done else ():
            if name in own and own is not shared:
                self._writers[name] = number
                if is_shared:
                    heap.variables[None, name] = number
                heap.store(name, own[name], is_variable=True)
            elif name in shared and is_shared:
                heap.variables[id(shared), name] = number
                heap.store(name, shared[name], is_variable=True)
