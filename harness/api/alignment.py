"""Keeping each typed line with its prompt, when a program's prompts have changed.

A typist pairs each prompt of a new run with one of the recording, on a guess. `_doubt` then looks
at the whole run, and lets the pairing stand only if the program's replies support every guess.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from itertools import chain, pairwise, repeat
from operator import methodcaller
from typing import NamedTuple, TypeAlias

from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.suite.model import END_OF_FILE, Case, Implementation
from harness.suite.rules import Rules
from harness.text import decoded, encoded

Answers: TypeAlias = Mapping[re.Pattern[str], bytes]
"""The line to type at a new prompt in which the pattern is found."""
_Likeness: TypeAlias = Callable[[str, str], bool]

_END, _UNSEEN = "\0", "\1"
"""The prompts of the turn that holds the last reply, and of a line that the screen lacks."""
_QUESTION = re.compile(
    r"(?i)[?:\uff1f\uff1a]\s*(?:[(\[].*[)\]]\W*)?$|^\W*(?:enter|type|press|choose|please)\b"
)
_MOST_NEW_IN_A_ROW, _LONGEST_COMPARED = 20, 300


class _Turn(NamedTuple):
    reply: str
    """What is printed between the last typed line and the prompt."""
    prompt: str
    keys: bytes = b""


class Aligned(NamedTuple):
    lines: tuple[bytes, ...]
    gone: frozenset[str] = frozenset()
    """The prompts whose lines are dropped."""


class Doubt(NamedTuple):
    reason: str
    new_prompt: str | None = None
    """The prompt for which an answer may settle it."""


def prompts_of(run: Transcript, rules: Rules) -> set[str]:
    return {turn.prompt for turn in _turns_of(run, (), rules)[:-1]}


def align(
    pool: Pool,
    implementation: Implementation,
    case: Case,
    rules: Rules,
    asked: Collection[str],
    answers: Answers,
) -> Aligned | Doubt:
    """Return the lines to type now. `asked` has prompts that the program is known to show still."""
    old, doubts = _recorded_turns(case, asked, rules), []
    if {turn.prompt for turn in old[: len(case.input.lines)]} == {_UNSEEN}:
        return Aligned(case.input.lines)  # They were not typed for this screen.
    job = replace(Job.of(implementation, case), input=replace(case.input, keystrokes=()))
    for same in (_same_form, str.__eq__):  # The second tells "player 1" from "player 2".
        typist = partial(_Follower, old, answers, same, rules)
        [watched] = pool.map([methodcaller("watch", replace(job, typist=typist))])
        log = (watched.typed or [])[: len(watched.transcript.typed_at) + 1]
        new = _turns_of(watched.transcript, [keys for keys, _ in log], rules)
        places = [place for _, place in log[: len(new) - 1]]
        if len(places) == len(new) - 1:
            places.append(len(old) - 1)
        if not (doubt := _doubt(old, new, places, asked, same)):
            lines = tuple(turn.keys[:-1] for turn in new if turn.keys.endswith(b"\n"))
            dropped = (old[i] for i in set(range(len(old))) - set(places))
            return Aligned(lines, frozenset(turn.prompt for turn in dropped if turn.keys))
        doubts.append(doubt)
    return doubts[0]


class _Follower:
    """Types each old line at its prompt. An unknown prompt is taken for an old one, reworded."""

    def __init__(self, old: list[_Turn], answers: Answers, same: _Likeness, rules: Rules) -> None:
        self.is_finished = False
        self._old, self._answers, self._same, self._rules = old, answers, same, rules
        self._shown = bytearray()
        self._due = self._new_in_a_row = 0
        self._log: list[tuple[bytes, int | None]] = []

    def show(self, output: bytes) -> None:
        self._shown += output

    def log(self) -> list[tuple[bytes, int | None]]:
        """Return what was typed at each prompt, and the old turn that it belongs to."""
        return self._log

    def keys(self) -> bytes:
        last = self._log[-1][0] if self._log else b""
        prompt = _turn(bytes(self._shown), last, self._rules).prompt
        self._shown.clear()
        keys, due = b"", self._old[self._due].prompt
        fitting = [p for p in self._answers if p.search(prompt) and not p.search(due)]
        if fitting and due != _UNSEEN:
            if self._new_in_a_row < _MOST_NEW_IN_A_ROW:
                self._new_in_a_row += 1
                self._log.append((keys := self._answers[fitting[0]] + b"\n", None))
        elif (place := self._place(prompt)) is not None:
            self._due, self._new_in_a_row = place + 1, 0
            self._log.append((keys := self._old[place].keys, place))
        self.is_finished = not keys
        return keys

    def _place(self, prompt: str) -> int | None:
        def fits(index: int) -> bool:
            return self._same(prompt, self._old[index].prompt)

        if not (ahead := range(self._due, len(self._old) - 1)):
            return None
        if self._old[self._due].prompt == _UNSEEN:
            return self._due
        place = next(filter(fits, ahead), None)
        if place is None and not any(map(fits, range(self._due))):
            # The prompt just before a reworded one may have gone.
            place = max(ahead[:2], key=lambda i: max(_ratio(prompt, self._old[i].prompt), 0.6))
        return place


def _doubt(
    old: Sequence[_Turn],
    new: Sequence[_Turn],
    places: Sequence[int | None],
    asked: Collection[str],
    same: _Likeness,
) -> Doubt | None:
    """Return the first reason to distrust a pairing. `places` has each new turn's old one."""
    asked = {*asked, *(turn.prompt for turn in new[:-1])}
    pairs = [(i, k) for k, i in enumerate(places) if i is not None]
    bounds = [(-1, -1), *pairs, (len(old) - 1, len(new) - 1)]
    replies = [
        ("".join(t.reply for t in old[a + 1 : i + 1]), "".join(t.reply for t in new[b + 1 : k + 1]))
        for (a, b), (i, k) in pairwise(bounds)
    ]
    effects = [[reply.strip().partition("\n")[0] for reply in each] for each in replies[1:]]
    recorded = {turn.prompt for turn in old}
    guesses = defaultdict[str, dict[str, list[int]]](lambda: defaultdict(list))
    for n, (i, k) in enumerate(pairs):
        if old[i].prompt != _UNSEEN and not same(old[i].prompt, new[k].prompt):
            guesses[old[i].prompt][new[k].prompt].append(n)

    def is_reworded(before: str, now: str, at: list[int]) -> bool:
        if any(same(now, each) for each in recorded):
            return False
        if any(same(before, each) for each in asked) or len(guesses[before]) > 1:
            # It can be reworded in only some of its places, but more likely `now` is new.
            are_in_step = all(_ratio(*replies[n]) > 0.9 for n in at)
            return are_in_step and all(effects[n][0] == effects[n][1] != "" for n in at)
        precedes_gone = any(i > pairs[n][0] + 1 for n in at for i, _ in pairs[n + 1 : n + 2])
        if precedes_gone and _ratio(before, now) <= 0.6:
            return False  # It may as well be the next one, reworded.
        kept = sum(is_alike(*effects[n]) for n in at)
        is_last = not old[pairs[at[0]][0]].keys
        return kept > len(at) / 2 or is_alike(before, now) or is_last

    for n, (i, k) in enumerate(pairs):
        has_same_effect = replies[n][0] == replies[n][1] and old[i].reply.strip()
        for turn in old[bounds[n][0] + 1 : i]:
            is_asked = any(_same_form(turn.prompt, each) for each in asked)
            if turn.keys and (turn.prompt == _UNSEEN or (is_asked and not has_same_effect)):
                return _out_of_turn(new[k], turn)
        before, now = old[i].prompt, new[k].prompt
        is_swapped = before not in asked and now in recorded and same(before, now)
        if is_swapped and not is_alike(*effects[n]):  # As "player 2" for "player 1".
            return _out_of_turn(new[k], old[i])
        if (at := guesses[before].get(now, []))[:1] == [n] and not is_reworded(before, now, at):
            unclear = f"it is unclear whether {_quoted(now)} is new, or {_quoted(before)} reworded"
            is_new = any(same(before, each) for each in asked)
            return Doubt(f"the prompt {_quoted(now)} is new" if is_new else unclear, now)
    if len(places) == len(new):
        return None
    stop = new[len(places)]
    if any(same(stop.prompt, t.prompt) or f"\n{stop.prompt}" in f"\n{t.reply}" for t in old):
        return _out_of_turn(stop, old[bounds[-2][0] + 1])
    return Doubt(f"the prompt {_quoted(stop.prompt)} is new", stop.prompt)


def _out_of_turn(now: _Turn, due: _Turn) -> Doubt:
    does, did = ("ends" if t.prompt == _END else f"asks {_quoted(t.prompt)}" for t in (now, due))
    return Doubt(f"the program {does} where the recording {did}, and it is unclear why")


def _quoted(prompt: str) -> str:
    return "for a line" if prompt == _UNSEEN else f'"{" ".join(prompt.split())}"'


def _same_form(one: str, other: str) -> bool:
    """Allow for a prompt that shows a score or a date, with the names that go with it."""
    if one == other or not all(re.search(r"\d", each) for each in (one, other)):
        return one == other
    forms = [re.sub(r"\d+", "0", each) for each in (one, other)]
    return len({re.sub(r"\w+", "", form) for form in forms}) == 1 and _ratio(*forms) >= 0.5


def is_alike(one: str, other: str) -> bool:
    return _ratio(one, other) >= 0.7


def _ratio(one: str, other: str) -> float:
    ends = one[-_LONGEST_COMPARED:], other[-_LONGEST_COMPARED:]
    return SequenceMatcher(None, *ends, autojunk=False).ratio()


def _turn(
    shown: bytes, last_keys: bytes, rules: Rules, keys: bytes = b"", *, is_end: bool = False
) -> _Turn:
    """A prompt with no words, such as `> `, includes a question on the line above it."""
    text = decoded(
        rules.blanked(shown.replace(b"\r", b"").removeprefix(last_keys.replace(b"\r", b"")))
    )
    if is_end:
        return _Turn(text, _END)
    start = text.rfind("\n") + 1
    if start and not re.search(r"\w", text[start:]):
        above = text.rfind("\n", 0, start - 1) + 1
        start = above if _QUESTION.search(text[above : start - 1][-_LONGEST_COMPARED:]) else start
    return _Turn(text[:start], text[start:], keys)


def _turns(
    screen: bytes, places: Sequence[int | None], typed: Sequence[bytes], rules: Rules
) -> Iterator[_Turn]:
    start, last = 0, b""
    for place, keys in zip(places, chain(typed, repeat(b"")), strict=False):
        if place is None:
            yield _Turn("", _UNSEEN, keys)
        else:
            yield _turn(screen[start:place], last, rules, keys)
            start, last = place, keys
    yield _turn(screen[start:], last, rules, is_end=True)


def _turns_of(run: Transcript, typed: Sequence[bytes], rules: Rules) -> list[_Turn]:
    places = [*run.typed_at, len(run.output)] if run.ending is Ending.WAITING else run.typed_at
    return list(_turns(run.output, places, typed[: len(run.typed_at)], rules))


def _recorded_turns(case: Case, asked: Collection[str], rules: Rules) -> list[_Turn]:
    screen, typed = case.expected.screen, case.input.keystrokes
    places: list[int | None] = list(case.expected.typed_at or ())
    if len(places) != len(typed):
        endings = {encoded(each.rpartition("\n")[2]) for each in asked}
        places = _echoes(screen, case.input.lines, endings)
        if typed[-1:] == (END_OF_FILE,):  # It has no echo, but follows a prompt that is known.
            start = max(filter(None, places), default=0)
            endings |= {screen[screen.rfind(b"\n", 0, at) + 1 : at] for at in filter(None, places)}
            found = {each: screen.rfind(b"\n" + each, start) for each in endings if each}
            places.append(
                max((at + 1 + len(e) for e, at in found.items() if at >= 0), default=None)
            )
    if case.expected.is_waiting:
        places.append(len(screen))
    return list(_turns(screen, places, typed, rules))


def _echoes(screen: bytes, lines: Sequence[bytes], prompts: Collection[bytes]) -> list[int | None]:
    """Find each line on the screen. Output may have the same text, so prefer it at a prompt."""
    found: dict[bytes, list[tuple[int, int]]] = {}
    for line in set(lines):
        found[line] = []
        for match in re.finditer(re.escape(line) + rb"\r?\n", screen):
            start = screen[screen.rfind(b"\n", 0, match.start()) + 1 : match.start()]
            if start in prompts or re.search(rb"(?:\W|^)\Z" if line else rb"[ >:?]\Z", start):
                rank = 0 if start in prompts else 1 if re.search(rb"\W \Z", start) else 2
                found[line].append((match.start(), rank))
    limits = [len(screen)]  # For each line from the last: where the next one is, at the latest.
    for line in reversed(lines):
        before = bisect_left(found[line], (limits[-1] - len(line), 0))
        limits.append(found[line][before - 1][0] if before else limits[-1])
    places: list[int | None] = []
    earliest = 0
    for line, limit in zip(lines, reversed(limits[:-1]), strict=True):
        first, last = (bisect_left(found[line], (at, 0)) for at in (earliest, limit - len(line)))
        place, _ = min(found[line][first:last], key=lambda each: each[1], default=(None, 0))
        places.append(place)
        earliest = earliest if place is None else place + len(line) + 1
    return places
