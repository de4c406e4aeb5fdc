"""A spreadsheet driven by typed commands."""

import re
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

import expr
from expr import HEIGHT, LETTERS, Box

SYNTAX = (
    "set CELL = FORMULA;label CELL TEXT;get CELL;clear RANGE;copy RANGE RANGE;insert ROW;"
    "delete ROW;sort RANGE COLUMN asc|desc;format RANGE plain|int|money|percent;show [RANGE];"
    "undo;redo;quit"
)
FORMS = {form.split()[0]: form for form in SYNTAX.split(";")}
STYLES = {
    "plain": expr.unparse,
    "int": lambda n: str(expr.scaled(n, 0)),
    "money": lambda n: re.sub(r"-(.*)", r"(\1)", expr.decimal(n, 2)),
    "percent": lambda n: f"{expr.decimal(n * 100, 1)}%",
}


@dataclass(frozen=True)
class Cell:
    content: object = ""
    style: str = "plain"

    def moved(self, move, *where):
        return replace(self, content=expr.relocate(self.content, move, *where))

    def render(self, value):
        return STYLES[self.style](value) if isinstance(value, Fraction) else str(value)


def address(x, y):
    return f"{LETTERS[x]}{y}"


def read_box(text):
    if "$" in text or not (box := Box.read(text.upper())):
        raise ValueError(f"bad address '{text}'")
    return box


def read_spot(text):
    if len(spots := read_box(text).spots()) > 1:
        raise ValueError("one cell only")
    return spots[0]


def read_row(text):
    if not re.fullmatch("[0-9]{1,2}", text) or not 1 <= int(text) <= HEIGHT:
        raise ValueError(f"bad row '{text}'")
    return int(text)


class Grid(defaultdict):
    """Cells by (column, row). Each do_ method is a command and returns its reply."""

    def contents(self):
        return {spot: cell.content for spot, cell in self.items() if cell.content != ""}

    def results(self):
        trees, known = self.contents(), {}
        order = TopologicalSorter({s: expr.precedents(t) & trees.keys() for s, t in trees.items()})
        with suppress(CycleError):
            order.prepare()
        while ready := order.get_ready():
            for spot in ready:
                tree = trees[spot]
                try:
                    known[spot] = tree if isinstance(tree, str) else expr.evaluate(tree, known)
                except ArithmeticError as error:
                    known[spot] = error
            order.done(*ready)
        return {spot: known.get(spot, ArithmeticError("#CYCLE")) for spot in trees}

    def summary(self, spot):
        cell, name = self[spot], address(*spot)
        if isinstance(cell.content, str):
            return f'{name} = "{cell.content}"' if cell.content else f"{name} is empty"
        return f"{name} = {expr.unparse(cell.content)} -> {cell.render(self.results()[spot])}"

    def paste(self, origins):
        old = Grid(Cell, self)
        for (x, y), (sx, sy) in origins.items():
            self[x, y] = old[sx, sy].moved(Box.offset, x - sx, y - sy)

    def renumber(self, new_row, move, row):
        kept = {(x, new_row(y)): cell.moved(move, row) for (x, y), cell in self.items()}
        self.clear()
        self.update({(x, y): cell for (x, y), cell in kept.items() if 1 <= y <= HEIGHT})

    def do_set(self, *words):
        target, source = " ".join(words).split("=", 1)
        spot = read_spot(target.strip())
        self[spot] = replace(self[spot], content=expr.parse(source))
        return self.summary(spot)

    def do_label(self, target, *words):
        spot = read_spot(target)
        self[spot] = replace(self[spot], content=" ".join(words))
        return self.summary(spot)

    def do_get(self, target):
        spot = read_spot(target)
        readers = sorted(s for s, tree in self.contents().items() if spot in expr.precedents(tree))
        names = ", ".join(address(*s) for s in readers)
        return self.summary(spot) + (f"\nused by {names}" if names else "")

    def do_clear(self, target):
        gone = [self.pop(spot, Cell()) for spot in read_box(target).spots()]
        return f"cells cleared: {sum(cell.content != '' for cell in gone)}"

    def do_format(self, target, style):
        spots = read_box(target).spots()
        if style.lower() not in STYLES:
            raise ValueError(f"unknown format '{style}'")
        self.update({spot: replace(self[spot], style=style.lower()) for spot in spots})
        return f"cells formatted: {len(spots)}"

    def do_copy(self, source, target):
        src, dst = read_box(source), read_box(target)
        if len(dst.spots()) == 1:
            dst = src.offset(dst.left - src.left, dst.top - src.top)
        if dst is None:
            raise ValueError("does not fit")
        xs, ys, spots = src.columns(), src.rows(), dst.spots()
        w, h = len(xs), len(ys)
        self.paste({(x, y): (xs[(x - dst.left) % w], ys[(y - dst.top) % h]) for x, y in spots})
        return f"copied to {address(*spots[0])}:{address(*spots[-1])}"

    def do_insert(self, text):
        row = read_row(text)
        if any(y == HEIGHT for _, y in self.contents()):
            raise ValueError("the last row is in use")
        self.renumber(lambda y: y + (y >= row), Box.opened, row)
        return f"row {row} inserted"

    def do_delete(self, text):
        row = read_row(text)
        self.renumber(lambda y: 0 if y == row else y - (y > row), Box.closed, row)
        return f"row {row} deleted"

    def do_sort(self, target, letter, direction):
        box = read_box(target)
        if (column := {LETTERS[x]: x for x in box.columns()}.get(letter.upper())) is None:
            raise ValueError(f"column '{letter}' is not in the range")
        if direction.lower() not in ("asc", "desc"):
            raise ValueError("the order is asc or desc")
        known, backwards = self.results(), direction.lower() == "desc"
        keys = {y: known.get((column, y)) for y in box.rows()}
        figures = {y: key for y, key in keys.items() if isinstance(key, Fraction)}
        labels = {y: key.lower() for y, key in keys.items() if isinstance(key, str)}
        ranked = [y for g in (figures, labels) for y in sorted(g, key=g.get, reverse=backwards)]
        ranked += [y for y in keys if y not in ranked]
        self.paste({(x, y): (x, ranked[y - box.top]) for x, y in box.spots()})
        return f"rows moved: {sum(old != new for new, old in enumerate(ranked, box.top))}"

    def do_show(self, target=None):
        known = self.results()
        if not target and not known:
            return "the sheet is empty"
        box = read_box(target or f"A1:{address(*map(max, zip(*known, strict=True)))}")

        def field(spot):
            value = known.get(spot, "")
            if isinstance(value, str):
                return f"{value:<9.9}"
            text = self[spot].render(value)
            return f"{text:>9}" if len(text) <= 9 else "*" * 9

        lines = [["  ", *(f"{LETTERS[x]:>9}" for x in box.columns())]]
        lines += [[f"{y:2}", *(field((x, y)) for x in box.columns())] for y in box.rows()]
        return "\n".join(" ".join(line).rstrip() for line in lines)


class Editor:
    def __init__(self):
        self.grid, self.past, self.future = Grid(Cell), deque(maxlen=8), []

    def execute(self, command, args):
        if command == "help":
            return "\n".join(f"  {form}" for form in FORMS.values())
        if command not in FORMS:
            raise ValueError(f"unknown command '{command}'")
        shape = {"set": ".*=.*", "label": r"( \S+){2,}", "show": r"( \S+)?"}
        pattern = shape.get(command, r" \S+" * FORMS[command].count(" "))
        if not re.fullmatch(pattern, "".join(f" {arg}" for arg in args)):
            raise ValueError(f"usage: {FORMS[command]}")
        if command in ("undo", "redo"):
            source, sink = (self.past, self.future)[:: 1 if command == "undo" else -1]
            if not source:
                raise ValueError(f"nothing to {command}")
            action, grid = source.pop()
            sink.append((action, self.grid))
            self.grid = grid
            return f"{command}: {action}"
        before = Grid(Cell, self.grid)
        reply = getattr(self.grid, f"do_{command}")(*args)
        if command not in ("get", "show"):
            self.past.append((command, before))
            self.future.clear()
        return reply


def main():
    editor = Editor()
    print("Sheet A1:H20. Type help for the commands.")
    with suppress(EOFError):
        while True:
            try:
                command, *args = input("> ").split() or [""]
                if command.lower() == "quit":
                    break
                if command:
                    print(editor.execute(command.lower(), args))
            except ValueError as error:
                print(f"error: {error}")
    print("bye")


if __name__ == "__main__":
    main()
