"""A wages office: shifts, absences and weekly payslips."""

import re
from collections import Counter, namedtuple
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from fractions import Fraction
from math import floor

MENU = """\
1 hire  2 rate  3 shift  4 erase  5 leave  6 sickness  7 holiday  8 advance  9 notice
p pay the week  t timesheet  h history  s staff  m menu  q quit"""
DAY, HOUR, WEEK = timedelta(days=1), timedelta(hours=1), timedelta(weeks=1)
DMY = "%d/%m/%Y"
ITEMS = ("basic", "night", "Sunday and holiday", "overtime", "leave", "holiday", "sick pay")
Slip = namedtuple("Slip", "gross pension tax net")


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def whole_cents(amount):
    return floor(amount + Fraction(1, 2))


def money(cents):
    return f"{cents / 100:.2f}"


def in_hours(span):
    return Fraction(span // timedelta(minutes=1), 60)


def clock(hours):
    return f"{int(hours)}:{int(hours * 60) % 60:02}"


def week_of(day):
    return [day + (n - day.weekday()) * DAY for n in range(7)]


def print_item(text, cents):
    print(f"  {text:<22}{money(cents):>10}")


def prompt(question):
    require(reply := input(f"  {question}? ").strip().lower(), "cancelled")
    return reply


def read_time(question):
    match = re.fullmatch("([01]?[0-9]|2[0-3])(?::([0-5][0-9]))?", prompt(question))
    require(match, "not a time")
    return time(*map(int, match.groups("0")))


def read_money(question, least=1000, most=9000):
    reply = prompt(question)
    require(re.fullmatch(r"[0-9]{1,5}(\.[0-9]{1,2})?", reply), "not an amount")
    cents = int(Fraction(reply) * 100)
    require(least <= cents <= most, f"the limits are {money(least)} and {money(most)}")
    return cents


@dataclass(frozen=True)
class Shift:
    begin: datetime
    end: datetime

    def __str__(self):
        return "-".join(f"{t.hour}:{t:%M}" for t in (self.begin, self.end))

    @property
    def hours(self):
        length = in_hours(self.end - self.begin)
        return length - Fraction(1, 2) if length > 6 else length

    @property
    def night_hours(self):
        midnight = datetime.combine(self.begin, time())
        nights = [(m - 2 * HOUR, m + 6 * HOUR) for m in (midnight, midnight + DAY)]
        overlaps = (min(self.end, dawn) - max(self.begin, dusk) for dusk, dawn in nights)
        return sum(max(in_hours(span), 0) for span in overlaps)


def kind_of(entry):
    return "shift" if isinstance(entry, Shift) else entry


@dataclass
class Employee:
    """The calendar maps a date to a Shift, "leave" or "sick"."""

    name: str
    joined: date
    contract: int
    rates: list
    until: date = date.max
    debt: int = 0
    calendar: dict = field(default_factory=dict)
    slips: dict = field(default_factory=dict)
    credited: dict = field(default_factory=dict)

    def days(self, kind):
        return sorted(day for day, entry in self.calendar.items() if kind_of(entry) == kind)

    def rate(self, day):
        return next(cents for since, cents in self.rates[::-1] if since <= max(day, self.joined))

    @property
    def allowance(self):
        return 4 + len(self.slips) // 2 - len(self.days("leave"))

    @property
    def to_date(self):
        return Slip(*(sum(slip[i] for slip in self.slips.values()) for i in range(4)))

    def waiting_days(self):
        spells = []
        for day in self.days("sick"):
            if not spells or day - spells[-1][-1] > 2 * WEEK:
                spells.append([])
            spells[-1].append(day)
        return {day for spell in spells for day in spell[:2]}

    def roster(self, day, shift):
        """Adds a shift if the working time rules allow it, and returns the week's hours."""
        plan = {d: self.calendar[d] for d in self.days("shift")} | {day: shift}
        for eve in (day - DAY, day):
            if eve in plan and eve + DAY in plan:
                rest = plan[eve + DAY].begin - plan[eve].end
                require(rest >= 11 * HOUR, "less than 11 hours of rest")
        streak = 1
        for step in (DAY, -DAY):
            neighbour = day + step
            while neighbour in plan:
                streak, neighbour = streak + 1, neighbour + step
        require(streak < 7, "seven days in a row")
        hours = sum(plan[d].hours for d in week_of(day) if d in plan)
        require(hours <= 48, "more than 48 hours in the week")
        self.calendar[day] = shift
        return hours

    def payable_hours(self, monday, holidays):
        """Yields a day, an item of pay, and the hours at the plain rate that it is worth."""
        normal_day, to_go = Fraction(self.contract, 5), self.contract
        for day in week_of(monday):
            match self.calendar.get(day):
                case Shift(hours=hours, night_hours=night):
                    yield day, "basic", hours
                    yield day, "night", Fraction(night, 5)
                    if day in holidays:
                        yield day, "Sunday and holiday", hours
                    elif day.weekday() == 6:
                        yield day, "Sunday and holiday", hours / 2
                    else:
                        yield day, "overtime", Fraction(max(hours - to_go, 0), 2)
                        to_go = max(to_go - hours, 0)
                case "leave":
                    yield day, "leave", normal_day
                    to_go = max(to_go - normal_day, 0)
                case "sick" if day not in self.waiting_days():
                    yield day, "sick pay", normal_day * 3 / 5
                case None if day in holidays and day.weekday() < 5:
                    if self.joined + 2 * WEEK <= day <= self.until:
                        yield day, "holiday", normal_day

    def wages(self, monday, holidays):
        exact = Counter()
        for day, item, hours in self.payable_hours(monday, holidays):
            exact[item] += hours * self.rate(day)
        return {item: whole_cents(exact[item]) for item in ITEMS}

    def gross_items(self, monday, holidays, final):
        items = self.wages(monday, holidays)
        worth = {m: sum(self.wages(m, holidays).values()) for m in (*self.credited, monday)}
        items |= {f"arrears {m:{DMY}}": worth[m] - paid for m, paid in self.credited.items()}
        self.credited = worth
        if final:
            day_rate = Fraction(self.contract, 5) * self.rate(self.until)
            items["unused leave"] = whole_cents(self.allowance * day_rate)
        return items

    def deduct(self, monday, gross, final):
        """Files the week's slip, and returns the deductions."""
        earlier, weeks = self.to_date, len(self.slips) + 1
        pension = whole_cents(Fraction(max(gross - 12000, 0), 20)) if weeks >= 3 else 0
        taxable = earlier.gross - earlier.pension + gross - pension
        liability = sum(max(taxable - band * weeks, 0) for band in (20000, 60000)) // 5
        tax = liability - earlier.tax
        net = gross - pension - tax
        instalment = min(self.debt, max(net if final else net // 4, 0))
        self.debt -= instalment
        self.slips[monday] = Slip(gross, pension, tax, net - instalment)
        return {"pension": -pension, "tax": -tax, "advance": -instalment}


class Office:
    def __init__(self):
        self.monday, self.people, self.holidays = date(2025, 3, 3), {}, set()

    def current(self):
        return [p for _, p in sorted(self.people.items()) if p.until >= self.monday]

    def still_open(self, day):
        require(day >= self.monday, "that week is closed")
        return day

    def read_date(self, question):
        reply, day = prompt(question), None
        if reply in (names := {f"{d:%a}".lower(): d for d in week_of(self.monday)}):
            return names[reply]
        if match := re.fullmatch("([0-9]{1,2})/([0-9]{1,2})(?:/([0-9]{4}))?", reply):
            with suppress(ValueError):
                day = date(*map(int, reversed(match.groups(self.monday.year))))
        require(day and 2024 <= day.year <= 2099, "not a date")
        offset = (day - self.monday) // WEEK
        require(offset >= -3, "more than three weeks back")
        require(offset <= 8, "more than eight weeks ahead")
        return day

    def read_person(self, former=False):
        require(person := self.people.get(prompt("name")), "nobody of that name")
        require(former or person.until >= self.monday, f"{person.name} has left")
        return person

    def read_day_of(self, person, question):
        day = self.read_date(question)
        require(person.joined <= day <= person.until, "not employed on that day")
        return day

    def read_absence(self):
        person = self.read_person()
        first, last = (self.read_day_of(person, f"{end} day") for end in ("first", "last"))
        require(first <= last, "the dates are in the wrong order")
        span = (first + n * DAY for n in range((last - first).days + 1))
        days = [d for d in span if d.weekday() < 5 and d not in self.holidays]
        require(days, "no working days")
        return person, days

    def hire(self):
        require(re.fullmatch("[a-z]{1,10}", name := prompt("name")), "use 1 to 10 letters")
        require(name not in self.people, "that name is in use")
        joined = self.still_open(self.read_date("first day"))
        rate, hours = read_money("hourly rate"), prompt("hours a week")
        require(
            re.fullmatch("[0-9]{1,2}", hours) and 5 <= int(hours) <= 45, "the hours are 5 to 45"
        )
        self.people[name] = Employee(name, joined, int(hours), [(joined, rate)])
        print(f"{name} starts on {joined:%a {DMY}}.")

    def new_rate(self):
        person = self.read_person()
        since, cents = self.read_day_of(person, "from"), read_money("hourly rate")
        if since < self.monday:
            require(cents >= person.rate(since), "a cut cannot be backdated")
        person.rates = [*(old for old in person.rates if old[0] < since), (since, cents)]
        print(f"{person.name} earns {money(cents)} from {since:{DMY}}.")

    def shift(self):
        person = self.read_person()
        day = self.read_day_of(person, "day")
        require(day not in person.calendar, "that day is already filled")
        begin, end = (datetime.combine(day, read_time(word)) for word in ("from", "to"))
        shift = Shift(begin, end + DAY if end < begin else end)
        require(HOUR <= shift.end - begin <= 12 * HOUR, "a shift lasts 1 to 12 hours")
        in_week = person.roster(day, shift)
        print(f"Noted {clock(shift.hours)}; {clock(in_week)} in that week.")

    def erase(self):
        person, day = self.read_person(), self.read_date("day")
        require(entry := person.calendar.pop(day, None), "nothing on that day")
        print(f"Erased: {kind_of(entry)} on {day:{DMY}}.")

    def leave(self):
        person, days = self.read_absence()
        self.still_open(days[0])
        for day in days:
            require(day not in person.calendar, f"{day:{DMY}} is already filled")
        require(len(days) <= person.allowance, f"leave left: {person.allowance}")
        away = Counter(day for other in self.people.values() for day in other.days("leave"))
        for day in days:
            require(away[day] < 2, f"two people are away on {day:{DMY}}")
        person.calendar |= dict.fromkeys(days, "leave")
        print(f"Days booked: {len(days)}; left: {person.allowance}.")

    def sickness(self):
        person, days = self.read_absence()
        require(days[-1] < self.monday + WEEK, "sickness cannot be planned")
        for day in days:
            if (entry := person.calendar.get(day, "sick")) != "sick":
                print(f"Replaced: {kind_of(entry)} on {day:{DMY}}.")
            person.calendar[day] = "sick"
        print(f"Days sick: {len(days)}; paid: {len(set(days) - person.waiting_days())}.")

    def holiday(self):
        day = self.read_date("day")
        require(day not in self.holidays, "that is a holiday already")
        self.holidays.add(self.still_open(day))
        for person in self.current():
            if person.calendar.get(day) == "leave":
                del person.calendar[day]
                print(f"{person.name} gets a day of leave back.")
        print(f"{day:%a {DMY}} is a holiday.")

    def advance(self):
        person = self.read_person()
        require(person.until == date.max, f"{person.name} is leaving")
        ceiling = person.contract * person.rate(self.monday) - person.debt
        require(ceiling >= 100, "no more can be advanced")
        person.debt += read_money("amount", 100, ceiling)
        print(f"{person.name} owes {money(person.debt)}.")

    def notice(self):
        person = self.read_person()
        person.until = last = self.still_open(self.read_day_of(person, "last day"))
        kept = {day: entry for day, entry in person.calendar.items() if day <= last}
        dropped = len(person.calendar) - len(kept)
        person.calendar = kept
        print(f"{person.name} leaves on {last:{DMY}}; entries dropped: {dropped}.")

    def pay_run(self):
        require(prompt("close the week") in ("y", "yes"), "cancelled")
        following = self.monday + WEEK
        due = [person for person in self.current() if person.joined < following]
        for person in due:
            final = person.until < following
            items = person.gross_items(self.monday, self.holidays, final)
            items |= person.deduct(self.monday, sum(items.values()), final)
            print(f"Payslip for {person.name}{' (final)' if final else ''}")
            for text, cents in items.items():
                if cents:
                    print_item(text, cents)
            print_item("net", sum(items.values()))
        print(f"Paid out: {money(sum(person.slips[self.monday].net for person in due))}")
        self.monday = following

    def timesheet(self):
        person = self.read_person(former=True)
        week = week_of(self.read_date("any day of the week"))
        for day in week:
            notes = [person.calendar[day]] if day in person.calendar else []
            if day in person.waiting_days():
                notes = ["sick, unpaid"]
            if day in self.holidays:
                notes.append("(holiday)")
            if notes:
                print(f"  {day:%a {DMY}}", *notes)
        print_item("worth", sum(person.wages(week[0], self.holidays).values()))

    def history(self):
        person = self.read_person(former=True)
        require(person.slips, "no payslips yet")
        table = {"week": Slip._fields}
        table |= {f"{monday:{DMY}}": map(money, slip) for monday, slip in person.slips.items()}
        table["total"] = map(money, person.to_date)
        for label, cells in table.items():
            print(f"  {label:<10}" + "".join(f"{cell:>9}" for cell in cells))

    def staff(self):
        for p in self.current():
            facts = [f"{p.contract:2} h at {money(p.rate(self.monday))}", f"leave {p.allowance}"]
            if p.debt:
                facts.append(f"owes {money(p.debt)}")
            if p.until != date.max:
                facts.append(f"until {p.until:{DMY}}")
            print(f"  {p.name:<10} {', '.join(facts)}")
        print(f"On the books: {len(self.current())}")


ACTIONS = {
    "1": Office.hire,
    "2": Office.new_rate,
    "3": Office.shift,
    "4": Office.erase,
    "5": Office.leave,
    "6": Office.sickness,
    "7": Office.holiday,
    "8": Office.advance,
    "9": Office.notice,
    "p": Office.pay_run,
    "t": Office.timesheet,
    "h": Office.history,
    "s": Office.staff,
    "m": lambda _: print(MENU),
}


def main():
    office = Office()
    print(f"Wages office\n{MENU}")
    with suppress(EOFError):
        while True:
            try:
                key = input(f"Week of {office.monday:{DMY}}: ").strip().lower()
                if key == "q":
                    break
                if key:
                    require(key in ACTIONS, "not on the menu")
                    ACTIONS[key](office)
            except ValueError as reason:
                print(f"Not done: {reason}.")
    print("Office closed.")


if __name__ == "__main__":
    main()
