"""The counter of a vehicle hire firm: menu, questions and printed answers."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

import rules
from rules import DAY, GOODWILL, TARIFFS, ZERO, Booking, Customer, Firm, Level, Vehicle

MENU = """\
1 new vehicle  2 new customer  3 book  4 cancel  5 pick up  6 return
7 change date  8 pay  9 statement  0 overview  m menu  q quit"""


class RefusedError(Exception):
    """Abandons the current menu item."""


def answer(question, pattern=None, complaint=""):
    if not (text := input(f"  {question}: ").strip()):
        raise RefusedError("nothing entered")
    if pattern and not re.fullmatch(pattern, text):
        raise RefusedError(complaint)
    return text


def integer(question):
    return int(answer(question, "[0-9]{1,6}", "not a whole number"))


def identifier(question):
    return answer(question, "[A-Za-z0-9]{1,8}", "use 1 to 8 letters or digits")


def calendar_day(question, suffix="", complaint="not a date"):
    text = answer(question) + suffix
    if re.fullmatch("(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise RefusedError(complaint)


def look_up(table, key, complaint):
    if key not in table:
        raise RefusedError(complaint)
    return table[key]


def which_tariff():
    return look_up(TARIFFS, answer("class").lower(), "the classes are car, van and lux")


def print_amounts(pairs):
    for text, amount in pairs:
        print(f"  {text:<30}{amount:>10.2f}")


class Counter(Firm):
    def which_customer(self):
        return look_up(self.customers, identifier("customer").lower(), "no such customer")

    def which_booking(self, status):
        booking = look_up(self.bookings, integer("booking"), "no such booking")
        if booking.status != status:
            raise RefusedError(f"that booking is {booking.status}")
        return booking

    def finish(self, booking, status, items):
        customer, number = booking.customer, booking.number
        refund = min(max(booking.deposit - sum(items.values()), ZERO), booking.deposit)
        for text, amount in (*items.items(), ("refund", refund)):
            customer.enter(self.today, f"{text} #{number}", amount)
        booking.status = status
        print_amounts(pair for pair in (*items.items(), ("deposit refunded", refund)) if pair[1])
        print(f"Booking {number} {status}; {customer.name} owes {customer.debt:.2f}.")

    def register_vehicle(self):
        plate = identifier("plate").upper()
        if plate in self.vehicles:
            raise RefusedError("that plate is taken")
        tariff, reading = which_tariff(), integer("odometer")
        vehicle = self.vehicles[plate] = Vehicle(plate, tariff, reading, reading + tariff.interval)
        print(f"Added {plate}; service at {vehicle.service_at} km.")

    def register_customer(self):
        name = identifier("name").lower()
        if name in self.customers:
            raise RefusedError("that name is taken")
        customer = Customer(name, calendar_day("born"))
        if customer.birthday > self.today:
            raise RefusedError("that date is in the future")
        self.customers[name] = customer
        print(f"Added {name}, aged {customer.age(self.today)}.")

    def reserve(self):
        customer = self.which_customer()
        if customer.debt > 250:
            raise RefusedError("the account must be paid first")
        if sum(b.customer is customer for b in self.having("booked", "out")) >= 3:
            raise RefusedError("too many open bookings")
        tariff, start, end = which_tariff(), calendar_day("from"), calendar_day("to")
        if start < self.today:
            raise RefusedError("that date has passed")
        if not 1 <= (end - start).days <= 60:
            raise RefusedError("a hire lasts 1 to 60 days")
        if customer.age(start) < tariff.minimum_age:
            raise RefusedError("the driver is too young")
        if not (vehicle := self.find_vehicle(tariff, start, end)):
            raise RefusedError(f"no {tariff.name} is free")
        items = rules.price_items(customer, tariff, start, end, self.today)
        price = sum(items.values())
        deposit = ZERO if customer.level(self.today) is Level.GOLD else tariff.deposit
        print_amounts([*items.items(), ("price", price), ("deposit", deposit)])
        if answer("confirm").lower() not in {"y", "yes"}:
            raise RefusedError("not booked")
        number = len(self.bookings) + 1
        self.bookings[number] = Booking(number, customer, vehicle, start, end, price, deposit)
        customer.enter(self.today, f"deposit #{number}", -deposit)
        print(f"Booking {number}: {vehicle.plate} for {customer.name}.")

    def call_off(self):
        booking = self.which_booking("booked")
        self.finish(booking, "cancelled", {"cancellation": booking.cancellation_fee(self.today)})

    def check_out(self):
        booking = self.which_booking("booked")
        vehicle = booking.vehicle
        if self.today < booking.start:
            raise RefusedError(f"not before {booking.start}")
        if vehicle.holder:
            raise RefusedError(f"{vehicle.plate} is still out")
        booking.status, vehicle.holder = "out", booking
        print(f"{vehicle.plate} leaves at {vehicle.odometer} km, due {booking.end}.")

    def check_in(self):
        booking = self.which_booking("out")
        vehicle, customer = booking.vehicle, booking.customer
        if (reading := integer("odometer")) < vehicle.odometer:
            raise RefusedError("the odometer cannot go back")
        if (eighths := integer("fuel in eighths")) > 8:
            raise RefusedError("a tank has 8 eighths")
        old_level = customer.level(self.today)
        items = booking.bill(self.today, reading - vehicle.odometer, eighths)
        self.finish(booking, "returned", items)
        vehicle.odometer, vehicle.holder = reading, None
        if self.today <= booking.end:
            customer.credits.append((self.today, (self.today - booking.start).days))
        if (level := customer.level(self.today)) is not old_level:
            print(f"{customer.name} is now {level.name.lower()}.")
        if reading >= vehicle.service_at:
            self.send_to_workshop(vehicle)

    def send_to_workshop(self, vehicle):
        vehicle.service_at = vehicle.odometer + vehicle.tariff.interval
        vehicle.available = self.today + 3 * DAY
        print(f"{vehicle.plate} is in the workshop until {vehicle.available}.")
        for booking in self.having("booked"):
            if booking.vehicle is not vehicle or booking.start >= vehicle.available:
                continue
            if spare := self.find_vehicle(vehicle.tariff, booking.start, booking.end):
                booking.vehicle = spare
                print(f"Booking {booking.number} moves to {spare.plate}.")
            else:
                self.finish(booking, "withdrawn", GOODWILL)

    def turn_calendar(self):
        if (target := calendar_day("new date")) <= self.today:
            raise RefusedError("the date must move forward")
        lapsed = [b for b in self.having("booked") if b.lapses <= target]
        for booking in sorted(lapsed, key=lambda b: b.lapses):
            self.today = booking.lapses
            if booking.vehicle.holder:
                self.finish(booking, "withdrawn", GOODWILL)
            else:
                self.finish(booking, "missed", {"no-show": rules.percent(booking.price, 60)})
        self.today = target
        for booking in self.having("out"):
            if booking.end < target:
                print(f"Booking {booking.number} is overdue since {booking.end}.")

    def take_payment(self):
        customer = self.which_customer()
        if customer.debt <= 0:
            raise RefusedError("nothing is owed")
        amount = Decimal(answer("amount", r"[0-9]{1,6}(\.[0-9]{1,2})?", "not an amount"))
        if not 0 < amount <= customer.debt:
            raise RefusedError(f"pay 0.01 to {customer.debt:.2f}")
        customer.enter(self.today, "payment", -amount)
        print(f"{customer.name} owes {customer.debt:.2f}.")

    def monthly_account(self):
        customer = self.which_customer()
        month = calendar_day("month", "-01", "not a month")
        if month > self.today:
            raise RefusedError("that month has not begun")
        opening = sum((amount for on, _, amount in customer.entries if on < month), ZERO)
        rows = [
            (f"{on} {text}", amount)
            for on, text, amount in customer.entries
            if on.replace(day=1) == month
        ]
        closing = opening + sum(amount for _, amount in rows)
        print_amounts([("brought forward", opening), *rows, ("carried forward", closing)])

    def report(self):
        for plate, v in sorted(self.vehicles.items()):
            place = "out" if v.holder else "workshop" if self.today < v.available else "in"
            due = f"service in {v.service_at - v.odometer}"
            print(f"  {plate:<8} {v.tariff.name} {v.odometer:6} km, {due}, {place}")
        for name, c in sorted(self.customers.items()):
            standing = f"{c.level(self.today).name.lower()}, {c.score(self.today)} points"
            print(f"  {name:<8} {standing}, owes {c.debt:.2f}")
        live = sorted(self.having("booked", "out"), key=lambda b: b.start)
        for b in live:
            parties = f"{b.vehicle.plate} {b.customer.name}"
            print(f"  #{b.number} {b.start}..{b.end} {parties} {b.status}")
        print(f"Open bookings: {len(live)}")


def main():
    counter = Counter()
    items = {
        "1": counter.register_vehicle,
        "2": counter.register_customer,
        "3": counter.reserve,
        "4": counter.call_off,
        "5": counter.check_out,
        "6": counter.check_in,
        "7": counter.turn_calendar,
        "8": counter.take_payment,
        "9": counter.monthly_account,
        "0": counter.report,
        "m": lambda: print(MENU),
    }
    print(f"Vehicle hire desk\n{MENU}")
    with suppress(EOFError):
        while True:
            try:
                key = input(f"{counter.today:%a %Y-%m-%d}> ").strip().lower()
                if key == "q":
                    break
                if key:
                    look_up(items, key, "no such choice")()
            except (RefusedError, UnicodeError) as refusal:
                print(f"Sorry: {refusal}.")
    print("Desk closed.")


if __name__ == "__main__":
    main()
