"""A produce exchange: order books, stop orders, auctions and a daily close."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from math import floor

ORDER = "NAME N GOODS [at P] [stop P] [show N] [ioc|fok|post] [keep]"
USAGE = {
    "market": "GOODS PRICE [tick P] [lot N] [band N]",
    "join": "NAME CASH",
    "deliver": "NAME N GOODS",
    "buy": ORDER,
    "sell": ORDER,
    "amend": "ORDER [qty N] [at P]",
    "cancel": "ORDER|NAME",
    "halt": "GOODS",
    "resume": "GOODS",
    "book": "GOODS",
    "account": "NAME",
    "close": "",
}
BUY, SELL = 1, -1


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def half_up(value):
    return floor(value + Fraction(1, 2))


def money(cents):
    return f"{cents / 100:.2f}"


def number(text):
    require(re.fullmatch(r"[0-9]{1,5}", text) and int(text), "bad number")
    return int(text)


def amount(text):
    require(re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,2})?", text) and Fraction(text), "bad amount")
    return int(Fraction(text) * 100)


def read_options(words, **readers):
    found, rest = {}, iter(words)
    for key in rest:
        require(key in readers, "unknown option")
        require(key not in found, f"{key} given twice")
        text = next(rest, None) if readers[key] else ""
        require(text is not None, f"{key} needs a value")
        found[key] = readers[key](text) if text else True
    return found


class Register(dict):
    def __init__(self, kind):
        self.kind = kind

    def __missing__(self, key):
        raise ValueError(f"no such {self.kind}")

    def check_new(self, name):
        require(re.fullmatch(r"[a-z]{1,8}", name), "bad name")
        require(name not in self, "name taken")


@dataclass(eq=False)
class Trader:
    name: str
    cash: int
    turnover: int = 0
    held: Counter = field(default_factory=Counter)
    cost: Counter = field(default_factory=Counter)

    def acquire(self, goods, quantity, price):
        self.held[goods] += quantity
        self.cost[goods] += quantity * price

    def release(self, goods, quantity):
        self.cost[goods] -= half_up(Fraction(self.cost[goods] * quantity, self.held[goods]))
        self.held[goods] -= quantity


@dataclass(eq=False)
class Market:
    name: str
    reference: int
    last: int
    tick: int = 5
    lot: int = 1
    band: int = 10
    halted: bool = False
    queue: list = field(default_factory=list)
    volumes: defaultdict = field(default_factory=lambda: defaultdict(int))

    @property
    def limits(self):
        ticks = self.reference * self.band // (100 * self.tick) or 1
        width = ticks * self.tick
        return max(self.reference - width, self.tick), self.reference + width

    def check_price(self, price):
        low, high = self.limits
        require(price % self.tick == 0, "off the tick")
        require(low <= price <= high, f"outside {money(low)} to {money(high)}")

    def side(self, sign):
        return sorted((o for o in self.queue if o.sign == sign), key=lambda o: -sign * o.price)

    def enqueue(self, order):
        if order in self.queue:
            self.queue.remove(order)
        self.queue.append(order)
        order.shown = min(order.peak or order.left, order.left)

    def auction_price(self):
        def merit(price):
            demand, supply = (
                sum(o.left for o in self.side(sign) if o.accepts(price)) for sign in (BUY, SELL)
            )
            return -min(demand, supply), abs(demand - supply), abs(price - self.last), price

        return min((o.price for o in self.queue), key=merit, default=self.last)


@dataclass(eq=False)
class Order:
    owner: Trader
    market: Market
    sign: int
    left: int
    price: int
    stop: int | None
    peak: int | None
    mode: str | None
    keep: bool
    id: int = 0
    shown: int = 0

    def accepts(self, price):
        return self.sign * (self.price - price) >= 0

    def is_due(self):
        return self.stop is not None and self.sign * (self.market.last - self.stop) >= 0

    def matches(self):
        return [o for o in self.market.side(-self.sign) if self.accepts(o.price)]

    def __str__(self):
        verb = "buy" if self.sign == BUY else "sell"
        parts = [
            f"#{self.id} {verb} {self.left} {self.market.name} at {money(self.price)}",
            self.stop and f"stop {money(self.stop)}",
            self.peak and f"show {self.peak}",
            self.mode,
            self.keep and "keep",
        ]
        return " ".join(filter(None, parts))


class Exchange:
    def __init__(self):
        self.markets, self.traders = Register("market"), Register("trader")
        self.orders = Register("order")
        self.day, self.issued = 1, 0

    def owned_by(self, trader):
        return [o for o in self.orders.values() if o.owner is trader]

    def free_cash(self, trader):
        return trader.cash - sum(o.left * o.price for o in self.owned_by(trader) if o.sign == BUY)

    def check_cover(self, order, more_goods, more_cash):
        owner, goods = order.owner, order.market.name
        if order.sign == BUY:
            require(more_cash <= max(self.free_cash(owner), 0), "not enough cash")
        else:
            asks = [o for o in self.owned_by(owner) if o.sign == SELL and o.market is order.market]
            spare = owner.held[goods] - sum(o.left for o in asks)
            require(more_goods <= spare, f"not enough {goods}")

    def remove(self, order, reason=None):
        del self.orders[order.id]
        if order in order.market.queue:
            order.market.queue.remove(order)
        if reason:
            print(f"#{order.id} {reason}, {order.left} unfilled")

    def trade(self, one, other, quantity, price):
        bid, ask = (one, other) if one.sign == BUY else (other, one)
        market, buyer, seller = bid.market, bid.owner, ask.owner
        seller.release(market.name, quantity)
        buyer.acquire(market.name, quantity, price)
        market.last = price
        market.volumes[price] += quantity
        print(f"{buyer.name} buys {quantity} {market.name} from {seller.name} at {money(price)}")
        for order in bid, ask:
            order.owner.cash -= order.sign * quantity * price
            order.owner.turnover += quantity * price
            order.left -= quantity
            order.shown -= quantity
            if not order.left:
                self.remove(order)
            elif order.shown <= 0:
                market.enqueue(order)

    def sweep(self, order):
        owner, value = order.owner, 0
        rate = Fraction(15 if owner.turnover >= 200_000 else 25, 10_000)
        while order.left and (matches := order.matches()):
            best = matches[0]
            if best.owner is owner:
                self.remove(best, "withdrawn for its owner's order")
            else:
                quantity = min(order.left, best.shown)
                value += quantity * best.price
                self.trade(order, best, quantity, best.price)
        if value:
            fee = max(half_up(value * rate), 10)
            owner.cash -= fee
            print(f"{owner.name} pays a fee of {money(fee)}")

    def execute(self, order):
        order.market.enqueue(order)
        if not order.market.halted:
            if order.mode == "post" and order.matches():
                self.remove(order, "would trade")
                return
            depth = sum(o.left for o in order.matches() if o.owner is not order.owner)
            if order.mode != "fok" or depth >= order.left:
                self.sweep(order)
        if order.left and order.mode in ("ioc", "fok"):
            self.remove(order, "killed")
        elif order.left:
            order.market.enqueue(order)

    def run_stops(self, market):
        while not market.halted:
            due = [o for o in self.orders.values() if o.market is market and o.is_due()]
            if not due:
                return
            due[0].stop = None
            print(f"#{due[0].id} triggered")
            self.execute(due[0])

    def place(self, sign, name, quantity, goods, words):
        owner, quantity, market = self.traders[name], number(quantity), self.markets[goods]
        flags = dict.fromkeys(("ioc", "fok", "post", "keep"))
        given = read_options(words, at=amount, stop=amount, show=number, **flags)
        modes = given.keys() & {"ioc", "fok", "post"}
        require(len(modes) < 2, "choose one of ioc, fok and post")
        if "at" not in given:
            require(not given.keys() & {"post", "show"}, "that needs a price")
            given["at"] = market.limits[sign == BUY]
            modes = modes or {"ioc"}
        price, stop, peak = given["at"], given.get("stop"), given.get("show", 0)
        require(quantity % market.lot == peak % market.lot == 0, "not whole lots")
        require(peak < quantity, "nothing to hide")
        mode = next(iter(modes), None)
        order = Order(owner, market, sign, quantity, price, stop, peak, mode, "keep" in given)
        market.check_price(price)
        if stop:
            market.check_price(stop)
            require(not order.is_due(), "stop already reached")
        self.check_cover(order, quantity, quantity * price)
        order.id = self.issued = self.issued + 1
        self.orders[order.id] = order
        print(order)
        if not stop:
            self.execute(order)
            self.run_stops(market)

    def amend(self, order, words):
        given = read_options(words, qty=number, at=amount)
        quantity, price = given.get("qty", order.left), given.get("at", order.price)
        require(quantity % order.market.lot == 0, "not whole lots")
        order.market.check_price(price)
        self.check_cover(order, quantity - order.left, quantity * price - order.left * order.price)
        keeps_place = price == order.price and quantity <= order.left
        order.left, order.price = quantity, price
        order.shown = min(order.shown, quantity)
        print(order)
        if not (keeps_place or order.stop):
            self.execute(order)
            self.run_stops(order.market)

    def resume(self, market):
        require(market.halted, "not halted")
        market.halted = False
        print(market.name, "resumes")
        price = market.auction_price()
        bids, asks = ([o for o in market.side(s) if o.accepts(price)] for s in (BUY, SELL))
        for bid in bids:
            for ask in asks:
                if quantity := min(bid.left, ask.left):
                    self.trade(bid, ask, quantity, price)
        self.run_stops(market)

    def show_book(self, market):
        print(f"{market.name}, last {money(market.last)}" + ", halted" * market.halted)
        for sign, label in (SELL, "ask"), (BUY, "bid"):
            levels = [
                (p, list(group)) for p, group in groupby(market.side(sign), lambda o: o.price)
            ]
            for price, group in levels[:4][::sign]:
                print(f"  {label} {money(price):>8} {sum(o.shown for o in group):6} ({len(group)})")

    def show_account(self, trader):
        print(f"{trader.name}: cash {money(trader.cash)}, free {money(self.free_cash(trader))}")
        for goods, held in sorted((+trader.held).items()):
            average = half_up(Fraction(trader.cost[goods], held))
            gain = held * self.markets[goods].last - trader.cost[goods]
            print(f"  {held} {goods}, average {money(average)}, gain {money(gain)}")
        for order in self.owned_by(trader):
            print(f"  {order}")

    def close(self):
        print(f"day {self.day} closes")
        self.day += 1
        for goods, market in sorted(self.markets.items()):
            if not (volume := sum(market.volumes.values())):
                print(f"{goods}: no trades")
                continue
            mean = Fraction(sum(p * n for p, n in market.volumes.items()), volume)
            market.reference = half_up(mean / market.tick) * market.tick
            spread = f"{money(min(market.volumes))} to {money(max(market.volumes))}"
            print(f"{goods}: {volume} traded, {spread}, settles at {money(market.reference)}")
            market.volumes.clear()
        for order in list(self.orders.values()):
            low, high = order.market.limits
            if not (order.keep and low <= order.price <= high):
                self.remove(order, "out of range" if order.keep else "expired")

    def obey(self, words):
        match words:
            case ["help", *_]:
                for verb, usage in USAGE.items():
                    print(f"  {verb} {usage}".rstrip())
            case ["market", goods, price, *rest]:
                self.markets.check_new(goods)
                price = amount(price)
                given = read_options(rest, tick=amount, lot=number, band=number)
                market = Market(goods, price, price, **given)
                require(market.band <= 50, "band too wide")
                market.check_price(price)
                self.markets[goods] = market
                print(goods, "trades from", " to ".join(map(money, market.limits)))
            case ["join", name, cash]:
                self.traders.check_new(name)
                self.traders[name] = Trader(name, amount(cash))
                print(name, "joins with", money(amount(cash)))
            case ["deliver", name, quantity, goods]:
                trader = self.traders[name]
                trader.acquire(goods, number(quantity), self.markets[goods].reference)
                print(name, "holds", trader.held[goods], goods)
            case ["buy" | "sell" as verb, name, quantity, goods, *rest]:
                self.place(BUY if verb == "buy" else SELL, name, quantity, goods, rest)
            case ["amend", which, *rest] if rest:
                self.amend(self.orders[number(which)], rest)
            case ["cancel", name] if name in self.traders:
                require(doomed := self.owned_by(self.traders[name]), "no orders")
                for order in doomed:
                    self.remove(order, "cancelled")
            case ["cancel", which]:
                self.remove(self.orders[number(which)], "cancelled")
            case ["halt", goods]:
                require(not self.markets[goods].halted, "already halted")
                self.markets[goods].halted = True
                print(goods, "halted")
            case ["resume", goods]:
                self.resume(self.markets[goods])
            case ["book", goods]:
                self.show_book(self.markets[goods])
            case ["account", name]:
                self.show_account(self.traders[name])
            case ["close"]:
                self.close()
            case [verb, *_]:
                require(verb in USAGE, "unknown command")
                raise ValueError(f"usage: {verb} {USAGE[verb]}".rstrip())


def main():
    exchange = Exchange()
    print("Produce exchange. Type help or quit.")
    while True:
        try:
            words = input(f"day {exchange.day}> ").lower().split()
            if words == ["quit"]:
                break
            exchange.obey(words)
        except EOFError:
            print()
            break
        except ValueError as error:
            print(f"error: {error}")
    print("The floor is empty.")


if __name__ == "__main__":
    main()
