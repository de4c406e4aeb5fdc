"""One player against the house at blackjack."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, groupby

BANKROLL = 200
LIMITS = range(5, 101)
MODULUS = 244944
POINTS = dict(zip("A23456789TJQK", (11, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10), strict=True))
HI_LO = dict.fromkeys("23456", 1) | dict.fromkeys("TJQKA", -1)


class NotAllowed(Exception):
    """A move against the rules of the house."""


def allow(legal: object, why_not: str) -> None:
    if not legal:
        raise NotAllowed(why_not)


def figure(word: str) -> int:
    allow(re.fullmatch("[0-9]{1,6}", word), "Give a number of up to six digits.")
    return int(word)


class Shoe:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.unseen: list[str] = []
        self.dealt: list[str] = []
        self.refills = 0

    def refill(self) -> None:
        cards = [rank + suit for suit in "shdc" for rank in POINTS]
        for size in range(len(cards), 1, -1):
            self.seed = (51749 + 1597 * self.seed) % MODULUS
            pick = size * self.seed // MODULUS
            cards[pick], cards[size - 1] = cards[size - 1], cards[pick]
        self.unseen, self.dealt = cards[::-1], []
        self.refills += 1
        print("The dealer shuffles.")

    def take(self) -> str:
        if not self.unseen:
            self.refill()
        self.dealt.append(self.unseen.pop(0))
        return self.dealt[-1]


@dataclass
class Hand:
    cards: list[str] = field(default_factory=list)

    def appraise(self) -> tuple[int, int]:
        """The best total, and how many aces still count as eleven in it."""
        total = sum(POINTS[rank] for rank, _ in self.cards)
        elevens = sum(rank == "A" for rank, _ in self.cards)
        while total > 21 and elevens:
            total -= 10
            elevens -= 1
        return total, elevens

    @property
    def total(self) -> int:
        return self.appraise()[0]

    def __str__(self) -> str:
        total, elevens = self.appraise()
        return f"{' '.join(self.cards)} ({'soft ' if elevens else ''}{total})"


@dataclass
class Round:
    wager: int
    own: Hand
    house: Hand
    verdict: str = ""
    profit: int = 0


class Casino:
    def __init__(self) -> None:
        self.shoe = Shoe(2026)
        self.live: Round | None = None
        self.past: list[Round] = []
        self.usual = 0

    @property
    def purse(self) -> int:
        return BANKROLL + sum(r.profit for r in self.past)

    def current(self, *, untouched: bool = False) -> Round:
        if self.live is None:
            raise NotAllowed("Place a bet first.")
        allow(not untouched or len(self.live.own.cards) == 2, "Only on your first two cards.")
        return self.live

    def conclude(self, verdict: str) -> None:
        done, self.live = self.current(), None
        halves = {"Blackjack": 3, "Win": 2, "Push": 0, "Surrender": -1}.get(verdict, -2)
        done.verdict, done.profit = verdict, done.wager * halves // 2
        self.past.append(done)
        print("Dealer:", done.house)
        print(f"{verdict}: {done.profit:+}. Chips: {self.purse}.")

    def begin(self, wager: int) -> None:
        allow(not self.live, "Finish this hand first.")
        allow(wager in LIMITS, f"Bets are from {LIMITS[0]} to {LIMITS[-1]}.")
        allow(wager <= self.purse, "Not enough chips.")
        if len(self.shoe.unseen) <= 14:
            self.shoe.refill()
        four = [self.shoe.take() for _ in range(4)]
        own, house = Hand(four[::2]), Hand(four[1::2])
        self.live, self.usual = Round(wager, own, house), wager
        print(f"You: {own} against {house.cards[0]}")
        if house.total == 21:
            self.conclude("Push" if own.total == 21 else "Loss")
        elif own.total == 21:
            self.conclude("Blackjack")

    def showdown(self) -> None:
        now = self.current()
        while now.house.total <= 16:
            now.house.cards.append(self.shoe.take())
        edge = now.own.total - (now.house.total if now.house.total <= 21 else 0)
        self.conclude("Win" if edge > 0 else "Loss" if edge < 0 else "Push")

    def twist(self, *, final: bool = False) -> None:
        own = self.current().own
        own.cards.append(self.shoe.take())
        print("You:", own)
        if own.total > 21:
            self.conclude("Bust")
        elif final or own.total == 21:
            self.showdown()

    def double_down(self) -> None:
        now = self.current(untouched=True)
        allow(now.wager <= self.purse - now.wager, "Not enough chips.")
        now.wager += now.wager
        self.twist(final=True)

    def print_count(self) -> None:
        tally = sum(HI_LO.get(rank, 0) for rank, _ in self.shoe.dealt)
        if self.live:
            tally -= HI_LO.get(self.live.house.cards[1][0], 0)
        left, refills = len(self.shoe.unseen), self.shoe.refills
        print(f"Running count {tally:+}, cards left {left}, shuffles {refills}")

    def print_latest(self) -> None:
        for serial, r in list(enumerate(self.past, 1))[-5:]:
            print(f"{serial:3}. {r.verdict:9} {r.own.total:2} v {r.house.total:2} {r.profit:+5}")
        print("Hands played:", len(self.past))

    def print_summary(self) -> None:
        allow(self.past, "No hand has been played.")
        kinds = Counter(r.verdict for r in self.past)
        profits = [r.profit for r in self.past]
        wins = kinds["Win"] + kinds["Blackjack"]
        losses = kinds["Loss"] + kinds["Bust"] + kinds["Surrender"]
        decided = (profit > 0 for profit in profits if profit)
        streak = max((sum(run) for _, run in groupby(decided)), default=0)
        mean = sum(r.wager for r in self.past) / len(profits)
        purses = list(accumulate(profits, initial=BANKROLL))
        naturals, busts = kinds["Blackjack"], kinds["Bust"]
        print(f"Won {wins} ({wins * 100 // len(profits)}%), lost {losses}, pushed {kinds['Push']}")
        print(f"Blackjacks {naturals}, busts {busts}, longest winning run {streak}")
        print(f"Best hand {max(profits):+}, worst {min(profits):+}, mean stake {mean:.1f}")
        print(f"Chips have ranged from {min(purses)} to {max(purses)}")

    def act(self, move: list[str]) -> None:
        match move:
            case []:
                pass
            case ["bet"]:
                self.begin(self.usual)
            case ["bet", wager]:
                self.begin(figure(wager))
            case ["hit"]:
                self.twist()
            case ["stand"]:
                self.showdown()
            case ["double"]:
                self.double_down()
            case ["surrender"]:
                self.current(untouched=True)
                self.conclude("Surrender")
            case ["seed", word]:
                seed = figure(word)
                allow(not self.live, "Finish this hand first.")
                self.shoe.seed = seed
                self.shoe.refill()
            case ["count"]:
                self.print_count()
            case ["recent"]:
                self.print_latest()
            case ["stats"]:
                self.print_summary()
            case _:
                print("Commands: bet hit stand double surrender seed count recent stats quit")


def main() -> None:
    casino = Casino()
    print(f"Blackjack pays 3 to 2. You have {BANKROLL} chips.")
    while casino.purse >= LIMITS[0]:
        try:
            move = input("play> " if casino.live else "bet> ").lower().split()
            if move == ["quit"]:
                break
            casino.act(move)
        except NotAllowed as why_not:
            print(why_not)
        except EOFError:
            break
    kept = casino.purse - (casino.live.wager if casino.live else 0)
    print(f"You leave with {kept} chips ({kept - BANKROLL:+}).")


if __name__ == "__main__":
    main()
