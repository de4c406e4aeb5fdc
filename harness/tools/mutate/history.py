"""What is known of one subject's sessions and mutants, kept in the cache for the next run.

All of it is dropped when the program's files change. What a session showed holds for as long as
that session is unchanged, so a new case costs only the runs of the survivors.
"""

import time
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from harness.coverage.model import Subject
from harness.mutate.copies import files_in_reach
from harness.mutate.execution import Baseline, Fate
from harness.mutate.mutants import Mutant

from harness import cache
from harness.run.environment import isolated_environment
from harness.suite.model import Case, Program

_SECONDS_BETWEEN_SAVES = 2
_WHATEVER_THE_CASE = ""


class History:
    def __init__(self, program: Program, subject: Subject, *, is_fresh: bool) -> None:
        self._key = _key(program, subject)
        kept = ({} if is_fresh else cache.read(self._key)) or {}
        self._baselines: dict[str, list[Any]] = kept.get("baselines", {})
        self._fates: dict[str, dict[str, str]] = kept.get("fates", {})
        self._searches: dict[str, int] = kept.get("searches", {})
        self._case_keys: dict[str, str] = {}
        self._saved = time.monotonic()

    def baseline(self, case: Case) -> Baseline | None:
        kept = self._baselines.get(self._case_key(case))
        return Baseline(*kept) if kept else None

    def add_baseline(self, case: Case, baseline: Baseline) -> None:
        self._baselines[self._case_key(case)] = list(astuple(baseline))

    def fate(self, mutant: Mutant, case: Case | None) -> Fate | None:
        """Return how a mutant fared on a case. Without a case, that says whether it is valid."""
        kept = self._fates.get(str(mutant.number), {}).get(self._case_key(case))
        return Fate(kept) if kept else None

    def add_fate(self, mutant: Mutant, case: Case | None, fate: Fate) -> None:
        self._fates.setdefault(str(mutant.number), {})[self._case_key(case)] = fate.value
        if time.monotonic() > self._saved + _SECONDS_BETWEEN_SAVES:
            self.save()

    def searches(self, mutant: Mutant) -> int:
        """Return how often an input that kills the mutant has been sought."""
        return self._searches.get(str(mutant.number), 0)

    def add_search(self, mutant: Mutant) -> None:
        self._searches[str(mutant.number)] = self.searches(mutant) + 1

    def forget(self, mutant: Mutant) -> None:
        self._fates.pop(str(mutant.number), None)

    def save(self) -> None:
        kept = {"baselines": self._baselines, "fates": self._fates}
        cache.write(self._key, kept | {"searches": self._searches})
        self._saved = time.monotonic()

    def _case_key(self, case: Case | None) -> str:
        if case is None:
            return _WHATEVER_THE_CASE
        if case.name not in self._case_keys:
            self._case_keys[case.name] = cache.fingerprint(replace(case, origin=""))[:16]
        return self._case_keys[case.name]


def _key(program: Program, subject: Subject) -> str:
    """Return a digest of all that decides a verdict, besides the case and the mutant."""
    implementation = subject.implementation
    surroundings: object = None  # A bundle's modules are unpacked anew for each command.
    if not subject.is_in_bundle:
        _, files = files_in_reach(subject.entry, implementation.isolation.suite)
        data = [each for each in files if each.name != "conformance.toml"]
        passed = isolated_environment(implementation.isolation, Path(), Path())
        how = implementation.command, implementation.env, implementation.isolation.has_fresh_home
        surroundings = how, passed, data
    checks = program.checks and sorted(program.checks.parent.glob("*.py"))
    texts = [file.text for file in subject.files]
    parts = (subject.name, texts, surroundings, checks, program.known, program.rules)
    return cache.fingerprint("mutate", *parts)
