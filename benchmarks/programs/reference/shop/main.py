"""The till and the stock room of a corner shop."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

WHOLESALE = {"apple": 20, "bread": 140, "candle": 150, "cheese": 390, "soap": 85, "tea": 230}
TAXABLE = {"candle", "soap"}
PERISHABLE = {"bread"}
CARRIAGE = 150


class Declined(Exception):
    """Something that the shopkeeper will not do."""


@dataclass
class Receipt:
    contents: Counter[str]
    goods: int
    saving: int
    duty: int
    date: int
    by_card: bool = False

    @property
    def amount(self) -> int:
        return self.goods + self.duty - self.saving


def insist(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def dollars(pennies: int) -> str:
    return f"${pennies // 100}.{pennies % 100:02}"


def share(rate: int, pennies: int) -> int:
    whole, rest = divmod(rate * pennies, 100)
    return whole + (rest >= 50)


def positive(word: str) -> int:
    insist(re.fullmatch("[0-9]{1,6}", word) and int(word), "Give a number from 1 to 999999.")
    return int(word)


def product(word: str) -> str:
    insist(word in WHOLESALE, "We do not sell that.")
    return word


class Store:
    def __init__(self) -> None:
        self.today = 1
        self.balances = [5000]
        self.tags = dict(zip(WHOLESALE, (45, 260, 320, 575, 199, 410), strict=True))
        self.shelves = Counter(apple=12, bread=6, candle=4, cheese=5, soap=9, tea=7)
        self.cart: Counter[str] = Counter()
        self.vouchers = {"TEN": (1000, 10), "QUARTER": (3000, 25)}
        self.offered: str | None = None
        self.receipts: dict[int, Receipt] = {}
        self.issued = 0
        self.vans: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)

    def withdraw(self, pennies: int) -> None:
        insist(pennies <= self.balances[-1], "The till is short.")
        self.balances.append(self.balances[-1] - pennies)

    def charge(self, what: str) -> int:
        units = self.cart[what]
        full = units * self.tags[what]
        if what == "soap":
            return full - units // 3 * self.tags[what]
        return full - share(15, full) if units > 5 else full

    def ring_up(self) -> Receipt:
        insist(self.cart, "The basket is empty.")
        goods = sum(map(self.charge, self.cart))
        duty = share(8, sum(self.charge(what) for what in TAXABLE))
        threshold, rate = self.vouchers[self.offered] if self.offered else (0, 0)
        saving = 0 if goods < threshold else share(rate, goods)
        return Receipt(self.cart.copy(), goods, saving, duty, self.today)

    def pick(self, what: str, units: int) -> None:
        held = self.shelves[what]
        insist(units <= held - self.cart[what], f"We have only {held}.")
        self.cart[what] += units
        print(f"In the basket: {self.cart[what]} {what}.")

    def put_back(self, what: str) -> None:
        insist(self.cart[what], "That is not in the basket.")
        print(f"Put back: {self.cart[what]} {what}.")
        del self.cart[what]

    def preview(self) -> None:
        slip = self.ring_up()
        for what, units in self.cart.items():
            print(f"{units:3} {what:7} {dollars(self.charge(what)):>8}")
        saving, duty, amount = map(dollars, (slip.saving, slip.duty, slip.amount))
        print(f"Coupon {saving}, tax {duty}, to pay {amount}")

    def accept(self, voucher: str) -> None:
        insist(voucher in self.vouchers, "That coupon is not valid.")
        self.offered = voucher
        threshold, rate = self.vouchers[voucher]
        print(f"{rate}% off from {dollars(threshold)}.")

    def check_out(self, payment: str) -> None:
        slip = self.ring_up()
        change = 0
        if payment == "card":
            slip.by_card = True
        else:
            change = positive(payment) - slip.amount
            insist(change >= 0, f"That is {dollars(-change)} too little.")
            self.balances.append(self.balances[-1] + slip.amount)
        self.issued += 1
        self.receipts[self.issued] = slip
        self.shelves.subtract(self.cart)
        print(f"Sale {self.issued}: {dollars(slip.amount)}, change {dollars(change)}.")
        for what in self.cart:
            if self.shelves[what] < 4:
                print(f"Running low: {what}.")
        if slip.saving:
            del self.vouchers[self.offered]
        self.offered = None
        self.cart.clear()

    def reverse(self, serial: int) -> None:
        insist(serial in self.receipts, "No such sale.")
        slip = self.receipts[serial]
        insist(self.today <= slip.date + 1, "It is too late for that.")
        if not slip.by_card:
            self.withdraw(slip.amount)
        del self.receipts[serial]
        for what in slip.contents.keys() - PERISHABLE:
            self.shelves[what] += slip.contents[what]
        print("Refunded", dollars(slip.amount), "to the card." if slip.by_card else "in cash.")

    def restock(self, what: str, units: int) -> None:
        invoice = units * WHOLESALE[what] + (0 if units >= 10 else CARRIAGE)
        self.withdraw(invoice)
        self.vans[self.today + 2].append((what, units))
        print(f"Ordered for {dollars(invoice)}.")

    def retag(self, what: str, pennies: int) -> None:
        insist(pennies >= WHOLESALE[what], "That is below cost.")
        old, self.tags[what] = self.tags[what], pennies
        print(f"The price of {what} was {dollars(old)}.")

    def sleep(self) -> None:
        insist(not self.cart, "A customer is waiting.")
        self.today += 1
        print(f"Day {self.today} begins.")
        for what, units in self.vans.pop(self.today, []):
            self.shelves[what] += units
            print(f"Delivered: {units} {what}.")

    def inventory(self) -> None:
        awaited: Counter[str] = Counter()
        for load in self.vans.values():
            for what, units in load:
                awaited[what] += units
        for what, tag in self.tags.items():
            suffix = f" (+{awaited[what]})" if awaited[what] else ""
            print(f"{what:7} {dollars(tag):>7} {self.shelves[what]:3}{suffix}")

    def cash_up(self) -> None:
        slips = self.receipts.values()
        print(f"Till {dollars(self.balances[-1])}, at its lowest {dollars(min(self.balances))}")
        print(f"Sales {len(slips)}, refunds {self.issued - len(slips)}")
        if not slips:
            return
        coins = plastic = duty = savings = record = 0
        volume: Counter[str] = Counter()
        for slip in slips:
            if slip.by_card:
                plastic += slip.amount
            else:
                coins += slip.amount
            duty += slip.duty
            savings += slip.saving
            record = max(record, slip.amount)
            volume += slip.contents
        print(f"Cash {dollars(coins)}, cards {dollars(plastic)}")
        print(f"Tax {dollars(duty)}, coupons {dollars(savings)}")
        print(f"Largest {dollars(record)}, mean {dollars((coins + plastic) // len(slips))}")
        leaders = sorted(volume, key=lambda what: (-volume[what], what))[:3]
        print("Best sellers:", ", ".join(f"{what} {volume[what]}" for what in leaders))


def serve(store: Store, request: list[str]) -> None:
    match request:
        case []:
            pass
        case ["add", what]:
            store.pick(product(what), 1)
        case ["add", what, units]:
            store.pick(product(what), positive(units))
        case ["drop", what]:
            store.put_back(product(what))
        case ["basket"]:
            store.preview()
        case ["coupon", voucher]:
            store.accept(voucher.upper())
        case ["pay", payment]:
            store.check_out(payment)
        case ["refund", serial]:
            store.reverse(positive(serial))
        case ["order", what, units]:
            store.restock(product(what), positive(units))
        case ["price", what, pennies]:
            store.retag(product(what), positive(pennies))
        case ["night"]:
            store.sleep()
        case ["stock"]:
            store.inventory()
        case ["report"]:
            store.cash_up()
        case _:
            print("Commands: add drop basket coupon pay refund order price night stock report quit")


def main() -> None:
    store = Store()
    print("The corner shop is open. Soap is 3 for 2; six of anything else is 15% off.")
    try:
        while (request := input("till> ").lower().split()) != ["quit"]:
            try:
                serve(store, request)
            except Declined as reason:
                print("No.", reason)
    except EOFError:
        pass
    print(f"Closed with {dollars(store.balances[-1])} in the till.")


if __name__ == "__main__":
    main()
