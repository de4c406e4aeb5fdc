"""The loop that runs the sessions, then inputs planned from all that came before."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice, takewhile
from random import Random

from harness.explore.attempt import Attempt, Outcome, TaskResult, run_planned, run_solver
from harness.explore.corpus import Corpus
from harness.explore.features import SECOND_BOUND
from harness.explore.generator import Plan
from harness.explore.guide import Guide, source_texts
from harness.explore.known import KnownChanges
from harness.explore.planner import Planner
from harness.explore.queue import share_of
from harness.explore.vocabulary import vocabulary_of
from harness.run.model import SLOWDOWN, BoundedInput, Ending
from harness.run.pool import Pool, Task
from harness.run.runner import can_fork
from harness.suite.model import DEFAULT_TIMEOUT, Case, Input, Program

_ROUNDS = ((6, 2), (16, 4), (48, 8), (None, 16))
"""How many tasks, and how many are planned ahead: few at first, when each teaches much."""
_THOROUGH_EVERY, _HINTS_EVERY, _AUDIT_EVERY, _REVIEW_EVERY = 6, 4, 100, 6
_TAILS, _TAILS_ON_A_TERMINAL = (10, 40, 40, 100, 100, 250), (5, 5, 10, 10, 20, 20, 60)
"""How many lines the generator adds to a draft."""
_LONGEST_INPUT = 600
_EARLY = 24
_LEAST_EFFORT, _SPARE = 200_000, 2
_MOST_FALLBACKS = 3


class Search:
    """The inputs follow from the seed and the corpus, whatever the number of workers."""

    def __init__(self, pool: Pool, program: Program, guides: Sequence[Guide], seed: int) -> None:
        self.program = replace(program, cases=(), recordings=())
        self.guides = list(guides)
        """Those that steer the search. One that needs a terminal drops out."""
        self.corpus = Corpus(vocabulary_of(source_texts(guides, program.implementations)))
        self.known = KnownChanges()
        self.replays: deque[BoundedInput] = deque()
        """Inputs to try before any new ones."""
        self.starts: list[BoundedInput] = []
        """The sessions in which the program asks for input."""
        self.types_end_of_file = any(case.input.has_eof for case in program.cases)
        self._pool = pool
        self._chance = Random(seed)
        self._slowest = 0.0
        self._seconds = defaultdict[str, float](float)
        """How long each implementation took for the sessions."""
        self._most_effort = _LEAST_EFFORT
        self._fallbacks = Counter[str]()
        """For each guide, how many inputs in a row it has needed a terminal for."""
        self._planned = count()

    def sessions(self, cases: Sequence[Case]) -> Iterator[Outcome]:
        """Run each case, or with none an empty input, and learn from it."""
        inputs = [*map(BoundedInput.of, cases)] or [BoundedInput(Input(), DEFAULT_TIMEOUT)]
        tasks = (partial(run_planned, each) for each in self._session_attempts(inputs))
        for index, result in enumerate(self._pool.in_order(tasks, ahead=2)):
            [outcome] = result.outcomes
            self._learn(outcome)
            if reads(cases[index]) if cases else outcome.is_waiting:
                self.starts.append(replace(outcome.given, usual_output=0))
                self._slowest = max([self._slowest, *outcome.seconds.values()])
                for name, seconds in outcome.seconds.items():
                    self._seconds[name] += seconds
                effort = sum(each.effort for each in outcome.log.exchanges)
                self._most_effort = max(self._most_effort, _SPARE * effort)
            yield outcome
        by_lines = [each for each in self.starts if not each.input.is_keys]
        if by_lines and not self.types_end_of_file:  # It does if that alone ends a run well.
            alone = by_lines[0].within(self._slowest).with_lines((), eof=True)
            [run] = self._pool.run([alone.job(self.program.implementations[0], may_fork=True)])
            self.types_end_of_file = run.ending is Ending.EXITED and run.status == 0

    def outcomes(
        self, focus: Collection[int] = (), goes_on: Callable[[], bool] = lambda: True
    ) -> Iterator[Outcome]:
        """Run the replays and then new inputs, with most weight on the sites in `focus`.

        Once `goes_on` says no, the tasks under way are finished, which keeps the workers alive.
        """
        tasks = takewhile(lambda _: goes_on(), self._tasks(focus))
        for size, ahead in _ROUNDS if self.starts else ():
            for result in self._pool.in_order(islice(tasks, size), ahead):
                self.corpus.solved.update(result.solved)
                for outcome in result.outcomes:
                    self._learn(outcome)
                    yield outcome

    def replay(self, inputs: Iterable[BoundedInput]) -> None:
        """Queue inputs, unless no session starts the program as they do any longer."""
        settings = [_setting(each) for each in self.starts]
        unique = {id(each): each for each in inputs}.values()
        self.replays.extend(each for each in unique if _setting(each) in settings)

    def allow_more_time(self) -> None:
        self._slowest += 1 / SLOWDOWN

    def forbid_forks(self, names: Collection[str]) -> None:
        implementations = (
            replace(each, allows_fork=False) if each.name in names else each
            for each in self.program.implementations
        )
        self.program = replace(self.program, implementations=tuple(implementations))
        self.guides = [each for each in self.guides if each.name not in names]

    def _learn(self, outcome: Outcome) -> None:
        is_sound = not (outcome.suspicions or outcome.is_undecided)
        self.corpus.learn(outcome.given, outcome.log, self._chance, is_sound=is_sound)
        if outcome.unfaithful:
            self.forbid_forks(outcome.unfaithful)
        for name in outcome.probed:
            self._fallbacks[name] = 0
        self._fallbacks.update(outcome.unprobed)
        self.guides = [g for g in self.guides if self._fallbacks[g.name] < _MOST_FALLBACKS]

    def _attempt(self, start: BoundedInput, plan: Plan) -> Attempt:
        guides = tuple(each.implementation for each in self.guides)
        quickest = min(self._seconds, key=self._seconds.__getitem__, default="")
        dictionary = self.corpus.dictionary()
        return Attempt(self.program, guides, start, plan, dictionary, quickest=quickest)

    def _session_attempts(self, sessions: Iterable[BoundedInput]) -> Iterator[Attempt]:
        """Audit the first, and the first that types with each setting, such as arguments."""
        settings: list[Input | None] = []
        for each in sessions:
            attempt = self._attempt(each, Plan(each.lines, types_end_of_file=each.input.has_eof))
            setting = _setting(each) if each.lines else None
            is_first = not settings or bool(setting and setting not in settings)
            settings.append(setting)
            yield replace(
                attempt, wants_hints=True, is_session=True, is_thorough=True, is_audited=is_first
            )

    def _tasks(self, focus: Collection[int]) -> Iterator[Task[TaskResult]]:
        for since, number in enumerate(self._planned):
            if number < _EARLY or since % _REVIEW_EVERY == 0:
                planner = Planner(self.corpus, self.starts, focus, self._chance)
                usual = self._attempt(self.starts[0], Plan(()))
                usual = replace(usual, seen=frozenset(self.corpus.seen))
            plan = Plan((), self._chance.getrandbits(64), most_effort=self._most_effort)
            queues = {p: share_of(due, number) for p, due in usual.dictionary.queues.items()}
            dictionary = replace(usual.dictionary, queues=queues)
            attempt = replace(
                usual, program=self.program, known=self.known, plan=plan, dictionary=dictionary
            )
            solving = None if self.replays or number < _ROUNDS[0][0] else planner.comparison()
            if solving and (guide := self._guide_of(solving[0])):
                site, given = solving
                attempt = replace(attempt, start=given.within(self._slowest))
                yield partial(run_solver, attempt, guide.implementation, planner.along_with(site))
                continue
            given, plan = self._replayed(plan) if self.replays else self._drafted(planner, plan)
            is_audited = number % _AUDIT_EVERY == _AUDIT_EVERY // 2
            attempt = replace(
                attempt,
                start=given.within(self._slowest),
                plan=plan,
                wants_hints=number < _EARLY or number % _HINTS_EVERY == 0,
                is_thorough=is_audited or number % _THOROUGH_EVERY == 0,
                is_audited=is_audited,
            )
            yield partial(run_planned, attempt)

    def _replayed(self, plan: Plan) -> tuple[BoundedInput, Plan]:
        given = self.replays.popleft()
        has_eof = given.input.has_eof
        lines = (*given.lines, *[None] * (0 if has_eof else 10))
        return given, replace(plan, lines=lines, types_end_of_file=has_eof)

    def _drafted(self, planner: Planner, plan: Plan) -> tuple[BoundedInput, Plan]:
        given, lines = planner.draft()
        # On a terminal a line costs many times more than in a fork, so the inputs are shorter.
        jobs = (given.job(each, may_fork=True) for each in self.program.implementations)
        tails = _TAILS if all(map(can_fork, jobs)) else _TAILS_ON_A_TERMINAL
        longest = _LONGEST_INPUT if tails is _TAILS else len(given.lines) + max(tails)
        lines = [*lines, *[None] * self._chance.choice(tails)][:longest]
        may_end = self.types_end_of_file and not given.input.is_keys
        if has_eof := may_end and self._chance.random() < 0.2:
            del lines[int(self._chance.random() ** 4 * len(lines)) :]
        return given, replace(plan, lines=tuple(lines), types_end_of_file=has_eof)

    def _guide_of(self, site: int) -> Guide | None:
        owners = (each for each in self.guides if {site, site - SECOND_BOUND} & each.lines.keys())
        return next(owners, None)


def _setting(given: BoundedInput) -> Input:
    return given.input.with_lines((), eof=False)


def reads(session: Case) -> bool:
    return bool(session.input.keystrokes) or session.expected.is_waiting
