"""What "simpler" means for typed lines, and the passes that may get there."""

import math
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice, pairwise
from typing import TypeAlias

from harness.search.reducer import Pass, Reducer, Reduction, Stage
from harness.text import decoded

Lines: TypeAlias = tuple[bytes, ...]

_PLAIN = (string.digits + string.ascii_letters + " " + string.punctuation).encode()
_RANKS = bytes.maketrans(_PLAIN + bytes(range(256)).translate(None, _PLAIN), bytes(range(256)))
_SHORT_WINDOW = 4
_EARLY = 16
_SMALL = 20
_KEY = re.compile(rb"(?<![\w'\x80-\xff])[A-Za-z](?![\w'\x80-\xff])")
_MOST_HINTS = 6
_FEW = 3
_SERIAL = re.compile(rb"(?<![\d.:-])[1-9]\d?(?![\d.:-])")
_NUMBER = re.compile(r"[0-9]{1,18}")


def reduce_lines(
    lines: Lines,
    oracle: Callable[[Sequence[Lines]], Sequence[int | None]],
    deadline: float = math.inf,
    *,
    batch: int = 1,
    open_ended: bool = True,
    hints: Lines = (),
    prompts: Callable[[Lines], Sequence[object]] = lambda lines: (),
    on_progress: Callable[[Reduction[Lines]], None] = lambda so_far: None,
) -> Reduction[Lines]:
    """Shrink typed lines. The oracle says how many of an input's lines show the thing, if any do.

    `open_ended` says that further lines cannot hide what the first ones showed. A shortened input
    is then typed with spare lines after it: in a game, a deletion changes every later random draw,
    and the same fault may come a turn later.

    `hints` are a few other lines that the program may understand, such as `offered(screen)`.
    `prompts` gives the question that each line answers, for an input that the oracle has accepted.
    """

    def needed(inputs: Sequence[Lines]) -> list[Lines | None]:
        counts = zip(inputs, oracle(inputs), strict=True)
        return [None if count is None else each[:count] for each, count in counts]

    def padded(stage: Stage[Lines], is_first: bool) -> Stage[Lines]:
        return lambda best: (partial(_padded, each, is_first) for each in stage(best))

    stages: list[Stage[Lines]] = [partial(_deletions, hints, prompts), _windows]
    stages += _respellings, partial(_costly_passes, lines)
    if open_ended:
        stages = [padded(stage, place < 2) for place, stage in enumerate(stages)]
    return Reducer(lines, complexity, stages, needed, deadline, batch, on_progress).run()


def offered(screen: bytes, lines: Lines) -> Lines:
    """Return the untyped keys that a screen seems to offer, as in "q to quit" or "(y/n)"."""
    keys = dict.fromkeys(_KEY.findall(screen))
    return tuple(key for key in keys if key not in lines)[:_MOST_HINTS]


def complexity(lines: Lines) -> tuple[int, int, list[tuple[int, bytes]]]:
    """Fewer lines; then fewer bytes; then, from the first line on, shorter and plainer ones.

    Digits are plainest, then small letters, capitals, the space, punctuation and all other bytes.
    """
    return len(lines), sum(map(len, lines)), [_line_complexity(line) for line in lines]


def _line_complexity(line: bytes) -> tuple[int, bytes]:
    return len(line), line.translate(_RANKS)


def _halvings(size: int) -> Iterator[int]:
    while size := size // 2:
        yield size


def _keep_ends(lines: Lines) -> Iterator[Lines]:
    """Keep the last few lines and a few of the first, which often choose what follows."""
    for total in range(min(len(lines), _SHORT_WINDOW + 2)):
        for head in range(max(total, 1)):
            yield lines[:head] + lines[len(lines) - total + head :]


def _take_shortcut(hints: Lines, lines: Lines) -> Iterator[Lines]:
    """Jump from an early line to the last by way of a hint, such as a key that ends a game."""
    shortcut = tuple(line for hint in hints for line in (hint, *lines[-1:]))
    for head in range(min(len(lines) - 2, _EARLY) if hints else 0):
        yield lines[:head] + shortcut


def _drop_start(lines: Lines) -> Iterator[Lines]:
    """Drop all before the first use of each line, since a new word tends to begin a new part."""
    for start in sorted({lines.index(line) for line in lines} - {0}, reverse=True)[:_EARLY]:
        yield lines[start:]


def _drop_window(size: int, step: int, lines: Lines) -> Iterator[Lines]:
    for start in range(0, len(lines) - size + 1, step):
        yield lines[:start] + lines[start + size :]


def _rounds(asked: Sequence[object], size: int) -> Iterator[tuple[int, int]]:
    """Yield ranges of lines that lead from the commonest prompt back to it, `size` times over."""
    if asked:
        [(commonest, _)] = Counter(asked).most_common(1)
        starts = [place for place, prompt in enumerate(asked) if prompt == commonest]
        yield from reversed(list(pairwise(starts[::-size][::-1])))


def _drop_rounds(
    prompts: Callable[[Lines], Sequence[object]], size: int, lines: Lines
) -> Iterator[Lines]:
    """A command and the answers to its questions go together."""
    for start, end in _rounds(prompts(lines), size):
        yield lines[:start] + lines[end:]


def _drop_and_renumber(
    prompts: Callable[[Lines], Sequence[object]], lines: Lines
) -> Iterator[Lines]:
    """Drop the round that makes a record, and those that name it. Later ones get lower numbers."""
    asked = prompts(lines)
    rounds = list(_rounds(asked, 1))
    for start, end in rounds:
        command = lines[start].split()[:1]
        serial = sum(lines[other].split()[:1] == command for other, _ in rounds if other <= start)
        roles = [(p, *line.split()[:-1][:1]) for p, line in zip(asked, lines, strict=False)]
        numbers = [int(m[0]) if (m := _SERIAL.search(line)) else 0 for line in lines]
        for role in dict.fromkeys(
            r for r, n in zip(roles[end:], numbers[end:], strict=False) if n == serial + 1
        ):
            places = {p for p in range(end, len(roles)) if roles[p] == role}
            about_it = (
                r for r in rounds if any(numbers[p] == serial for p in places & {*range(*r)})
            )
            gone = {p for each in ((start, end), *about_it) for p in range(*each)}
            yield tuple(
                _SERIAL.sub(b"%d" % (numbers[p] - 1), line, 1)
                if p in places and numbers[p] > serial
                else line
                for p, line in enumerate(lines)
                if p not in gone
            )


def _drop_pair(lines: Lines) -> Iterator[Lines]:
    for first, second in combinations(range(len(lines)), 2):
        yield lines[:first] + lines[first + 1 : second] + lines[second + 1 :]


def _respell(line: bytes, lines: Lines, *, place: int | None = None) -> Iterator[Lines]:
    """Simplify a line at `place`, or else wherever it is typed: a name may have to match itself."""
    for simpler in _simpler_lines(line):
        yield tuple(
            simpler if each == line and place in (None, index) else each
            for index, each in enumerate(lines)
        )


def _respell_all(place: int, lines: Lines) -> Iterator[Lines]:
    if place < len(lines) and lines.index(lines[place]) == place:
        yield from _respell(lines[place], lines)


def _respell_one(place: int, lines: Lines) -> Iterator[Lines]:
    if place < len(lines):
        yield from _respell(lines[place], lines, place=place)


def _borrow(lines: Lines) -> Iterator[Lines]:
    """Replace a line by another of them, even a less simple one, which may lead there sooner."""
    for place in range(len(lines)):
        for other in sorted(set(lines) - {lines[place]}, key=_line_complexity):
            yield (*lines[:place], other, *lines[place + 1 :])


def _renumber(lines: Lines) -> Iterator[Lines]:
    """Replace a number by any small one: with another seed the thing may show sooner."""
    for place, line in enumerate(lines):
        for number in range(_SMALL) if line.isdigit() else ():
            yield (*lines[:place], b"%d" % number, *lines[place + 1 :])


def _reinstate(original: Lines, lines: Lines) -> Iterator[Lines]:
    """Put a deleted number back at the start, with other values, after the line that led to it."""
    askers = dict.fromkeys(asker for asker, line in pairwise(original) if line.isdigit())
    for asker in islice(askers, _SHORT_WINDOW if len(lines) > _SHORT_WINDOW else 0):
        for number in range(_SMALL):
            yield (asker, b"%d" % number, *lines[:-3])


def _swap(lines: Lines) -> Iterator[Lines]:
    for place in range(len(lines) - 1):
        yield (*lines[:place], lines[place + 1], lines[place], *lines[place + 2 :])


def _simpler_lines(line: bytes) -> Iterator[bytes]:
    for text in _variants(decoded(line)):
        variant = text.encode("utf-8", "surrogateescape")
        if _line_complexity(variant) < _line_complexity(line):
            yield variant


def _variants(text: str) -> Iterator[str]:
    """Yield changes of whole characters, so that UTF-8 stays UTF-8."""
    yield from ("a", "b", "") if text.isalpha() else ("", "0", "1", "a", "b")
    for size in _halvings(len(text)):
        for start in range(0, len(text), size):
            yield text[:start] + text[start + size :]
    yield from (re.sub("[1-9]", "0", text), re.sub("[A-Za-z]", "a", text), text.lower())
    for match in _NUMBER.finditer(text):
        number = int(match[0])
        round_number = 10 ** (len(match[0]) - 1)
        steps = (number - step for step in _halvings(number))
        for smaller in (*range(10), round_number, *steps):
            yield f"{text[: match.start()]}{smaller}{text[match.end() :]}"
    for place, character in enumerate(text):
        for plainer in ("a", "b", character.lower()) if character.isalpha() else ("0", "a"):
            yield text[:place] + plainer + text[place + 1 :]
    for place in range(len(text) - 1):
        yield text[:place] + text[place + 1] + text[place] + text[place + 2 :]


def _deletions(
    hints: Lines, prompts: Callable[[Lines], Sequence[object]], lines: Lines
) -> Iterator[Pass[Lines]]:
    yield from (_keep_ends, _drop_start, partial(_take_shortcut, hints))
    for size in _halvings(len(list(_rounds(prompts(lines), 1))) + 1):
        yield partial(_drop_rounds, prompts, size)
    yield partial(_drop_and_renumber, prompts)


def _windows(lines: Lines) -> Iterator[Pass[Lines]]:
    for size in _halvings(len(lines)):
        if size > _SHORT_WINDOW:
            yield partial(_drop_window, size, size // 2)
    for size in range(_SHORT_WINDOW, 0, -1):
        yield partial(_drop_window, size, 1)


def _respellings(lines: Lines) -> Iterator[Pass[Lines]]:
    return (partial(_respell_all, place) for place in range(len(lines)))


def _costly_passes(original: Lines, lines: Lines) -> Iterator[Pass[Lines]]:
    for size in range(len(lines) - 1, _SHORT_WINDOW, -1):
        yield partial(_drop_window, size, 1)
    yield from (_drop_pair, _swap, _borrow)
    yield from (partial(_respell_one, place) for place in range(len(lines)))
    yield from (_renumber, partial(_reinstate, original))


def _padded(candidates: Pass[Lines], is_first_stage: bool, best: Lines) -> Iterator[Lines]:
    """Give each candidate as many lines as could still be an improvement.

    In the first stage a large cut must keep half its gain, or each success might save one line.
    """
    for lines in candidates(best):
        cut = len(best) - len(lines)
        spare = min(cut - 1, max(cut // 2, _FEW)) if is_first_stage else cut - 1
        if complexity(lines) >= complexity(best):
            lines = lines[: len(best) - 1]
        elif spare > 0:
            lines += best[-spare:]
        # The oracle has said that it takes all of the best lines, so their start will not do.
        yield best if best[: len(lines)] == lines else lines
