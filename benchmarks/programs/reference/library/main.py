"""The front desk of a lending library."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median_high

CATALOGUE = ("Emma", "Dune", "Ulysses", "Beloved", "Ivanhoe", "Walden", "Candide")
QUOTA = {"child": 2, "adult": 3, "staff": 4}
PERIOD = {"child": 10, "adult": 14, "staff": 21}
NO_SHOW_FEE = 50


class Refused(Exception):
    """A request that the desk turns down."""


@dataclass
class Patron:
    name: str
    category: str
    number: int
    balance: int = 0
    strikes: int = 0


@dataclass
class Loan:
    patron: Patron
    start: int
    extensions: int = 0

    @property
    def deadline(self) -> int:
        return self.start + PERIOD[self.patron.category] + 7 * self.extensions

    def penalty(self, today: int) -> int:
        full = min(400, 15 * max(0, today - self.deadline))
        return full // 2 if self.patron.category == "child" else full


def require(condition: object, excuse: str) -> None:
    if not condition:
        raise Refused(excuse)


def dollars(amount: int) -> str:
    return f"${amount / 100:.2f}"


def positive(word: str) -> int:
    require(word.isascii() and word.isdigit() and int(word), "Give a whole number above zero.")
    return int(word)


def catalogued(word: str) -> str:
    require(word.capitalize() in CATALOGUE, "No such book.")
    return word.capitalize()


@dataclass
class Desk:
    today: int = 1
    till: int = 0
    peak_out: int = 0
    patrons: dict[str, Patron] = field(default_factory=dict)
    loans: dict[str, Loan] = field(default_factory=dict)
    waiting: dict[str, deque[Patron]] = field(default_factory=lambda: defaultdict(deque))
    reserved_on: dict[str, int] = field(default_factory=dict)
    popularity: Counter[str] = field(default_factory=Counter)
    durations: list[int] = field(default_factory=list)

    def patron(self, word: str) -> Patron:
        require(word.lower() in self.patrons, "No such member.")
        return self.patrons[word.lower()]

    def borrowed_by(self, patron: Patron) -> list[str]:
        return [title for title, loan in self.loans.items() if loan.patron is patron]

    def enrol(self, word: str, category: str = "adult") -> Iterator[str]:
        require(word.lower() not in self.patrons, "That name is taken.")
        require(category in QUOTA, "Kinds: child, adult, staff.")
        patron = Patron(word.capitalize(), category, 100 + 7 * len(self.patrons))
        self.patrons[word.lower()] = patron
        yield f"Welcome, {patron.name}."

    def reserve_next(self, title: str) -> Iterator[str]:
        if line := self.waiting[title]:
            self.reserved_on[title] = self.today
            yield f"{title} is set aside for {line[0].name}."

    def check_out(self, patron: Patron, title: str) -> Iterator[str]:
        line = self.waiting[title]
        require(title not in self.loans, "That book is out.")
        require(not line or line[0] is patron, "That book is set aside.")
        require(patron.balance < 250, "Fines must be paid first.")
        require(len(self.borrowed_by(patron)) < QUOTA[patron.category], "Too many loans.")
        if line:
            line.popleft()
            del self.reserved_on[title]
        self.loans[title] = Loan(patron, self.today)
        self.peak_out = max(self.peak_out, len(self.loans))
        self.popularity[title] += 1
        yield f"{patron.name} borrows {title}."

    def check_in(self, title: str) -> Iterator[str]:
        require(title in self.loans, "That book is not out.")
        loan = self.loans.pop(title)
        self.durations.append(self.today - loan.start)
        if charge := loan.penalty(self.today):
            loan.patron.balance += charge
            loan.patron.strikes += 1
        yield f"{title} is back{', late' if charge else ''}."
        yield from self.reserve_next(title)

    def extend(self, title: str) -> Iterator[str]:
        require(title in self.loans, "That book is not out.")
        require(not self.waiting[title], "Someone is waiting for it.")
        loan = self.loans[title]
        require(loan.extensions < 2 and self.today <= loan.deadline, "It cannot be renewed.")
        loan.extensions += 1
        yield "Renewed."

    def enqueue(self, patron: Patron, title: str) -> Iterator[str]:
        line = self.waiting[title]
        require(title in self.loans or line, "It is on the shelf.")
        require(title not in self.borrowed_by(patron) and patron not in line, "No need for that.")
        line.append(patron)
        yield "Hold placed."

    def overnight(self) -> Iterator[str]:
        self.today += 1
        lapsed = [t for t in CATALOGUE if self.today - self.reserved_on.get(t, self.today) > 3]
        for title in lapsed:
            self.reserved_on.pop(title)
            no_show = self.waiting[title].popleft()
            no_show.balance += NO_SHOW_FEE
            yield f"{no_show.name} did not collect {title}."
            yield from self.reserve_next(title)

    def settle(self, patron: Patron, tendered: int) -> Iterator[str]:
        change = max(0, tendered - patron.balance)
        patron.balance -= tendered - change
        self.till += tendered - change
        yield f"Thank you. Change: {dollars(change)}."

    def account(self, patron: Patron) -> Iterator[str]:
        heading = f"{patron.name} ({patron.category}, card {patron.number})"
        yield f"{heading} owes {dollars(patron.balance)}; late returns: {patron.strikes}"
        for title in self.borrowed_by(patron):
            yield f"  {title}, due on day {self.loans[title].deadline}"

    def inventory(self) -> Iterator[str]:
        for title in sorted(CATALOGUE):
            where = f"with {self.loans[title].patron.name}" if title in self.loans else "in"
            names = ", ".join(each.name for each in self.waiting[title])
            yield f"{title:<8} {where}" + (f"; holds: {names}" if names else "")

    def figures(self) -> Iterator[str]:
        favourite = max(CATALOGUE, key=lambda title: self.popularity[title])
        yield f"Most lent: {favourite} ({self.popularity[favourite]})"
        yield f"Fewest on the shelf: {len(CATALOGUE) - self.peak_out}"
        yield f"Takings: {dollars(self.till)}"
        if self.durations:
            middle = median_high(self.durations)
            yield f"Loan days: shortest {min(self.durations)}, median {middle}"
            yield "Latest: " + " ".join(map(str, self.durations[-3:]))


def respond(desk: Desk, verb: str, *words: str) -> Iterator[str]:
    match verb.lower(), *words:
        case "join", name, *category if len(category) < 2:
            yield from desk.enrol(name, *category)
        case "lend", name, title:
            yield from desk.check_out(desk.patron(name), catalogued(title))
        case "hold", name, title:
            yield from desk.enqueue(desk.patron(name), catalogued(title))
        case "pay", name, amount:
            yield from desk.settle(desk.patron(name), positive(amount))
        case "return", title:
            yield from desk.check_in(catalogued(title))
        case "renew", title:
            yield from desk.extend(catalogued(title))
        case "wait", nights:
            for _ in range(positive(nights)):
                yield from desk.overnight()
            yield f"It is day {desk.today}."
        case "who", name:
            yield from desk.account(desk.patron(name))
        case ("shelf",):
            yield from desk.inventory()
        case ("stats",):
            yield from desk.figures()
        case _:
            yield "Commands: join lend hold pay return renew wait who shelf stats quit"


def requests() -> Iterator[list[str]]:
    try:
        while (words := input("desk> ").split()) != ["quit"]:
            if words:
                yield words
    except EOFError:
        return


def main() -> None:
    desk = Desk()
    print("The Carnegie Lane library is open.")
    for request in requests():
        try:
            for line in respond(desk, *request):
                print(line)
        except Refused as excuse:
            print(f"Sorry. {excuse}")
    print(f"Closed on day {desk.today}.")


if __name__ == "__main__":
    main()
