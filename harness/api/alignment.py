"""Keeping each typed line with its prompt, when a program's prompts have changed.

A typist pairs each prompt of a new run with one of the recording, on a guess. `_doubt` then looks
at the whole run, and lets the pairing stand only if the screens support every guess.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import chain, pairwise, repeat
from operator import methodcaller
from typing import NamedTuple, TypeAlias

from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.suite.model import END_OF_FILE, Case, Implementation
from harness.suite.rules import Rules
from harness.text import decoded

Answers: TypeAlias = Mapping[re.Pattern[str], bytes]
"""The line to type at a new prompt in which the pattern is found."""
_Likeness: TypeAlias = Callable[[str, str], bool]

_END = "\0"
_QUESTION = re.compile(r"[?:]\s*(?:[(\[].*[)\]]\W*)?$")
_MOST_NEW_IN_A_ROW, _LONGEST_COMPARED = 20, 300


class Turn(NamedTuple):
    reply: str
    """What is printed between the last typed line and the prompt."""
    prompt: str | None
    """`None` if the recording does not show it. A last turn, `_END`, holds the last reply."""
    keys: bytes = b""


@dataclass(frozen=True)
class Aligned:
    lines: tuple[bytes, ...]
    gone: frozenset[str] = frozenset()
    """The prompts whose lines are dropped."""


@dataclass(frozen=True)
class Doubt:
    reason: str
    new_prompt: str | None = None
    """The prompt for which an answer may settle it."""


def prompts_of(run: Transcript, rules: Rules) -> set[str]:
    return {turn.prompt for turn in _turns_of(run, (), rules)[:-1] if turn.prompt is not None}


def align(
    pool: Pool,
    implementation: Implementation,
    case: Case,
    plain: Transcript,
    rules: Rules,
    asked: Collection[str],
    answers: Answers,
) -> Aligned | Doubt:
    """Return the lines to type now, given the `plain` run of the old ones, and the prompts `asked`."""
    old, new = _recorded_turns(case, asked, rules), _turns_of(plain, case.input.keystrokes, rules)
    if all(turn.prompt is None for turn in old[: len(case.input.lines)]) and case.input.lines:
        return Aligned(case.input.lines)  # They were not typed for this screen.
    has_answer = any(
        _answer(answers, n.prompt or "", o) for o, n in zip(old, new[:-1], strict=False)
    )
    if len(old) == len(new) and not has_answer:
        places = range(len(old))
        if not all(_doubt(old, new, places, asked, same) for same in (str.__eq__, _same_form)):
            return Aligned(case.input.lines)

    doubts = []
    for same in (_same_form, str.__eq__):  # The second tells "player 1" from "player 2".
        given = replace(case.input, keystrokes=())
        typist = partial(_Follower, old, answers, same, rules)
        job = Job(implementation, given, case.timeout, typist=typist, settle=case.settle)
        [watched] = pool.map([methodcaller("watch", job)])
        run, log = watched.transcript, watched.typed or []
        typed, places = [keys for keys, _ in log], [place for _, place in log]
        new = _turns_of(run, typed, rules)
        del places[len(new) - 1 :]
        if len(places) == len(new) - 1:
            places.append(len(old) - 1)
        if not (doubt := _doubt(old, new, places, asked, same)):
            lines = tuple(keys[:-1] for keys in typed[: len(run.typed_at)] if keys.endswith(b"\n"))
            gone = (old[i].prompt or "" for i in set(range(len(old))) - set(places) if old[i].keys)
            return Aligned(lines, frozenset(gone))
        if doubt.new_prompt is not None:
            return doubt
        doubts.append(doubt)
    return doubts[0]


class _Follower:
    """Types each old line at its prompt. An unknown prompt is taken for the due one, reworded."""

    def __init__(
        self, old: Sequence[Turn], answers: Answers, same: _Likeness, rules: Rules
    ) -> None:
        self.is_finished = False
        self._old, self._answers, self._same, self._rules = old, answers, same, rules
        self._shown = bytearray()
        self._due = 0
        self._reworded: dict[str, str] = {}
        self._answered: list[str] = []
        self._log: list[tuple[bytes, int | None]] = []

    def show(self, output: bytes) -> None:
        self._shown += output

    def log(self) -> list[tuple[bytes, int | None]]:
        """Return what was typed at each prompt, and the old turn that it belongs to."""
        return self._log

    def keys(self) -> bytes:
        last = self._log[-1][0] if self._log else b""
        prompt = _turn(bytes(self._shown), last, self._rules).prompt or ""
        self._shown.clear()
        keys, due = b"", self._old[self._due]
        if answer := _answer(self._answers, prompt, due):
            if prompt not in self._answered and len(self._answered) < _MOST_NEW_IN_A_ROW:
                self._answered.append(prompt)
                self._log.append((keys := answer, None))
        elif (place := self._place(prompt)) is not None:
            self._due, self._answered = place + 1, []
            self._log.append((keys := self._old[place].keys, place))
        self.is_finished = not keys
        return keys

    def _place(self, prompt: str) -> int | None:
        names = {prompt, *(old for new, old in self._reworded.items() if self._same(prompt, new))}

        def fits(index: int) -> bool:
            old = self._old[index].prompt
            return index == self._due if old is None else any(self._same(n, old) for n in names)

        ahead = range(self._due, len(self._old) - 1)
        if (place := next(filter(fits, ahead), None)) is not None:
            return place
        if not ahead or any(map(fits, range(self._due))):
            return None
        self._reworded[prompt] = self._old[self._due].prompt or ""
        return self._due


def _answer(answers: Answers, prompt: str, due: Turn) -> bytes | None:
    found = (
        line for p, line in answers.items() if p.search(prompt) and not p.search(due.prompt or "")
    )
    return next((line + b"\n" for line in found if due.prompt is not None), None)


def _doubt(
    old: Sequence[Turn],
    new: Sequence[Turn],
    places: Sequence[int | None],
    asked: Collection[str],
    same: _Likeness,
) -> Doubt | None:
    """Return the first reason to distrust a pairing. `places` has each new turn's old one, if any."""
    asked = {*asked, *(turn.prompt or "" for turn in new[:-1])}
    pairs = [(i, k) for k, i in enumerate(places) if i is not None]

    def is_still_asked(prompt: str) -> bool:
        return any(same(prompt, each) for each in asked)

    def is_reworded(i: int, k: int, following: int) -> bool:
        before, now = old[i].prompt or "", new[k].prompt or ""
        if is_still_asked(before):  # Then it may be reworded in only one of its places.
            replies = _first_line(old[i + 1 : i + 2]), _first_line(new[k + 1 : k + 2])
            return replies[0] == replies[1] != "" and _ratio(old[i].reply, new[k].reply) > 0.9
        if any(_ratio(now, t.prompt or "") >= _ratio(now, before) for t in old[i + 1 : following]):
            return False  # It may as well be one of those that seem to have gone.
        replies = _first_line(old[i + 1 :]), _first_line(new[k + 1 :])
        return following > i and (_ratio(before, now) >= 0.7 or _ratio(*replies) >= 0.8)

    changed = {(i, k) for i, k in pairs if not same(old[i].prompt or "", new[k].prompt or "")}
    changed = {
        (i, k)
        for i, k in changed
        if old[i].prompt is not None and (old[i].keys or is_still_asked(old[i].prompt or ""))
    }
    followers = {i: following for (i, _), (following, _) in pairwise(pairs)}
    rewordings = {
        (old[i].prompt, new[k].prompt) for i, k in changed if is_reworded(i, k, followers.get(i, i))
    }
    last = -1, -1
    for i, k in pairs:
        replies = [
            "".join(t.reply for t in turns)
            for turns in (old[last[0] + 1 : i + 1], new[last[1] + 1 : k + 1])
        ]
        has_same_effect = replies[0] == replies[1] and old[i].reply.strip()
        for turn in old[last[0] + 1 : i]:
            ending = (turn.prompt or "").rpartition("\n")[2]
            is_gone = turn.prompt is not None and (
                has_same_effect or not any(same(ending, a.rpartition("\n")[2]) for a in asked)
            )
            if turn.keys and not is_gone:
                return _out_of_turn(new[k], turn)
        if (i, k) in changed and (old[i].prompt, new[k].prompt) not in rewordings:
            now, before = _quoted(new[k].prompt), _quoted(old[i].prompt)
            if is_still_asked(old[i].prompt or ""):
                return Doubt(f"the prompt {now} is new", new[k].prompt)
            return Doubt(f"it is unclear whether {now} is new, or {before} reworded", new[k].prompt)
        last = i, k
    if len(places) == len(new):
        return None
    stop = new[len(places)]
    if any(same(stop.prompt or "", turn.prompt or _END) for turn in old):
        return _out_of_turn(stop, old[last[0] + 1])
    return Doubt(f"the prompt {_quoted(stop.prompt)} is new", stop.prompt)


def _out_of_turn(now: Turn, due: Turn) -> Doubt:
    does, did = ("ends" if t.prompt == _END else f"asks {_quoted(t.prompt)}" for t in (now, due))
    return Doubt(f"the program {does} where the recording {did}, and it is unclear why")


def _quoted(prompt: str | None) -> str:
    return "for a line" if prompt is None else f'"{" ".join(prompt.split())}"'


def _same_form(one: str, other: str) -> bool:
    """Allow for a prompt that shows a score or a date, with the names that go with it."""
    if one == other or not all(re.search(r"\d", each) for each in (one, other)):
        return one == other
    forms = [re.sub(r"\d+", "0", each) for each in (one, other)]
    return len({re.sub(r"\w+", "", form) for form in forms}) == 1 and _ratio(*forms) >= 0.5


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(
        None, one[-_LONGEST_COMPARED:], other[-_LONGEST_COMPARED:], False
    ).ratio()


def _first_line(turns: Sequence[Turn]) -> str:
    return next((t.reply.strip().partition("\n")[0] for t in turns if t.reply.strip()), "")


def _turn(
    shown: bytes, last_keys: bytes, rules: Rules, keys: bytes = b"", *, is_end: bool = False
) -> Turn:
    """A prompt with no words, such as `> `, includes a question on the line above it."""
    text = decoded(
        rules.blanked(shown.replace(b"\r", b"").removeprefix(last_keys.replace(b"\r", b"")))
    )
    if is_end:
        return Turn(text, _END)
    start = text.rfind("\n") + 1
    if start and not re.search(r"\w", text[start:]):
        above = text.rfind("\n", 0, start - 1) + 1
        start = above if _QUESTION.search(text[above : start - 1][-_LONGEST_COMPARED:]) else start
    return Turn(text[:start], text[start:], keys)


def _turns(
    screen: bytes, places: Sequence[int | None], typed: Sequence[bytes], rules: Rules
) -> Iterator[Turn]:
    start, last = 0, b""
    for place, keys in zip(places, chain(typed, repeat(b"")), strict=False):
        if place is None:
            yield Turn("", None, keys)
        else:
            yield _turn(screen[start:place], last, rules, keys)
            start, last = place, keys
    yield _turn(screen[start:], last, rules, is_end=True)


def _turns_of(run: Transcript, typed: Sequence[bytes], rules: Rules) -> list[Turn]:
    places = [*run.typed_at, *[len(run.output)] * (run.ending is Ending.WAITING)]
    return list(_turns(run.output, places, typed[: len(run.typed_at)], rules))


def _recorded_turns(case: Case, asked: Collection[str], rules: Rules) -> list[Turn]:
    screen, typed = case.expected.screen, case.input.keystrokes
    places: list[int | None] = list(case.expected.typed_at or ())
    if len(places) != len(typed):
        endings = {each.rpartition("\n")[2].encode(errors="surrogateescape") for each in asked}
        places = _echoes(screen, case.input.lines, endings)
        if typed[-1:] == (END_OF_FILE,):  # It has no echo, but follows a prompt that is known.
            start = max(filter(None, places), default=0)
            endings |= {screen[screen.rfind(b"\n", 0, at) + 1 : at] for at in filter(None, places)}
            found = (
                at + 1 + len(e)
                for e in endings
                if e and (at := screen.rfind(b"\n" + e, start)) >= 0
            )
            places.append(max(found, default=None))
    return list(_turns(screen, [*places, *[len(screen)] * case.expected.is_waiting], typed, rules))


def _echoes(screen: bytes, lines: Sequence[bytes], prompts: Collection[bytes]) -> list[int | None]:
    """Find each line on the screen. Output may end in the same text, so prefer it after a prompt."""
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
