"""An orchard's records: sprays, rain, bees and pickings."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import accumulate, count
from math import ceil
from typing import NamedTuple

MENU = """\
1 new block  2 spray  3 rain  4 bees  5 picking  6 strike out a spray
7 move the date  8 status  9 diary  10 accounts  11 menu  0 quit"""
DAY, CENT = timedelta(days=1), Decimal("0.01")
YEARS = range(2025, 2061)
CROPS = {"apple": Decimal("0.62"), "pear": Decimal("0.75"), "plum": Decimal("1.10")}
SHARES = {"first": 100, "second": 70, "juice": 25}


class Product(NamedTuple):
    name: str
    kind: str
    top_dose: Decimal
    allowance: Decimal
    gap: int
    wait: int
    entry: int
    cover: int
    price: Decimal


PRODUCTS = {
    name: Product(name, kind, Decimal(top), Decimal(allowance), *days, Decimal(price))
    for name, kind, top, allowance, *days, price in [
        ("copper", "mineral", "3.0", "6.0", 7, 21, 2, 10, "11.50"),
        ("sulphur", "mineral", "6.0", "24.0", 5, 7, 1, 7, "4.25"),
        ("triazole", "synthetic", "1.0", "3.0", 10, 14, 3, 14, "38.75"),
        ("strobe", "synthetic", "0.8", "2.4", 10, 28, 1, 12, "52.10"),
        ("oil", "insecticide", "10.0", "20.0", 14, 3, 0, 0, "3.15"),
    ]
}


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def rounded(value, unit=CENT):
    return value.quantize(unit, ROUND_HALF_UP)


def ask(prompt):
    return input(f"  {prompt}: ").strip().lower()


def ask_whole(prompt, low, high):
    text = ask(prompt)
    valid = re.fullmatch(r"[0-9]{1,6}", text) and low <= int(text) <= high
    require(valid, f"give a number from {low} to {high}")
    return int(text)


def ask_figure(prompt):
    text = ask(prompt)
    require(re.fullmatch(r"[0-9]{1,2}(\.[0-9])?", text), "give a figure such as 2.5")
    require(Decimal(text), "that is nothing")
    return Decimal(text)


def choose(prompt, table):
    key = ask(prompt)
    require(key in table, f"unknown {prompt}")
    return table[key]


def parse_date(text, today):
    if re.fullmatch(r"([+-][0-9]{1,3})?", text):
        day = today + int(text or 0) * DAY
        require(day.year in YEARS, "outside the records")
        return day
    found = re.fullmatch(r"(?:([0-9]{1,4})-)?([0-9]{1,2})-([0-9]{1,2})", text)
    require(found, "not a date")
    year, month, day = map(int, found.groups(today.year))
    require(year in YEARS, "outside the records")
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("not a date") from None


class Spray(NamedTuple):
    day: date
    number: int
    product: Product
    dose: Decimal

    def washed_off(self, rain):
        return rain[self.day] + rain[self.day + DAY] >= 20

    def protects(self, day, rain):
        age = (day - self.day).days
        if not self.product.cover or self.washed_off(rain) or not 0 <= age <= self.product.cover:
            return False
        totals = accumulate(rain[self.day + n * DAY] for n in range(1, age + 1))
        return all(total < 40 for total in totals)


class Stay(NamedTuple):
    first: date
    last: date

    @property
    def rent(self):
        return 45 * ceil(((self.last - self.first).days + 1) / 7)

    def endangered_by(self, product, day):
        return product.kind != "mineral" and self.first - 2 * DAY <= day <= self.last


@dataclass
class Block:
    name: str
    crop: str
    area: Decimal
    certified: bool
    rain: Counter
    sprays: list = field(default_factory=list)
    stays: list = field(default_factory=list)
    picked: Counter = field(default_factory=Counter)
    spoilt: Counter = field(default_factory=Counter)

    def sprays_until(self, day):
        return [spray for spray in self.sprays if spray.day <= day]

    def sprays_in(self, year):
        return [spray for spray in self.sprays if spray.day.year == year]

    def covered(self, day):
        return any(spray.protects(day, self.rain) for spray in self.sprays)

    def organic(self, day):
        years = {s.day.year for s in self.sprays_until(day) if s.product.kind == "synthetic"}
        return self.certified and not years & {day.year, day.year - 1}

    def barred_until(self, day, rule):
        ends = (s.day + getattr(s.product, rule) * DAY for s in self.sprays_until(day))
        return max((end for end in ends if end > day), default=None)

    def cost(self, spray):
        return rounded(spray.dose * self.area * spray.product.price)

    def grade(self, day):
        waste = Decimal(100 * self.spoilt[day]) / self.picked[day]
        if waste > 15:
            return "juice"
        month = (day - n * DAY for n in range(1, 29))
        infections = sum(self.rain[d] >= 10 and not self.covered(d) for d in month)
        return "first" if waste <= 5 and infections < 2 else "second"

    def worth(self, day):
        grade = self.grade(day)
        premium = 30 if grade != "juice" and self.organic(day) else 0
        sound = self.picked[day] - self.spoilt[day]
        return rounded(sound * CROPS[self.crop] * (SHARES[grade] + premium) / 100)

    def objections(self, day, product, dose):
        """Every reason against a spray, the weightiest first."""
        if dose > product.top_dose:
            yield f"the top dose is {product.top_dose}"
        if self.rain[day] >= 5:
            yield "too wet to spray"
        for stay in self.stays:
            if stay.endangered_by(product, day):
                yield f"bees are there from {stay.first}"
        for other in self.sprays:
            apart = abs(other.day - day).days
            gap = 2 if other.washed_off(self.rain) else product.gap
            if other.product == product and apart < gap:
                yield f"too near spray {other.number}"
            if {other.product.name, product.name} == {"oil", "sulphur"} and apart < 14:
                yield f"would scorch with spray {other.number}"
        season = self.sprays_in(day.year)
        spare = product.allowance - sum(s.dose for s in season if s.product == product)
        if dose > spare:
            yield f"only {spare} left for the year"
        kinds = [s.product.kind for s in season if s.day <= day and s.product.cover]
        if [*kinds[-2:], product.kind] == ["synthetic"] * 3:
            yield "three of one group in a row"
        for picking in self.picked:
            if 0 <= (picking - day).days < product.wait:
                yield f"fruit was picked on {picking}"

    def notes(self, day):
        yield "covered" if self.covered(day) else "exposed"
        if self.organic(day):
            yield "organic"
        if any(first <= day <= last for first, last in self.stays):
            yield "bees"
        for verb, rule in ("enter", "entry"), ("pick", "wait"):
            if until := self.barred_until(day, rule):
                yield f"{verb} {until}"

    def news(self, start, end):
        for first, last in self.stays:
            if start < first <= end:
                yield first, f"bees arrive in {self.name}"
            if start <= last < end:
                yield last, f"bees leave {self.name}"
        if self.covered(start) and not self.covered(end):
            days = (start + n * DAY for n in count())
            yield next(d for d in days if not self.covered(d)), f"cover runs out in {self.name}"

    def history(self):
        for stay in self.stays:
            yield stay.first, f"bees until {stay.last}"
        for spray in self.sprays:
            remark = ", washed off" if spray.washed_off(self.rain) else ""
            yield spray.day, f"spray {spray.number}, {spray.product.name} {spray.dose:.1f}{remark}"
        for day, kilos in self.picked.items():
            yield day, f"picked {kilos} kg, {self.grade(day)}"


class Orchard:
    def __init__(self):
        self.today = date(2025, 4, 1)
        self.blocks = {}
        self.rain = Counter()
        self.numbers = count(1)

    def ask_date(self, prompt):
        return parse_date(ask(prompt), self.today)

    def ask_past(self):
        day = self.ask_date("date")
        require(day <= self.today, "that day is still to come")
        require(day >= self.today - 30 * DAY, "too late to record")
        return day

    def all_sprays(self):
        return {s.number: (block, s) for block in self.blocks.values() for s in block.sprays}

    def washed_off(self):
        return {(n, b.name) for n, (b, s) in self.all_sprays().items() if s.washed_off(self.rain)}

    def add_block(self):
        name = ask("name")
        require(re.fullmatch(r"[a-z0-9]{1,10}", name), "a name is up to ten letters or digits")
        require(name not in self.blocks, "there is such a block already")
        crop = ask("crop")
        require(crop in CROPS, "unknown crop")
        area = ask_figure("hectares")
        answer = ask("organic (y/n)")
        require(answer in {"y", "yes", "n", "no"}, "answer y or n")
        self.blocks[name] = Block(name, crop, area, answer.startswith("y"), self.rain)
        print(f"Block {name}: {area:.1f} ha of {crop}.")

    def add_spray(self):
        block, day = choose("block", self.blocks), self.ask_past()
        product, dose = choose("product", PRODUCTS), ask_figure("litres a hectare")
        objection = next(block.objections(day, product, dose), None)
        require(objection is None, objection)
        loses_status = block.organic(day) and product.kind == "synthetic"
        spray = Spray(day, next(self.numbers), product, dose)
        block.sprays.append(spray)
        block.sprays.sort()
        safe = day + product.wait * DAY
        print(f"Spray {spray.number} costs {block.cost(spray)}. No picking before {safe}.")
        if loses_status:
            print(f"Block {block.name} is no longer organic.")

    def add_rain(self):
        day, depth = self.ask_past(), ask_whole("millimetres", 0, 200)
        before = self.washed_off()
        self.rain[day] = depth
        print(f"{depth} mm on {day}.")
        for number, name in sorted(self.washed_off() - before):
            print(f"Spray {number} on {name} is washed off.")

    def add_bees(self):
        block, first = choose("block", self.blocks), self.ask_date("first day")
        require(first >= self.today, "that day has gone")
        stay = Stay(first, first + (ask_whole("days", 1, 28) - 1) * DAY)
        taken = sorted((s, b.name) for b in self.blocks.values() for s in b.stays)
        for other, name in taken:
            overlap = other.first <= stay.last and stay.first <= other.last
            require(not overlap, f"the hives are in {name} then")
        for spray in block.sprays:
            harmful = stay.endangered_by(spray.product, spray.day)
            require(not harmful, f"too soon after spray {spray.number}")
        block.stays.append(stay)
        block.stays.sort()
        print(f"Bees in {block.name} until {stay.last}.")

    def add_picking(self):
        block, day = choose("block", self.blocks), self.ask_past()
        until = block.barred_until(day, "wait")
        require(until is None, f"no picking before {until}")
        kilos = ask_whole("kilos", 1, 90_000)
        spoilt = ask_whole("spoilt", 0, kilos)
        block.picked[day] += kilos
        block.spoilt[day] += spoilt
        print(
            f"{block.picked[day]} kg on {day}: {block.grade(day)} grade, worth {block.worth(day)}."
        )

    def strike(self):
        found = self.all_sprays().get(ask_whole("spray number", 1, 9999))
        require(found, "no such spray")
        block, spray = found
        require((self.today - spray.day).days <= 7, "that record is final")
        require(all(day < spray.day for day in block.picked), "fruit has been picked since")
        block.sprays.remove(spray)
        print(f"Spray {spray.number} is struck out.")

    def move_on(self):
        day = self.ask_date("new date")
        require(day > self.today, "the date can only go forward")
        for event in sorted(e for b in self.blocks.values() for e in b.news(self.today, day)):
            print(*event)
        self.today = day

    def status(self):
        require(self.blocks, "there are no blocks")
        for name, block in sorted(self.blocks.items()):
            print(f"{name:10} {block.crop:5}", ", ".join(block.notes(self.today)))

    def diary(self):
        entries = sorted(choose("block", self.blocks).history(), key=lambda entry: entry[0])
        require(entries, "nothing is recorded")
        for entry in entries:
            print(*entry)

    def accounts(self):
        year = ask_whole("year", YEARS[0], YEARS[-1])
        margins, rows = {}, {}
        for name, block in sorted(self.blocks.items()):
            days = [day for day in block.picked if day.year == year]
            costs = sum(map(block.cost, block.sprays_in(year)))
            costs += sum(stay.rent for stay in block.stays if stay.first.year == year)
            if days or costs:
                sales = sum(map(block.worth, days))
                sound = sum(block.picked[day] - block.spoilt[day] for day in days)
                density = int(rounded(sound / block.area, 1))
                margins[name] = sales - costs
                rows[name] = f"{name:10}{density:8}{sales:11.2f}{costs:11.2f}"
        require(rows, "nothing is recorded")
        print(f"{'block':10}{'kg/ha':>8}{'sales':>11}{'costs':>11}{'margin':>11}")
        for name in sorted(rows, key=margins.get, reverse=True):
            print(f"{rows[name]}{margins[name]:11.2f}")
        print(f"{'all':10}{sum(margins.values()):41.2f}")


def main():
    orchard = Orchard()
    actions = {
        "1": orchard.add_block,
        "2": orchard.add_spray,
        "3": orchard.add_rain,
        "4": orchard.add_bees,
        "5": orchard.add_picking,
        "6": orchard.strike,
        "7": orchard.move_on,
        "8": orchard.status,
        "9": orchard.diary,
        "10": orchard.accounts,
        "11": lambda: print(MENU),
        "": lambda: None,
    }
    print("Orchard records", MENU, sep="\n")
    while True:
        try:
            choice = input(f"[{orchard.today}] choice: ").strip()
            if choice == "0":
                break
            require(choice in actions, "choose from 0 to 11")
            actions[choice]()
        except EOFError:
            print()
            break
        except ValueError as error:
            print(f"Refused: {error}.")
    print("Gate shut.")


if __name__ == "__main__":
    main()
