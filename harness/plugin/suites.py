"""The hooks that make pytest collect suites."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from harness.plugin.items import CAVEAT, CaseFile
from harness.run.pool import Pool
from harness.suite.folder import Suite
from harness.suite.model import Program, SuiteError
from harness.suite.selection import runnable
from harness.text import visible


class Suites:
    def __init__(self, named: Sequence[Path], configured: Sequence[Path]) -> None:
        """Those `named` on the command line run even beside paths that point elsewhere."""
        self._named = list(map(_sessions, named))
        self._folders = list(dict.fromkeys([*self._named, *map(_sessions, configured)]))
        self._programs = cache(_programs)
        self._pool = Pool(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        config = session.config
        has_paths = config.args_source is pytest.Config.ArgsSource.ARGS
        paths = [_normal(config.invocation_params.dir / a.partition("::")[0]) for a in config.args]
        for folder in self._named if has_paths else self._folders:
            if not any(path.is_relative_to(folder) for path in paths):
                self._programs(folder)  # Or a wrong folder would only be "not found".
                config.args.append(str(folder))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        """A program named `build` or `dist` is not to be passed over, as pytest would."""
        folder = collection_path.parent
        ignored = [config.invocation_params.dir / each for each in config.getoption("ignore") or ()]
        is_program = folder in self._folders and collection_path.name in self._programs(folder)
        return False if is_program and collection_path not in ignored else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> CaseFile | None:
        folder = file_path.parent.parent
        if folder not in self._folders:
            return None
        program = self._programs(folder).get(file_path.parent.name, {}).get(file_path.name)
        if program is None:
            return None
        return CaseFile.from_parent(parent, path=file_path, pool=self._pool, program=program)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for report in terminalreporter.getreports("passed"):
            for name, text in report.user_properties:
                if name == CAVEAT:
                    terminalreporter.line(f"{visible(report.nodeid)}: {text}", yellow=True)

    def pytest_unconfigure(self) -> None:
        self._pool.close()


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _sessions(root: Path) -> Path:
    return _normal(root / "sessions")


def _programs(sessions: Path) -> dict[str, dict[str, Program]]:
    """By the names of its folder and of a `.screen` there, the program with that case alone.

    A suite that is wrong anywhere stops the run, as it does `eml-harness check`.
    """
    try:
        suite = Suite.open(Path(os.path.relpath(sessions.parent)))
        programs = runnable(list(map(suite.program, suite.names)), ())
    except SuiteError as error:
        raise pytest.UsageError(*map(visible, error.args)) from None
    return {
        program.name: {f"{c.name}.screen": replace(program, cases=(c,)) for c in program.cases}
        for program in programs
    }
