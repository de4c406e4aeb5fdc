"""The records of a hire firm and the rules that apply to them."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from enum import IntEnum
from typing import NamedTuple

DAY = timedelta(days=1)
ZERO = Decimal("0.00")
GOODWILL = {"goodwill": Decimal(-20)}


class Tariff(NamedTuple):
    name: str
    daily: Decimal
    deposit: Decimal
    interval: int
    minimum_age: int = 21


TARIFFS = {
    "car": Tariff("car", Decimal("39.90"), Decimal(150), 5000),
    "van": Tariff("van", Decimal("65.50"), Decimal(300), 8000),
    "lux": Tariff("lux", Decimal("119.25"), Decimal(600), 4000, minimum_age=25),
}


class Level(IntEnum):
    """The value is the discount in per cent."""

    BASIC = 0
    SILVER = 5
    GOLD = 10


def percent(amount, rate):
    return (amount * rate / 100).quantize(ZERO, ROUND_HALF_UP)


@dataclass(eq=False)
class Vehicle:
    plate: str
    tariff: Tariff
    odometer: int
    service_at: int
    available: date = date.min
    holder: "Booking | None" = None


@dataclass(eq=False)
class Customer:
    name: str
    birthday: date
    entries: list = field(default_factory=list)
    credits: list = field(default_factory=list)

    @property
    def debt(self):
        return sum((amount for _, _, amount in self.entries), ZERO)

    def age(self, on):
        early = (on.month, on.day) < (self.birthday.month, self.birthday.day)
        return on.year - self.birthday.year - early

    def score(self, on):
        return sum(count for earned, count in self.credits if (on - earned).days < 365)

    def level(self, on):
        if self.score(on) >= 30:
            return Level.GOLD
        return Level.SILVER if self.score(on) >= 10 else Level.BASIC

    def enter(self, on, text, amount):
        if amount:
            self.entries.append((on, text, amount))


@dataclass(eq=False)
class Booking:
    number: int
    customer: Customer
    vehicle: Vehicle
    start: date
    end: date
    price: Decimal
    deposit: Decimal
    status: str = "booked"

    @property
    def lapses(self):
        return min(self.start + 2 * DAY, self.end)

    def clashes(self, start, end, today):
        overdue = self.status == "out" and self.end < today
        return self.start < end and start < (today + DAY if overdue else self.end)

    def cancellation_fee(self, today):
        notice = (self.start - today).days
        rate = next((r for least, r in ((7, 0), (2, 25)) if notice >= least), 50)
        if self.customer.level(today) is Level.GOLD:
            rate = max(rate - 25, 0)
        return percent(self.price, rate)

    def bill(self, today, distance, eighths):
        length = (self.end - self.start).days
        kept = (today - self.start).days or 1
        grace = 1 if self.customer.level(today) is Level.GOLD else 0
        late_days = max((today - self.end).days - grace, 0)
        return {
            "hire": self.price,
            "early return": -percent(self.price * max(length - kept, 0) / length, 50),
            "late fee": percent(self.vehicle.tariff.daily * late_days, 150),
            "extra km": Decimal("0.22") * max(distance - 200 * kept, 0),
            "fuel": 5 + Decimal("8.75") * (8 - eighths) if eighths < 8 else ZERO,
        }


def price_items(customer, tariff, start, end, today):
    dates = [start + n * DAY for n in range((end - start).days)]
    weekend_days = sum(d.weekday() in (5, 6) for d in dates)
    items = {f"{len(dates)} days": tariff.daily * len(dates)}
    items["weekend supplement"] = percent(tariff.daily * weekend_days, 25)
    for least, rate in ((28, 25), (7, 10)):
        if len(dates) >= least:
            items["long hire"] = -percent(sum(items.values()), rate)
            break
    level = customer.level(today)
    items[f"{level.name.lower()} discount"] = -percent(sum(items.values()), level.value)
    if customer.age(start) < 25:
        items["young driver"] = min(Decimal("7.50") * len(dates), Decimal(75))
    return {text: amount for text, amount in items.items() if amount}


@dataclass
class Firm:
    today: date = date(2024, 2, 5)
    vehicles: dict = field(default_factory=dict)
    customers: dict = field(default_factory=dict)
    bookings: dict = field(default_factory=dict)

    def having(self, *statuses):
        return [b for b in self.bookings.values() if b.status in statuses]

    def find_vehicle(self, tariff, start, end):
        live = self.having("booked", "out")
        busy = {b.vehicle for b in live if b.clashes(start, end, self.today)}
        same = [v for v in self.vehicles.values() if v.tariff is tariff]
        free = [v for v in same if v not in busy and v.available <= start]
        return min(free, key=lambda v: (v.odometer, v.plate), default=None)
