"""The search for programs on which implementations of EML disagree.

Programs are generated in batches, each with a seed of its own, and their results are taken in
order. So what is tried and what is found depend neither on timing nor on the number of workers.
"""

import importlib
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

import eml_interp
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner
from harness.search.budget import Budget
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.selection import require_names
from harness.text import counted
from harness.tools.fuzz.engines import (
    ENGINES,
    Execution,
    behaviour_groups,
    execute_all,
    repeatable_status,
)
from harness.tools.fuzz.programs import programs
from harness.tools.fuzz.reduction import Construct, construct_of, reduce_program

_BATCH = 100
_SHRINKING_SECONDS = 120


@dataclass(frozen=True)
class FuzzOptions:
    suite: Suite
    names: tuple[str, ...]
    seed: int
    has_matrices: bool
    is_portable: bool


@dataclass
class FailingProgram:
    text: str
    runs: dict[str, Execution]
    construct: Construct
    is_shrunk: bool
    """Whether shrinking ran to its end."""
    duplicates: int = 0
    """How many later programs have its construct, and divide the implementations as it does."""


@dataclass
class FuzzResult:
    tried: int = 0
    distinct: set[int] = field(default_factory=set)
    declined: Counter[str] = field(default_factory=Counter)
    """How many programs each implementation declined."""
    compared: set[str] = field(default_factory=set)
    """The implementations that were compared with another on at least one program."""
    findings: list[FailingProgram] = field(default_factory=list)
    is_interrupted: bool = False
    """Whether Ctrl-C ended the search after it had found something."""

    def never_compared(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self.compared]

    def count(self, text: str, runs: dict[str, Execution]) -> None:
        self.tried += 1
        self.distinct.add(hash(text))
        self.declined.update(name for name, run in runs.items() if run.is_declined)
        if len(answered := [name for name, run in runs.items() if not run.is_declined]) > 1:
            self.compared.update(answered)

    def count_duplicate(self, text: str, runs: dict[str, Execution]) -> bool:
        """Count a failing program with an earlier finding, and say whether there was one for it."""
        construct, groups = construct_of(text), behaviour_groups(runs)
        for finding in self.findings:
            if finding.construct <= construct and behaviour_groups(finding.runs) == groups:
                finding.duplicates += 1
                return True
        return False


def compared_names(suite: Suite, names: Sequence[str]) -> tuple[str, ...]:
    """Return the implementations of EML that `--impl` names, or else all."""
    present = [*ENGINES, *(each.name for each in suite.config.commands if each.runs_eml)]
    require_names("--impl", names, present, "not an engine, nor a command that uses {entry}")
    if len(set(names)) == 1:
        raise SuiteError(f"--impl {names[0]}: name a second implementation to compare it with")
    return tuple(name for name in present if name in names or not names)


def fuzz(
    pool: Pool, options: FuzzOptions, count: int, wanted: int, budget: Budget, show: OnProgress
) -> FuzzResult:
    """Compare on `count` programs, or until there are `wanted` findings or the time is up."""
    sizes = enumerate(min(_BATCH, count - start) for start in range(0, count, _BATCH))
    makers = (partial(_generate, options, *each) for each in sizes)
    batches = pool.in_order(makers, pool.jobs, budget.deadline)
    tasks = (partial(_compare, options, text) for text in chain.from_iterable(batches))
    result = FuzzResult()
    try:
        pool.map([partial(_compare, options, "pass\n")], budget.deadline)  # Can each one start?
        for text, runs in pool.in_order(tasks, 2 * pool.jobs, budget.deadline):
            result.count(text, runs)
            if _disagree(runs) and not result.count_duplicate(text, runs):
                show(result.tried / count, "shrinking a disagreement")
                [finding] = pool.map([partial(_shrink, options, text, runs)])
                if not result.count_duplicate(finding.text, finding.runs):
                    result.findings.append(finding)
                if len(result.findings) == wanted:
                    break
            found = counted(len(result.findings), "finding")
            show(result.tried / count, f"{result.tried:,} of {count:,} programs, {found}")
    except OutOfTime:
        pass
    except KeyboardInterrupt:
        if not result.findings:
            raise
        result.is_interrupted = True
    return result


def _generate(options: FuzzOptions, batch: int, size: int, _runner: Runner) -> list[str]:
    """Return the distinct programs of one batch, shortest first, since those shrink soonest."""
    texts: dict[str, None] = {}

    def is_last(text: str) -> bool:
        if _is_allowed(options, text):
            texts[text] = None
        return len(texts) >= size

    settings = hypothesis.settings(
        max_examples=2 * size + 10,  # Hypothesis repeats about one program in five.
        phases=[hypothesis.Phase.generate],
        database=None,
        derandomize=False,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    strategy = programs(has_matrices=options.has_matrices, is_portable=options.is_portable)
    chance = random.Random(f"{options.seed}/{batch}")
    with tempfile.TemporaryDirectory(prefix="eml-fuzz-") as home, suppress(NoSuchExample):
        set_hypothesis_home_dir(home)  # Otherwise it leaves a folder in the working directory.
        hypothesis.find(strategy, is_last, settings=settings, random=chance)
    return sorted(list(texts)[:size], key=len)


def _is_allowed(options: FuzzOptions, text: str) -> bool:
    diagnostics = eml_interp.check(text, portable=True) if options.is_portable else []
    return not any(each.code == "W_UPSTREAM_REJECTS" for each in diagnostics)


def _disagree(runs: dict[str, Execution]) -> bool:
    return len(behaviour_groups(runs)) > 1


def _compare(options: FuzzOptions, text: str, runner: Runner) -> tuple[str, dict[str, Execution]]:
    """Run a program on every implementation. A disagreement is confirmed in fresh processes."""
    _import_libraries(options)
    try:
        eml_interp.parse(text)
    except eml_interp.CompileError as error:  # Both engines refusing it is no agreement.
        raise SuiteError(f"a generated program does not compile: {error}") from None
    run = partial(execute_all, runner, options.suite, options.names, text)
    runs = run()
    return text, run(may_fork=False) if _disagree(runs) else runs


def _shrink(
    options: FuzzOptions, text: str, original: dict[str, Execution], runner: Runner
) -> FailingProgram:
    _import_libraries(options)
    # Two implementations are enough to show a disagreement, and the engines are the quickest.
    groups = behaviour_groups(original)[:2]
    pair = tuple(min(group, key=lambda name: name not in ENGINES) for group in groups)
    allowed = {0, 1} if repeatable_status(runner, text) else {0}

    def still_disagree(text: str) -> bool:
        """Test a candidate. After one that raises no exception, those that do are not compared."""
        status = repeatable_status(runner, text) if _is_allowed(options, text) else None
        if status not in allowed or not _disagree(execute_all(runner, options.suite, pair, text)):
            return False
        allowed.intersection_update({0, status})
        return True

    smallest, _, is_minimal = reduce_program(text, still_disagree, Budget(_SHRINKING_SECONDS))
    runs = execute_all(runner, options.suite, options.names, smallest, may_fork=False)
    if not _disagree(runs):
        return FailingProgram(text, original, construct_of(text), is_shrunk=False)
    return FailingProgram(smallest, runs, construct_of(smallest), is_minimal)


def _import_libraries(options: FuzzOptions) -> None:
    """Import what programs use once in the worker, and not in every run that it forks."""
    for module in ("asyncio", *(["numpy"] if options.has_matrices else [])):
        importlib.import_module(module)
