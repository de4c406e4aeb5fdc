"""Formula trees: parsing, printing, relocation and evaluation."""

import operator
import re
from dataclasses import dataclass, replace
from fractions import Fraction

LETTERS, HEIGHT = "ABCDEFGH", 20
AGGREGATES = {"SUM": sum, "COUNT": len, "AVG": lambda ns: sum(ns) / len(ns)}
AGGREGATES |= {"MIN": lambda ns: min(ns, default=0), "MAX": lambda ns: max(ns, default=0)}
SCALARS = {"ABS": 1, "ROUND": 1, "IF": 3}
BINDING = {"<": 1, ">": 1, "=": 1, "+": 2, "-": 2, "*": 3, "/": 3}
OPERATORS = {"<": operator.lt, ">": operator.gt, "=": operator.eq, "+": operator.add}
OPERATORS |= {"-": operator.sub, "*": operator.mul, "/": operator.truediv}
OPERATORS |= {"": operator.pos, "neg": operator.neg, "ABS": abs, "ROUND": lambda n: scaled(n, 0)}


def scaled(number, places):
    """The number in units of the given decimal place, halves away from zero."""
    size = int(abs(number) * 10**places + Fraction(1, 2))
    return -size if number < 0 else size


def decimal(number, places):
    units = scaled(number, places)
    whole, part = divmod(abs(units), 10**places)
    return f"{'-' * (units < 0)}{whole}.{part:0{places}}"


@dataclass(frozen=True)
class Box:
    """A cell or a block. Each edge that carries a dollar sign is named in `pinned`."""

    left: int
    top: int
    right: int
    bottom: int
    pinned: frozenset
    block: bool

    @classmethod
    def read(cls, text):
        end = r"(\$?)([A-H])(\$?)([0-9]{1,2})"
        if not (match := re.fullmatch(f"{end}(?::{end})?", text)):
            return None
        parts = match.groups() if match[6] else match.groups()[:4] * 2
        edges = [int(p) if p.isdigit() else LETTERS.index(p) for p in parts[1::2]]
        marks = zip(("left", "top", "right", "bottom"), parts[::2], strict=True)
        return cls(*edges, frozenset(e for e, mark in marks if mark), bool(match[6])).checked()

    def checked(self):
        fits = 0 <= self.left <= self.right < len(LETTERS)
        return self if fits and 1 <= self.top <= self.bottom <= HEIGHT else None

    def rows(self):
        return range(self.top, self.bottom + 1)

    def columns(self):
        return range(self.left, self.right + 1)

    def spots(self):
        return [(x, y) for y in self.rows() for x in self.columns()]

    def offset(self, dx, dy):
        steps = {"left": dx, "right": dx, "top": dy, "bottom": dy}
        free = {e: getattr(self, e) + d for e, d in steps.items() if e not in self.pinned}
        return replace(self, **free).checked()

    def opened(self, row):
        bottom = min(self.bottom + (self.bottom >= row), HEIGHT)
        return replace(self, top=self.top + (self.top >= row), bottom=bottom).checked()

    def closed(self, row):
        bottom = self.bottom - (self.bottom >= row)
        return replace(self, top=self.top - (self.top > row), bottom=bottom).checked()

    def __str__(self):
        edges = {"left": LETTERS[self.left], "top": self.top}
        edges |= {"right": LETTERS[self.right], "bottom": self.bottom}
        a, b, c, d = (f"{'$' * (e in self.pinned)}{text}" for e, text in edges.items())
        return f"{a}{b}:{c}{d}" if self.block else a + b


# A tree is a Fraction, a Box, None (a lost reference) or a tuple (operation, *operands).
def lex(word):
    if word in {*BINDING, *AGGREGATES, *SCALARS, *"(),"}:
        return word
    if (box := Box.read(word)) or re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,4})?", word):
        return box or Fraction(word)
    raise ValueError(f"cannot read '{word}'")


def parse(source):
    stack = [lex(word) for word in re.findall(r"[A-Z0-9$.:]+|\S", source.upper())]
    if len(stack) > 60:
        raise ValueError("formula too long")
    stack = ["", *reversed(stack)]

    def expect(*wanted):
        if stack[-1] not in wanted:
            raise ValueError("bad formula")
        return stack.pop()

    def climb(floor=0):
        tree = operand()
        while (power := BINDING.get(stack[-1], 0)) > floor:
            tree = (stack.pop(), tree, climb(power))
        return tree

    def operand():
        match stack.pop():
            case Fraction() | Box(block=False) as leaf:
                return leaf
            case "-":
                return ("neg", operand())
            case "(":
                inner = climb()
                expect(")")
                return ("", inner)
            case name if name in AGGREGATES or name in SCALARS:
                args, separator = [], expect("(")
                while separator != ")":
                    block = name in AGGREGATES and getattr(stack[-1], "block", False)
                    args.append(stack.pop() if block else climb())
                    separator = expect(",", ")")
                if len(args) != SCALARS.get(name, len(args)):
                    raise ValueError(f"wrong number of arguments for {name}")
                return (name, *args)
        raise ValueError("bad formula")

    result = climb()
    expect("")
    return result


def unparse(tree):
    match tree:
        case Fraction():
            return decimal(tree, 4).rstrip("0").rstrip(".")
        case ("neg", inner):
            return f"-{unparse(inner)}"
        case (op, left, right) if op in BINDING:
            return f"{unparse(left)} {op} {unparse(right)}"
        case (name, *args):
            return f"{name}({', '.join(map(unparse, args))})"
    return str(tree or "#REF")


def relocate(tree, move, *where):
    if isinstance(tree, tuple):
        return (tree[0], *(relocate(child, move, *where) for child in tree[1:]))
    return move(tree, *where) if isinstance(tree, Box) else tree


def precedents(tree):
    if isinstance(tree, tuple):
        return {spot for child in tree[1:] for spot in precedents(child)}
    return set(tree.spots()) if isinstance(tree, Box) else set()


def evaluate(tree, known):
    """The number that a tree stands for. Error values travel as ArithmeticError."""
    match tree:
        case None | ArithmeticError():
            raise tree or ArithmeticError("#REF")
        case str():
            raise ArithmeticError("#VALUE")
        case Fraction():
            return tree
        case Box():
            return evaluate(known.get((tree.left, tree.top), Fraction(0)), known)
        case ("IF", test, yes, no):
            return evaluate(yes if evaluate(test, known) else no, known)
    name, args = tree[0], []
    for child in tree[1:]:
        block = getattr(child, "block", False)
        items = [known.get(spot, "") for spot in child.spots()] if block else [child]
        args += [evaluate(item, known) for item in items if not isinstance(item, str)]
    if (name == "/" and not args[1]) or (name == "AVG" and not args):
        raise ArithmeticError("#DIV0")
    exact = AGGREGATES[name](args) if name in AGGREGATES else OPERATORS[name](*args)
    if abs(number := Fraction(scaled(exact, 4), 10_000)) >= 10**12:
        raise ArithmeticError("#NUM")
    return number
