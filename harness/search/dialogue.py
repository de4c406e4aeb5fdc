"""What a search has learnt of how to talk to a program: its commands, queries and answers.

A *menu* is a prompt to which the program keeps coming back. A *round* is the lines from one menu to
the next, and its first word is its *command*.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate, pairwise
from random import Random
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from harness.search.values import Origin

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")
Command: TypeAlias = tuple[int, str]
"""A menu, and a word that is typed there."""

_MOST_KEPT, _KEPT_FOR_GOOD, _MOST_KEYS, _MOST_PATHS = 40, 8, 400, 6
_FEWEST_REPLIES = 5
"""How many different replies make a command a query."""
_FEWEST_COMMANDS = 4
"""How many different commands a session needs, to tell which effects they all have."""


class Exchange(NamedTuple):
    prompt: int
    line: str
    origins: tuple[Origin, ...] = ()
    """One for each value, so that "the next day" or "the same name" can be typed in another run."""
    wording: int = 0
    """The same for prompts that end in the same words."""

    @property
    def command(self) -> Command:
        return self.prompt, "".join(self.line.lower().split()[:1])

    def key(self, menus: Container[int]) -> int | Command:
        """Return what it shares with the lines that could stand in its place."""
        return self.command if self.prompt in menus else self.prompt


class Reply(NamedTuple):
    """What the program did with one line. The last three fields are those of its `Step`."""

    checksum: int
    path: int
    depth: int
    effects: frozenset[int]


class Round(NamedTuple):
    exchanges: Sequence[Exchange]
    has_effect: bool
    """Whether it changed the program's data, or led to another menu."""

    @property
    def command(self) -> Command:
        return self.exchanges[0].command


class Samples(Generic[_Key, _Item], dict[_Key, dict[object, _Item]]):
    """A few items for each key: the first that came, and a changing choice of the later ones."""

    def add(self, key: _Key, item: _Item, name: object, chance: Random) -> None:
        """An item replaces one of the same name."""
        if key in self or len(self) < _MOST_KEYS:
            items = self.setdefault(key, {})
            if len(items) == _MOST_KEPT and name not in items:
                del items[chance.choice([*items][_KEPT_FOR_GOOD:])]
            items[name] = item

    def draw(self, key: _Key, count: int, chance: Random) -> list[_Item]:
        return chance.choices([*self[key].values()], k=count)


class Dialogue:
    """Its size is bounded, however long the search."""

    def __init__(self) -> None:
        self.menus: set[int] = set()
        self.routine = frozenset[int]()
        """The sites of effects that say nothing, such as a count of the typed commands."""
        self.answers = Samples[int | Command, Exchange]()
        """The lines that were accepted: by command at a menu, and else by prompt and by wording."""
        self.queries = Samples[tuple[Command, int], Round]()
        """The rounds without effect whose replies vary, and so show the data."""
        self.uses, self.successes = Counter[Command](), Counter[Command]()
        """How often each command has been typed, and how often it has had an effect."""
        self._usual: set[int] = set()
        """The sites that the sessions often pass."""
        self._new_words, self._by_new_words = 0, Counter[int]()
        """How many words have been tried as commands, and how many of them passed each site."""
        self._replies: dict[tuple[Command, int], Counter[int] | None] = {}
        """By command and number of values. `None` once such a round has had an effect."""
        self._refusals: dict[Command, dict[int, tuple[int, Round]]] = {}
        """For each command that has had no effect yet, its deepest rounds, by their paths."""
        self._tries = Counter[int]()
        """How often each of those paths has been taken."""

    def rounds(self, exchanges: Sequence[Exchange], replies: Sequence[Reply]) -> dict[int, Round]:
        """Split an input, and return each round by the number of lines before it."""
        prompts = [each.prompt for each in exchanges[: len(replies)]]
        effective = [not each.effects <= self.routine for each in replies]
        # To be asked again after a wrong answer is not to come back.
        asked = zip([None, *prompts], prompts, [True, *effective], strict=False)
        visits = Counter(new for old, new, was_taken in asked if old != new or was_taken)
        self.menus.update(prompt for prompt, _ in visits.most_common(1))
        starts = {0, *(place for place, each in enumerate(prompts) if each in self.menus)}
        return {
            start: Round(
                exchanges[start:end],
                any(effective[start:end]) or prompts[end : end + 1] not in ([], [prompts[start]]),
            )
            for start, end in pairwise(sorted({*starts, len(prompts)}))
        }

    def learn_routine(
        self, exchanges: Sequence[Exchange], replies: Sequence[Reply], is_session: bool
    ) -> None:
        """Find the sites that nearly all of a session's rounds pass, or that unknown words do."""
        rounds = self.rounds(exchanges, replies)
        effects = {
            at: {site for reply in replies[at : at + len(each.exchanges)] for site in reply.effects}
            for at, each in rounds.items()
            if is_session or (each.command[1].isalpha() and each.command not in self.uses)
        }
        counts = Counter(site for each in effects.values() for site in each)
        if is_session and len({each.command for each in rounds.values()}) >= _FEWEST_COMMANDS:
            self._usual |= {site for site in counts if counts[site] > 0.15 * len(rounds)}
            routine = {site for site in counts if counts[site] >= 0.85 * len(rounds)}
            if sum(not each <= routine for each in effects.values()) >= len(rounds) / 4:
                self.routine |= routine
        elif self._usual and not is_session:
            self._new_words += len(effects)
            self._by_new_words += counts
            least = self._new_words / 2
            refusing = {site for site, count in self._by_new_words.items() if count >= least}
            self.routine = self.routine & self._usual | refusing - self._usual

    def learn(self, round: Round, replies: Sequence[Reply], chance: Random) -> None:
        exchanges, command = round.exchanges, round.command
        if command not in self.uses and len(self.uses) >= 5 * _MOST_KEYS:
            return
        self.uses[command] += 1
        is_query = self._is_query(round, replies[-1].checksum)
        for each, after in pairwise(exchanges):
            if after.prompt != each.prompt:
                self._add_answer(each, chance)
        if round.has_effect or is_query:
            self._add_answer(exchanges[-1], chance)
        if round.has_effect:
            self.successes[command] += 1
            self.queries.pop((command, len(exchanges[0].origins)), None)
        elif is_query:
            key = command, len(exchanges[0].origins)
            self.queries.add(key, round, replies[-1].checksum, chance)
        if self.successes[command] or is_query:
            self._refusals.pop(command, None)
        elif command[1] and not any(command == each for each, _ in self.queries):
            self._add_refusal(round, replies)

    def experiments(self, keywords: Container[str]) -> tuple[list[Round], list[float]]:
        """Return the rounds that may have an effect if they are varied, with cumulative weights.

        Words that are no commands all take one path. Of those that take it, only the source's
        `keywords` may still be commands, which want other arguments.
        """
        sharers = Counter(path for paths in self._refusals.values() for path in paths)
        named = Counter(p for c, paths in self._refusals.items() if c[1] in keywords for p in paths)
        rounds, weights = [], []
        for command, paths in self._refusals.items():
            for rank, path in enumerate(sorted(paths, key=lambda path: -paths[path][0]), 1):
                if command[1] in keywords or sharers[path] <= _FEWEST_COMMANDS:
                    rounds.append(paths[path][1])
                    tries = self.uses[command] + self._tries[path]
                    weights.append(1 / ((named[path] or sharers[path]) * rank**2 * (20 + tries)))
        return rounds, list(accumulate(weights))

    def _is_query(self, round: Round, reply: int) -> bool:
        """Say whether the round never has an effect, and got an unusual one of many replies."""
        key = round.command, len(round.exchanges[0].origins)
        if round.has_effect:
            self._replies[key] = None
        if (replies := self._replies.setdefault(key, Counter())) is None:
            return False
        if reply in replies or len(replies) < 5 * _MOST_KEPT:
            replies[reply] += 1
        return len(replies) > _FEWEST_REPLIES and replies[reply] <= 3

    def _add_answer(self, answer: Exchange, chance: Random) -> None:
        key = answer.key(self.menus)
        for each in (key,) if answer.prompt in self.menus else (key, answer.wording):
            self.answers.add(each, answer, answer.line.lower().strip(), chance)

    def _add_refusal(self, round: Round, replies: Sequence[Reply]) -> None:
        paths, path = self._refusals.setdefault(round.command, {}), path_of(replies)
        self._tries[path] += 1
        paths[path] = sum(each.depth for each in replies), round
        if len(paths) > _MOST_PATHS:
            shallowest = min(paths, key=lambda path: paths[path][0])
            del paths[shallowest], self._tries[shallowest]


def path_of(replies: Iterable[Reply]) -> int:
    return hash(tuple([each.path for each in replies]))
