"""Changes what was typed so that the two sides of a comparison become equal, or just miss.

It needs no model of the program. To change one typed number and run again shows which comparisons
move with it, and how fast, whatever the units and however many lines later they come. A typed word
is replaced by the strings that it was compared with.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from random import Random

from harness.instrument.features import EQUAL, Step
from harness.search.line_passes import Lines
from harness.search.variation import LONGEST, TOKEN, is_number, resized, shifted
from harness.text import decoded, encoded

_MOST_VARIABLES, _MOST_SOLUTIONS, _MOST_WORDS = 5, 6, 4


def solutions(
    lines: Lines, measure: Callable[[Lines], Sequence[Step]], seen: Collection[int], chance: Random
) -> list[Lines]:
    """Return inputs that are worth trying, first those for comparisons that were never equal."""
    steps, tokens = measure(lines), [TOKEN.findall(decoded(line)) for line in lines]
    before = _gaps(steps)
    places = [
        (i, j) for i, line in enumerate(tokens) for j, each in enumerate(line) if each[0].isalnum()
    ]

    def doubt(place: tuple[int, int]) -> float:
        """A lone digit is mostly a choice from a menu, and few words are there for their length."""
        token = tokens[place[0]][place[1]]
        kind = 8 if not is_number(token) else 4 if len(lines[place[0]]) == 1 else 1
        return chance.random() * kind * (len(lines) - place[0])

    def changed(place: tuple[int, int], amount: float) -> Lines:
        line = list(tokens[place[0]])
        token = line[place[1]]
        length = min(max(len(token) + round(amount), 1), LONGEST)
        line[place[1]] = shifted(token, amount) if is_number(token) else resized(token, length)
        return (*lines[: place[0]], encoded("".join(line)), *lines[place[0] + 1 :])

    found: list[tuple[bool, float, list[Lines]]] = []
    for place in sorted(places, key=doubt)[:_MOST_VARIABLES]:
        step = chance.choice((1, 1, -1))
        for (typed, site), gap in _gaps(measure(changed(place, step))).items():
            if (old := before.get((typed, site), gap)) != gap:
                root = old * step / (old - gap)
                unit = 1 if abs(root - round(root)) < 1e-9 and abs(old - gap) < 100 else 0.01
                roots = (round(root / unit) * unit + each for each in (0, -unit, unit))
                near = [
                    changed(place, each)[:typed]
                    for each in (*roots, round(root))
                    if abs(each) < 1e15
                ]
                found.append((site + EQUAL in seen, chance.random(), near))
    numbers = [each for *_, near in sorted(found)[:_MOST_SOLUTIONS] for each in near]
    words = sorted(set(_with_other_words(lines, steps)))
    inputs = [*numbers, *chance.sample(words, min(len(words), _MOST_WORDS))]
    return [each for each in dict.fromkeys(inputs) if each != lines[: len(each)]]


def _gaps(steps: Sequence[Step]) -> dict[tuple[int, int], float]:
    return {(step.typed, site): gap for step in steps for site, gap in step.gaps.items()}


def _with_other_words(lines: Lines, steps: Sequence[Step]) -> Iterator[Lines]:
    """Replace a word, where it was last typed, by a string that the last line compared it with."""
    texts = list(map(decoded, lines))
    for pair in {pair for step in steps if step.typed >= len(lines) for pair in step.texts}:
        for old, new in (pair, pair[::-1]):
            for place in reversed(range(len(texts) if new.isprintable() else 0)):
                tokens = (
                    [texts[place]] if old == texts[place].strip() else TOKEN.findall(texts[place])
                )
                if old.casefold() in (folded := [each.strip().casefold() for each in tokens]):
                    tokens[folded.index(old.casefold())] = new[:LONGEST]
                    yield (*lines[:place], encoded("".join(tokens)), *lines[place + 1 :])
                    break
