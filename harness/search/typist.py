"""Makes one input, by answering each prompt as it comes. It runs in the program's own process.

It replays passages of earlier inputs, and fits their names, numbers and dates to those of this run.
"""

import re
import sys
import zlib
from collections import deque
from itertools import count, islice
from random import Random
from types import FrameType

from harness.instrument import effects
from harness.search.dialogue import Exchange
from harness.search.plan import Agenda, Plan, unpickled
from harness.search.values import Origin, Values
from harness.search.variation import KEYS, LONGEST, VALUE, Variator
from harness.suite.model import END_OF_FILE
from harness.text import decoded, encoded

_LAST_WORDS = re.compile(r"[^\W\d_]*[^\w\n]*\Z")
_RECENT_OUTPUT = 200
_NOVELTIES = (0.01, 0.02, 0.03, 0.06, 0.2, 0.8)
_call_sites: dict[object, tuple[int, int]] = {}
"""Where in the text each instruction that has led to a question stands."""


class PlanTypist:
    def __init__(self, plan: Plan, folder: str, is_keys: bool) -> None:
        """`folder` holds the program's files, if it may be running in this process."""
        self.is_finished = False
        self._plan, self._folder, self._is_keys = plan, folder, is_keys
        self._known = unpickled(plan.repertoire)
        self._chance = chance = Random(plan.seed)
        self._agenda = Agenda(self._known, chance)
        self._values = Values(chance)
        self._variator = Variator(chance, self._known.vocabulary, plan.is_tame, self._hint)
        self._typed: list[Exchange] = []
        self._output, self._shown = b"", ""
        self._menu, self._has_effect = 0, False
        self._due = deque[Exchange]()
        """The rest of the round."""
        self._size = 1
        """How many lines the round has."""
        self._near: dict[str, Origin] = {}
        """The values in the next line that were made from others."""
        # How often a round gets a new token, and how often another value of the same kind.
        self._novelty = chance.choice(_NOVELTIES if self._known.passages else _NOVELTIES[-1:])
        self._change = chance.choice((0.1, 0.3, 0.6))
        # How often a number that came from nowhere is changed a little.
        self._nudging = chance.choice((0.1, 0.25, 0.5))

    def show(self, output: bytes) -> None:
        self._output += output

    def log(self) -> list[Exchange]:
        return self._typed

    def keys(self) -> bytes:
        plan, typed = self._plan, len(self._typed)
        if typed == len(plan.start) + plan.length:
            self.is_finished = True
            return END_OF_FILE if plan.has_eof else b""
        prompt, wording = self._read_prompt()
        if typed >= len(plan.start):
            line = self._as_typed(self._answer(prompt, wording), prompt)
        elif typed in plan.varied:
            line = self._as_typed(self._varied(decoded(plan.start[typed]), prompt), prompt)
        else:
            line = decoded(plan.start[typed])
        values, is_menu = VALUE.findall(line), prompt in self._known.menus
        origins = tuple([self._near.get(each) or self._values.origin(each) for each in values])
        self._near.clear()
        self._typed.append(Exchange(prompt, line, origins, wording))
        for place in range(is_menu, len(values)):
            self._values.add(values[place], f"{values[0] if is_menu else prompt} {place}")
        return encoded(line) + (b"" if self._is_keys else b"\n")

    def _read_prompt(self) -> tuple[int, int]:
        """Take in the reply to the last line, and return the prompt and its wording."""
        typed = len(self._typed)
        shown = self._output.partition(b"\n")[2] if typed else self._output
        self._shown = decoded(shown[-_RECENT_OUTPUT:])
        reply, _, question = self._shown.rpartition("\n")
        self._output = b""
        words = _LAST_WORDS.search(question[-24:] or reply[-24:])
        wording = zlib.crc32(encoded(words[0])) if words else 0
        prompt = self._calls() or wording
        is_menu = prompt in self._known.menus
        self._has_effect |= not effects.latest <= self._known.routine
        if self._has_effect or not is_menu:
            self._values.add_shown(reply)
        if is_menu or not typed:
            self._values.end_round(self._has_effect or prompt != self._menu)
            self._menu, self._has_effect = prompt, False
            if (made := typed - len(self._plan.start)) >= 0:
                self._due = deque(self._agenda.next_round(prompt, self._plan.length - made))
                self._size = len(self._due) or 1
        self._values.add_shown(question, str(prompt))
        return prompt, wording

    def _calls(self) -> int:
        """Return a hash of the calls that lead to this question, or 0 in another process."""
        calls = set()
        frame: FrameType | None = sys._getframe()
        while frame and self._folder:
            if (code := frame.f_code).co_filename.startswith(self._folder):
                key = code.co_filename, code.co_firstlineno, code.co_name, frame.f_lasti
                if key not in _call_sites:  # The test of a `while` is compiled twice.
                    line, _, _, end = next(islice(code.co_positions(), frame.f_lasti // 2, None))
                    _call_sites[key] = line or 0, end or 0
                calls.add(_call_sites[key])
            frame = frame.f_back
        return hash(frozenset(calls)) if calls else 0

    def _answer(self, prompt: int, wording: int) -> str:
        chance, answers = self._chance, self._known.answers
        while self._due and self._due[0].prompt != prompt:  # The program has gone another way.
            self._due.popleft()
        if self._due:
            exchange = self._due.popleft()
            if self._agenda.is_experiment and not self._due and prompt not in answers:
                return self._experiment(exchange, wording)
        elif known := answers.get(prompt) or answers.get(wording):
            exchange = chance.choice(known)
        else:
            return self._variator.new()
        line = self._fitted(exchange, self._change / self._size)
        return self._varied(line, prompt) if chance.random() < self._novelty / self._size else line

    def _experiment(self, exchange: Exchange, wording: int) -> str:
        """Vary the last line of a round, which is the one that was refused."""
        chance, line = self._chance, self._fitted(exchange, 0)
        if exchange.prompt == self._menu and self._known.passages and chance.random() < 0.5:
            other = chance.choice(chance.choice(self._known.passages)).exchanges[0]
            arguments = self._fitted(other, 0).split()[1:]
            size = chance.choice((len(line.split()) - 1, chance.randint(1, 4)))
            return " ".join([exchange.command[1], *arguments[:size]])
        if exchange.prompt == self._menu:
            return self._variator.with_other_arguments(line)
        if (known := self._known.answers.get(wording)) and chance.random() < 0.5:
            return self._fitted(chance.choice(known), 0.3)
        if chance.random() < 0.3:
            return self._varied(line, exchange.prompt)
        return self._variator.new()

    def _peers(self, line: str, prompt: int) -> list[str]:
        """Return lines that have been accepted in its place."""
        key = Exchange(prompt, line).key(self._known.menus)
        return [each.line for each in self._known.answers.get(key, ())]

    def _varied(self, line: str, prompt: int) -> str:
        others = self._peers(line, prompt)
        command, _, arguments = line.partition(" ")
        is_command = prompt in self._known.menus and arguments and self._known.passages
        if is_command and self._chance.random() < 0.8:
            others = [each.partition(" ")[2] for each in others]
            return f"{command} {self._variator.varied(arguments, others)}"
        return self._variator.varied(line, others)

    def _hint(self) -> str:
        """Return a value of this run, or a word of the last reply, perhaps without its end."""
        words = VALUE.findall(self._shown) if self._chance.random() < 0.3 else ()
        word = self._chance.choice(words) if words else self._values.any()
        return re.sub(r"\W\w*$", "", word) if self._chance.random() < 0.3 else word

    def _fitted(self, exchange: Exchange, changes: float) -> str:
        """Put values of this run in a line, and change about so many. A command stays as it is."""
        fixed, places = int(exchange.prompt in self._known.menus), count()
        if len(exchange.origins) <= fixed:
            return exchange.line
        change = changes / (len(exchange.origins) - fixed)

        def fitted(match: re.Match[str]) -> str:
            place = next(places)
            return (
                match[0]
                if place < fixed
                else self._value(match[0], exchange.origins[place], change)
            )

        return VALUE.sub(fitted, exchange.line)

    def _value(self, value: str, origin: Origin, change: float) -> str:
        """Return what stands to this run as `value` stood to its own, or else one like it."""
        chance, values = self._chance, self._values
        is_changed = chance.random() < change
        if is_changed and chance.random() < 0.4:
            return values.of_shape(value)
        if origin.base:
            value = values.near(value, origin)
            self._near[value] = origin
        elif sources := [each for each in origin.sources if values.knows(each)]:
            value = values.recent(chance.choice(sources), value)
        if change and not origin.sources and value[0].isdigit():
            is_changed |= chance.random() < self._nudging
        return self._variator.nudged(value) if is_changed else value

    def _as_typed(self, text: str, prompt: int) -> str:
        """Among keys, leave whatever has been accepted as it is, and take one key for all else."""
        if not self._is_keys or text in KEYS or text in self._peers(text, prompt):
            return text[:LONGEST]
        keys = [each for each in text if each.isprintable()]
        return self._chance.choice(keys if keys and self._chance.random() < 0.7 else KEYS)
