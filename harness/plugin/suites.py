"""The hooks by which pytest collects suites. A case is a file, with a test for each run."""

import os
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import Any

import pytest

from harness.api.check import CheckRequest
from harness.plugin import SuiteWarning
from harness.report.console import case_lines
from harness.report.output import plain
from harness.report.view import View, caveats
from harness.run.pool import Pool
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation, Selection
from harness.text import visible
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, RunKey, check_programs

_CAVEAT, _EXCUSED = "eml-caveat", "eml-excused"


@dataclass(frozen=True)
class _LoadedSuite:
    cases: dict[str, dict[str, Selection]]
    """By the names of a program and of a `.screen` file, the program with only that case."""
    mistakes: Sequence[str]
    warnings: Sequence[str]


class CaseFile(pytest.File):
    def __init__(self, *, pool: Pool, selection: Selection, **options: Any) -> None:
        """`selection` holds only the case that this file records."""
        super().__init__(**options)
        self.pool = pool
        self.selection = selection

    def collect(self) -> Iterator["RunItem"]:
        for each in self.selection.program.implementations:
            yield RunItem.from_parent(self, name=visible(each.name), file=self, implementation=each)


class RunItem(pytest.Item):
    def __init__(self, *, file: CaseFile, implementation: Implementation, **options: Any) -> None:
        super().__init__(**options)
        self._file = file
        self._implementation = implementation
        self._label = visible(file.selection.program.target(file.selection.cases[0]))
        self.add_marker("eml")
        self.extra_keyword_matches.add(self._label)

    def runtest(self) -> None:
        selection = self._file.selection
        report = self._check(selection.only([self._implementation.name]))
        [row] = report.rows
        if row.lacks_typed_at:  # Only the other implementations can say where it is to read.
            [row] = self._check(selection, row.by_run).rows
        [result] = [
            each for each in row.results if each.implementation == self._implementation.name
        ]
        self.user_properties += [(_CAVEAT, caveat) for caveat in caveats(result)]
        # Under `-W error` a warning fails the test, but must not hide a divergence.
        with suppress(SuiteWarning) if result.verdict.is_failure else nullcontext():
            for each in report.run_warnings:
                _warn(each, self.path)
        if result.verdict.is_failure:
            # The other implementations are run too, so that the odd one out can be named.
            [row] = self._check(selection, row.by_run).rows
        if result.verdict is Verdict.EQUAL:
            return
        failure = View.of(Report((row,), ())).cases[0].failures[result.implementation]
        failure.same_as = None  # Each test is read by itself.
        if result.verdict is Verdict.KNOWN:
            self.user_properties.append((_EXCUSED, plain(case_lines([failure]))))
            pytest.xfail(visible(result.known_reason or ""))
        pytest.fail(plain(case_lines([failure])), pytrace=False)

    def _check(
        self, selection: Selection, earlier: Mapping[RunKey, Result] | None = None
    ) -> Report:
        try:
            report = check_programs(self._file.pool, [selection], earlier=earlier)
            if not report.errors:
                return report
            faults = report.errors
        except SuiteError as error:
            faults = error.args
        pytest.fail(visible("; ".join(faults)), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return visible(str(self.path)), 0, f"{self._label} under {self.name}"


class MistakeItem(pytest.Item):
    """Something in a suite that cannot be checked. It fails, and the other tests still run."""

    def __init__(self, *, mistake: str, **options: Any) -> None:
        super().__init__(**options)
        self._mistake = mistake
        self.add_marker("eml")

    def runtest(self) -> None:
        pytest.fail(visible(self._mistake), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return visible(str(self.path)), 0, self.name


class Suites:
    def __init__(self, named: Sequence[Path], configured: Sequence[Path]) -> None:
        """Suites `named` on the command line run even if pytest is also given other paths."""
        self._named = list(map(_sessions, named))
        self._folders = list(dict.fromkeys([*self._named, *map(_sessions, configured)]))
        self._load = cache(_load)
        self._entered: set[Path] = set()  # Folders that pytest would skip but for a suite in them.
        self._collected: list[Path] = []
        self._pool = Pool(1)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if shared := getattr(session.config, "workerinput", {}).get("eml_builds"):
            self._pool = Pool(1, builds=Path(shared))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Let xdist's workers on this machine share one run of each build step."""
        if node.gateway.spec.popen:
            node.workerinput["eml_builds"] = str(self._pool.builds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        config = session.config
        has_paths = config.args_source is pytest.Config.ArgsSource.ARGS
        paths = [_normal(config.invocation_params.dir / a.partition("::")[0]) for a in config.args]
        for folder in self._folders:
            if not any(path.is_relative_to(folder) for path in paths):
                is_wanted = folder in self._named or any(map(folder.is_relative_to, paths))
                if (has_paths and not is_wanted) or _is_excluded(folder, config):
                    continue
                config.args.append(str(folder))
            suite = self._load(folder)  # Otherwise a wrong folder would only be "not found".
            self._collected.append(folder)
            try:  # Under xdist, only the controller warns.
                for message in () if hasattr(config, "workerinput") else suite.warnings:
                    _warn(message, folder.parent)
            except SuiteWarning:
                raise pytest.UsageError(*map(visible, suite.warnings)) from None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        """Add the mistakes last, so that no selection of a suite's tests passes in spite of one."""
        has_runs = any(isinstance(item, RunItem) for item in items)
        for folder in self._collected if has_runs or not items else ():
            for mistake in self._load(folder).mistakes:
                name = f"mistake-{sum(isinstance(item, MistakeItem) for item in items) + 1}"
                place = {"path": folder, "nodeid": f"{visible(os.path.relpath(folder))}::{name}"}
                items.append(MistakeItem.from_parent(session, name=name, mistake=mistake, **place))

    @pytest.hookimpl(wrapper=True)
    def pytest_ignore_collect(
        self, collection_path: Path, config: pytest.Config
    ) -> Generator[None, bool | None, bool | None]:
        """Enter folders such as `build` or `.hidden` for a suite or a program, and for no more."""
        is_ignored, path = (yield), collection_path
        if any(folder.is_relative_to(path) for folder in self._folders):
            if is_ignored and not _is_excluded(path, config):
                self._entered.add(path)
                return False
        elif path.parent in self._folders and path.name in self._load(path.parent).cases:
            if any(fnmatch(path.name, each) for each in config.getini("norecursedirs")):
                return _is_excluded(path, config)
        elif path.parent.parent not in self._folders and not self._entered.isdisjoint(path.parents):
            return True
        return is_ignored

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> CaseFile | None:
        folder = file_path.parent.parent
        if folder not in self._folders:
            return None
        selection = self._load(folder).cases.get(file_path.parent.name, {}).get(file_path.name)
        if selection is None:
            return None
        new = partial(
            CaseFile.from_parent, parent, path=file_path, pool=self._pool, selection=selection
        )
        file = new()
        # Neither XML nor xdist can carry a name that is not UTF-8.
        return file if file.nodeid.isprintable() else new(nodeid=visible(file.nodeid))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, RunItem):
            # The keywords hold the names of its file and folders, which may not be UTF-8.
            report.keywords = dict.fromkeys(map(visible, report.keywords), 1)
        return report

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for outcome in ("passed", "xfailed", "failed"):
            for report in terminalreporter.getreports(outcome):
                for name, text in getattr(report, "user_properties", ()):
                    if name == _CAVEAT:
                        terminalreporter.line(f"{visible(report.nodeid)}: {text}", yellow=True)
                    elif name == _EXCUSED:
                        terminalreporter.line(str(text), yellow=True)

    def pytest_unconfigure(self) -> None:
        self._pool.close()


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _sessions(root: Path) -> Path:
    return _normal(root / "sessions")


def _is_excluded(path: Path, config: pytest.Config) -> bool:
    """Say whether `--ignore` or `--ignore-glob` names the path, or a folder that it is in."""
    here = config.invocation_params.dir
    ignored = [_normal(here / each) for each in config.getoption("ignore") or ()]
    globs = [str(_normal(here / each)) for each in config.getoption("ignore_glob") or ()]
    return any(
        each in ignored or any(fnmatch(str(each), glob) for glob in globs)
        for each in (path, *path.parents)
        if not here.is_relative_to(each)
    )


def _load(sessions: Path) -> _LoadedSuite:
    """Read a suite. One in which nothing can be run stops pytest."""
    try:
        with CheckRequest(Path(os.path.relpath(sessions.parent)), (), (), 1).plan() as plan:
            cases = {
                each.program.name: {
                    f"{case.name}.screen": replace(each, cases=(case,)) for case in each.cases
                }
                for each in plan.selections
            }
            return _LoadedSuite(cases, [*plan.unreadable, *plan.slips], plan.warnings)
    except SuiteError as error:
        raise pytest.UsageError(*map(visible, error.args)) from None


def _warn(message: str, place: Path) -> None:
    warnings.warn_explicit(visible(message), SuiteWarning, visible(str(place)), 0)
