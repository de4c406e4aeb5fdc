"""The instruments of `coverage`: counters in the interpreter, and coverage.py for a port.

Each logs one record at the end of the run: what it has counted, and the files that were imported.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import eml_interp
from harness.instrument.hooks import at_end, replace_main

_Log = Callable[[object], None]


class EmlMeter:
    """Logs how often each node ran, or came out each way: by its file, line, column and outcome."""

    def start(self, log: _Log, entry: str, args: tuple[str, ...]) -> None:
        counting = _Counting()
        at_end(log, lambda: log((dict(counting.counts), _imported_files())))
        replace_main(lambda: eml_interp.run(entry, args, probes=counting))


class _Counting:
    def __init__(self) -> None:
        self.counts = Counter[object]()

    def statement(self, file: str, node: "eml_interp.nodes.Node") -> Callable[[], None]:
        counts, key = self.counts, counter_key(file, node, None)

        def count() -> None:
            counts[key] += 1

        return count

    def decision(self, file: str, node: "eml_interp.nodes.Node") -> Callable[[bool], None]:
        counts, keys = self.counts, [counter_key(file, node, each) for each in (False, True)]

        def count(truth: bool) -> None:
            counts[keys[truth]] += 1

        return count

    def comparison(self, file: str, node: object) -> Callable[[object, object], None]:
        return lambda left, right: None


def counter_key(file: str, node: "eml_interp.nodes.Node", outcome: bool | None) -> str:
    """Nested `?:` may start at one place, so a node's last child is part of its name."""
    *_, last = node, *eml_interp.nodes.children(node)
    return f"{file.rpartition('/')[2]} {type(node).__name__} {node.at} {last.at} {outcome}"


class PortMeter(NamedTuple):
    """Logs the jumps from line to line that coverage.py has seen in each file."""

    library: str
    """Where coverage.py is installed."""
    files: tuple[str, ...]

    def start(self, log: _Log, entry: str, args: tuple[str, ...]) -> None:
        sys.path.append(self.library)
        try:
            import coverage
        finally:
            sys.path.pop()
        warnings.simplefilter("ignore", coverage.exceptions.CoverageWarning)
        folders = list({file.rpartition("/")[0]: None for file in self.files})
        collector = coverage.Coverage(None, branch=True, config_file=False, source_dirs=folders)

        def finish() -> None:
            data = collector.get_data()
            log(([data.arcs(file) or [] for file in self.files], _imported_files()))

        at_end(log, finish)
        collector.start()


def _imported_files() -> list[str]:
    """Leave out Python's own modules, and those that the measuring needs."""
    own = sys.stdlib_module_names | {"coverage", "eml_interp", "harness"}
    modules = [
        module for name, module in sys.modules.copy().items() if name.split(".")[0] not in own
    ]
    files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    return [file for file in files if isinstance(file, str)]
