"""The loop that runs the sessions, and then inputs that are planned from all that came before."""

import math
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice, takewhile
from pathlib import Path
from random import Random

from harness.instrument.features import Place
from harness.run.determinism import with_defaults
from harness.run.model import SLOWDOWN, Ending
from harness.run.pool import Pool, Task
from harness.search.attempt import FILES_OF_A_GUIDE, Attempt, Outcome, run_planned, run_solver
from harness.search.budget import Budget
from harness.search.corpus import Corpus
from harness.search.known_changes import KnownChanges
from harness.search.plan import Plan
from harness.search.target import BoundedInput, Target, subject_or_none
from harness.search.variation import Vocabulary
from harness.source.subject import SourceFile, Subject
from harness.suite.model import DEFAULT_TIMEOUT, Case, Implementation, Input, Program

_ROUNDS = ((6, 2), (24, 4), (None, 8))
"""How many tasks, and how many are planned ahead: few at first, when each teaches much."""
_THOROUGH_EVERY, _AUDIT_EVERY, _SOLVE_EVERY, _REWEIGH_EVERY = 25, 400, 24, 6
_LENGTHS, _LENGTHS_ON_A_TERMINAL = (60, 120, 200, 300, 400), (5, 5, 10, 10, 20, 20, 60)
_MOST_FALLBACKS, _AFTER_A_REPLAY = 3, 10
_LARGEST_SOURCE = 2**18
_SEEDS = 10_000
_FIRST = BoundedInput(with_defaults(Input()), DEFAULT_TIMEOUT)
"""With no session to say whether the program draws numbers or reads the time, both are pinned."""


class Search:
    """The inputs follow from the seed and the sessions, whatever the number of workers."""

    def __init__(
        self,
        pool: Pool,
        program: Program,
        seed: int,
        unwatched: Sequence[Implementation] = (),
        *,
        keeps_steps: bool = False,
    ) -> None:
        """All the program's implementations are compared. The `unwatched` may steer it too.

        With `keeps_steps`, every outcome has its runs with probes, and none is run again without.
        """
        self.program = program
        subjects: dict[Path | None, Subject | None] = {}
        for each in sorted((*program.implementations, *unwatched), key=lambda i: bool(i.engine)):
            if each.source not in subjects:
                subjects[each.source] = subject_or_none(program, each)
        self.subjects = list(filter(None, subjects.values()))
        """Those that steer the search: the Python ports, and then the EML."""
        self.targets = [Target.of(each, subjects[each.source]) for each in program.implementations]
        self.guides = [Target.of(each.implementation, each) for each in self.subjects]
        texts = [file.text for each in self.subjects for file in each.files]
        self.corpus = Corpus(Vocabulary.of([*texts, *_named_files(program.implementations)]))
        self.known = KnownChanges()
        self.replays = deque[BoundedInput]()
        """Inputs to try before any new ones."""
        self.starts: list[BoundedInput] = []
        """The sessions in which the program asks for input."""
        self.types_end_of_file = False
        self._keeps_steps = keeps_steps
        self._pool = pool
        self._chance = Random(seed)
        self._slowest = 0.0
        self._fallbacks = Counter[str]()
        self._planned = count()

    def file_of(self, place: Place) -> tuple[Subject, SourceFile]:
        subject = self.subjects[place.file // FILES_OF_A_GUIDE]
        return subject, subject.files[place.file % FILES_OF_A_GUIDE]

    def sessions(self, cases: Sequence[Case], budget: Budget) -> Iterator[Outcome]:
        """Run each case, or with none an empty input, and learn from it."""
        inputs = [*map(BoundedInput.of, cases)] or [_FIRST]
        tasks = (partial(run_planned, each) for each in self._session_attempts(inputs))
        for index, [outcome] in enumerate(self._pool.in_order(tasks, 2, budget.deadline)):
            self._learn(outcome, is_session=True)
            if reads(cases[index]) if cases else outcome.is_waiting:
                self.starts.append(replace(inputs[index], usual_output=0))
                self._slowest = max([self._slowest, *(s or 0 for _, s in outcome.ran.values())])
            self.types_end_of_file |= inputs[index].input.has_eof
            yield outcome
        by_lines = [each for each in self.starts if not each.input.is_keys]
        if by_lines and not self.types_end_of_file:  # It does if that alone ends a run well.
            alone = by_lines[0].within(self._slowest).with_lines((), eof=True)
            [(run, *_)] = self._pool.map(
                [partial(self.targets[0].run, given=alone)], budget.deadline
            )
            self.types_end_of_file = run.ending is Ending.EXITED and run.status == 0

    def outcomes(
        self, budget: Budget, focus: Collection[Place] = (), grace: float = 0
    ) -> Generator[Outcome]:
        """Run the replays and then new inputs, with most weight on the places in `focus`.

        When the budget is spent, the tasks under way get `grace` seconds to finish. Then they are
        ended together with their workers, and `OutOfTime` is raised.
        """
        tasks = takewhile(lambda _: budget.left, self._tasks(focus))
        for size, ahead in _ROUNDS if self.starts else ():
            for found in self._pool.in_order(islice(tasks, size), ahead, budget.deadline + grace):
                for outcome in found:
                    self._learn(outcome)
                    yield outcome

    def features_of(self, given: BoundedInput) -> Mapping[int, int]:
        return self.outcomes_of([given])[0].features

    def outcomes_of(
        self, inputs: Iterable[BoundedInput], deadline: float = math.inf
    ) -> list[Outcome]:
        """Run inputs just as they are, and learn nothing from them."""
        attempts = (
            self._attempt(each, Plan(each.lines, has_eof=each.input.has_eof)) for each in inputs
        )
        return [
            each for [each] in self._pool.map((partial(run_planned, a) for a in attempts), deadline)
        ]

    def variations(self, given: BoundedInput, count: int, budget: Budget) -> Iterator[Outcome]:
        """Run inputs that differ from `given` in one line, and learn nothing from them."""
        lines, has_eof = given.lines, given.input.has_eof
        plans = [
            Plan(lines[:place] + lines[place + 1 :], has_eof=has_eof) for place in range(len(lines))
        ][-count // 4 :]
        plain = replace(self.corpus.plain_plan(self._chance), start=lines, has_eof=has_eof)
        while lines and len(plans) < count:
            varied = frozenset([self._chance.randrange(len(lines))])
            plans.append(replace(plain, varied=varied, seed=self._chance.getrandbits(64)))
        self._chance.shuffle(plans)
        tasks = (partial(run_planned, self._attempt(given, plan)) for plan in plans)
        for [outcome] in self._pool.in_order(takewhile(lambda _: budget.left, tasks), 4):
            yield outcome

    def replay(self, inputs: Iterable[BoundedInput]) -> None:
        self.replays.extend(inputs)

    def compare_with(self, edited: Implementation) -> None:
        """From now on hold this against the first implementation, in place of the others."""
        self.program = replace(
            self.program, implementations=(self.program.implementations[0], edited)
        )
        self.targets[1:] = [Target(edited)]

    def allow_more_time(self) -> None:
        self._slowest += 1 / SLOWDOWN

    def forbid_forks(self, names: Collection[str]) -> None:
        for targets in (self.targets, self.guides):
            targets[:] = (replace(t, may_fork=False) if t.name in names else t for t in targets)

    def _learn(self, outcome: Outcome, is_session: bool = False) -> None:
        """An input is built on only as far as all agree on it."""
        sound = min((len(each.lines) for each in outcome.suspicions), default=math.inf)
        if outcome.is_undecided:
            self.corpus.is_tame = True
        else:
            self.corpus.learn(outcome, math.inf if is_session else sound, self._chance, is_session)
        for name in outcome.ran:
            self._fallbacks[name] = self._fallbacks[name] + 1 if name in outcome.fell_back else 0
        often = (name for name, count in self._fallbacks.items() if count >= _MOST_FALLBACKS)
        self.forbid_forks({*outcome.unfaithful, *often})

    def _attempt(self, start: BoundedInput, plan: Plan) -> Attempt:
        is_alone = len(self.guides) == 1 and all(
            each.implementation.engine for each in self.targets
        )
        targets, guides = tuple(self.targets), tuple(self.guides)
        return Attempt(
            self.program,
            targets,
            guides,
            start,
            plan,
            self.known,
            is_alone,
            keeps_steps=self._keeps_steps,
        )

    def _session_attempts(self, sessions: Iterable[BoundedInput]) -> Iterator[Attempt]:
        """Audit the first, and the first that types with each setting, such as arguments."""
        settings: list[Input | None] = []
        for each in sessions:
            attempt = self._attempt(each, Plan(each.lines, has_eof=each.input.has_eof))
            setting = each.setting if each.lines else None
            is_first = not settings or bool(setting and setting not in settings)
            settings.append(setting)
            yield (
                attempt
                if self._keeps_steps
                else replace(attempt, is_thorough=True, is_audited=is_first)
            )

    def _tasks(self, focus: Collection[Place]) -> Iterator[Task[list[Outcome]]]:
        for since, number in enumerate(self._planned):
            if number < _ROUNDS[1][0] or since % _REWEIGH_EVERY == 0:
                self.corpus.reweigh(focus)
            given, plan = self._next_input(number)
            is_due = number % _SOLVE_EVERY == 2 and self.guides and not self.replays
            if is_due and (example := self.corpus.to_solve(self._chance)):
                attempt = self._attempt(example.within(self._slowest), replace(plan, has_eof=False))
                guide = self.guides[number // _SOLVE_EVERY % len(self.guides)]
                yield partial(run_solver, attempt, guide, frozenset(self.corpus.shortest))
                continue
            if self.replays:
                given = self.replays.popleft()
                plan = replace(
                    plan, start=given.lines, varied=frozenset(), has_eof=given.input.has_eof
                )
                plan = replace(plan, length=0 if plan.has_eof else _AFTER_A_REPLAY)
            attempt = self._attempt(given.within(self._slowest), plan)
            is_untried = not (number or any(each.lines for each in self.starts))
            is_audited = is_untried or number % _AUDIT_EVERY == 2 * _THOROUGH_EVERY - 1
            if not self._keeps_steps and (is_audited or (number + 1) % _THOROUGH_EVERY == 0):
                attempt = replace(attempt, is_thorough=True, is_audited=is_audited)
            yield partial(run_planned, attempt)

    def _next_input(self, number: int) -> tuple[BoundedInput, Plan]:
        """The first are short, as a shallow fault is quicker to find and to shrink in those."""
        chance, is_quick = self._chance, all(each.forks(self.starts[0]) for each in self.targets)
        length = min(
            chance.choice(_LENGTHS if is_quick else _LENGTHS_ON_A_TERMINAL), 4 + 4 * number
        )
        given, plan = self.corpus.plan(self.starts, length, chance)
        if given.input.seed is not None and chance.random() < 0.7:
            given = given.with_seed(chance.randrange(_SEEDS))
        if self.types_end_of_file and not given.input.is_keys and chance.random() < 0.2:
            plan = replace(plan, length=int(chance.random() ** 3 * length), has_eof=True)
        return given, plan


def reads(session: Case) -> bool:
    return bool(session.input.keystrokes) or session.expected.is_waiting


def _named_files(implementations: Iterable[Implementation]) -> Iterator[str]:
    """Yield the text files that commands in other languages name."""
    for each in implementations:
        for word in () if each.source else (*each.command, *each.build):
            with suppress(OSError, ValueError):
                file = Path(word)
                if file.is_absolute() and file.is_file() and file.stat().st_size <= _LARGEST_SOURCE:
                    yield file.read_text("utf-8")
