"""A cash machine for one customer, with limits, fees, interest and a prize draw."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

DOLLAR = 100
MAX_DEPOSIT = 5000 * DOLLAR
MAX_PER_DAY = 300 * DOLLAR
FLOOR = -200 * DOLLAR
CASH_FEE = 150
DAYS_IN_MONTH = 30
SHOWN = 5

AMOUNT = re.compile(r"\$?([0-9]{1,7})(?:\.([0-9]{1,2}))?")


class Refused(Exception):
    """The request changes nothing, and the customer is told why."""


def digits(seed: int) -> Iterator[int]:
    while True:
        seed = (75 * seed + 74) % 65537
        yield seed % 10


@dataclass
class Customer:
    ledger: list[tuple[int, str, int]] = field(default_factory=list)
    savings: int = 0
    day: int = 1
    allowance: int = MAX_PER_DAY
    free_left: int = 3
    luck: Iterator[int] = field(default_factory=lambda: digits(4242))

    @property
    def balance(self) -> int:
        return 125 * DOLLAR + sum(cents for _, _, cents in self.ledger)

    def book(self, label: str, cents: int) -> None:
        self.ledger.append((self.day, label, cents))


def dollars(cents: int) -> str:
    if cents < 0:
        return "-" + dollars(-cents)
    return f"${cents // DOLLAR}.{cents % DOLLAR:02}"


def read_amount() -> int:
    if match := AMOUNT.fullmatch(input("amount> ").strip()):
        fraction = ((match[2] or "") + "00")[:2]
        if cents := int(match[1] + fraction):
            return cents
    raise Refused("Type an amount such as 20 or 12.50.")


def deposit(customer: Customer) -> None:
    cents = read_amount()
    if cents > MAX_DEPOSIT:
        raise Refused(f"The machine takes at most {dollars(MAX_DEPOSIT)} at once.")
    customer.book("deposit", cents)
    print(f"Deposited {dollars(cents)}.")


def withdraw(customer: Customer) -> None:
    cents = read_amount()
    if cents > customer.allowance:
        raise Refused(f"You can take {dollars(customer.allowance)} more today.")
    fee = 0 if customer.free_left > 0 else CASH_FEE
    left = customer.balance - (cents + fee)
    if left < FLOOR:
        raise Refused("That would pass your overdraft limit.")
    customer.allowance -= cents
    customer.free_left -= 1
    customer.book("cash", -cents)
    if fee:
        customer.book("fee", -fee)
        print(f"A fee of {dollars(fee)} applies.")
    print(f"Take your {dollars(cents)}.")
    if left < 0:
        print("You are overdrawn.")


def transfer(customer: Customer) -> None:
    match input("to (savings or current)> ").strip().lower():
        case "savings" | "s":
            sign, available = 1, customer.balance
        case "current" | "c":
            sign, available = -1, customer.savings
        case _:
            raise Refused("There is no such account.")
    cents = read_amount()
    if available < cents:
        raise Refused("There is not that much to move.")
    customer.savings += sign * cents
    customer.book("transfer", -sign * cents)
    print(f"Moved {dollars(cents)}.")


def close_month(customer: Customer) -> None:
    customer.free_left = 3
    if (debt := -customer.balance) > 0:
        customer.book("interest", -(debt * 2 // 100))
    if customer.balance + customer.savings < 1000 * DOLLAR:
        customer.book("monthly", -5 * DOLLAR)
    basis_points = 25 if customer.savings < 2500 * DOLLAR else 40
    earned, rest = divmod(customer.savings * basis_points, 10_000)
    if rest >= 5000:
        earned += 1
    customer.savings += earned
    print(f"The month ends. Savings earn {dollars(earned)}.")
    if customer.savings >= 100 * DOLLAR and next(customer.luck) <= 2:
        customer.book("prize", 10 * DOLLAR)
        print("You win the savers' draw!")


def pass_time(customer: Customer) -> None:
    answer = input("days (1 to 30)> ").strip()
    if not re.fullmatch("[0-9]{1,2}", answer) or not 1 <= int(answer) <= DAYS_IN_MONTH:
        raise Refused("Time stands still.")
    customer.allowance = MAX_PER_DAY
    months, day = divmod(customer.day - 1 + int(answer), DAYS_IN_MONTH)
    customer.day = day + 1
    if months:
        close_month(customer)


def statement(customer: Customer) -> None:
    if not customer.ledger:
        raise Refused("Nothing has happened yet.")
    hidden = max(len(customer.ledger) - SHOWN, 0)
    if hidden:
        print(f"({hidden} earlier)")
    for day, label, cents in customer.ledger[hidden:]:
        print(f"day {day:2}  {label:<10} {dollars(cents):>10}")


ACTIONS = {"d": deposit, "w": withdraw, "t": transfer, "n": pass_time, "s": statement}


def main() -> None:
    customer = Customer()
    while True:
        current, savings = dollars(customer.balance), dollars(customer.savings)
        print(f"\nDay {customer.day}: current {current}, savings {savings}")
        key = input("d)eposit w)ithdraw t)ransfer n)ext s)tatement q)uit> ").strip().lower()
        if key == "q":
            break
        try:
            if key not in ACTIONS:
                raise Refused("Pick one of the letters.")
            ACTIONS[key](customer)
        except Refused as refusal:
            print(refusal)
    print("Goodbye.")


if __name__ == "__main__":
    main()
