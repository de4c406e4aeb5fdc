"""The records of a football league, worked out from its list of results."""

import re
from collections import Counter
from contextlib import suppress
from itertools import groupby
from math import trunc
from typing import NamedTuple

PAR = 1000
AWARD = {"W": 3, "D": 1, "L": 0}


class Foul(Exception):
    """An entry that the secretary turns down."""


class Game(NamedTuple):
    host: str
    guest: str
    host_goals: int
    guest_goals: int

    def __str__(self) -> str:
        return f"{self.host} {self.host_goals}-{self.guest_goals} {self.guest}"

    @property
    def lead(self) -> int:
        return self.host_goals - self.guest_goals

    @property
    def outcome(self) -> str:
        return "W" if self.lead > 0 else "L" if self.lead < 0 else "D"

    def flipped(self) -> "Game":
        return Game(self.guest, self.host, self.guest_goals, self.host_goals)


def rule(holds: object, complaint: str) -> None:
    if not holds:
        raise Foul(complaint)


def small(word: str) -> int:
    rule(re.fullmatch("[0-9][0-9]?", word), "Give a number from 0 to 99.")
    return int(word)


class Competition:
    def __init__(self) -> None:
        self.seeds: dict[str, int] = {}
        self.games: list[Game] = []
        self.penalties: Counter[str] = Counter()
        self.roll: list[tuple[str, int, str, int]] = []

    @property
    def year(self) -> int:
        return len(self.roll) + 1

    def known(self, club: str) -> str:
        rule(club in self.seeds, "No such team.")
        return club

    def diary(self, club: str) -> list[Game]:
        """The club's games, each turned so that the club is named first."""
        return [g if g.host == club else g.flipped() for g in self.games if club in g[:2]]

    def total(self, club: str) -> int:
        return sum(AWARD[g.outcome] for g in self.diary(club)) - self.penalties[club]

    def strengths(self) -> dict[str, int]:
        now = dict(self.seeds)
        for game in self.games:
            stake = {"W": 20, "D": 0, "L": -20}[game.outcome]
            shift = stake - trunc((now[game.host] - now[game.guest]) / 10)
            now[game.host] += shift
            now[game.guest] -= shift
        return now

    def merit(self, club: str) -> tuple[int, int, int, int]:
        total, games = self.total(club), self.diary(club)
        duels = sum(AWARD[g.outcome] for g in games if self.total(g.guest) == total)
        return total, duels, sum(g.lead for g in games), sum(g.host_goals for g in games)

    def ladder(self) -> list[str]:
        return sorted(sorted(self.seeds), key=self.merit, reverse=True)

    def admit(self, club: str) -> None:
        rule(re.fullmatch("[A-Za-z]{1,10}", club), "A name is up to ten letters.")
        rule(club not in self.seeds, "They are in already.")
        rule(not self.games and len(self.seeds) < 6, "Entries are closed.")
        self.seeds[club] = PAR
        print(club, "join the league.")

    def note(self, game: Game) -> None:
        rule(game.host != game.guest, "A match needs two teams.")
        rule(all(old[:2] != game[:2] for old in self.games), "That match has been played.")
        self.games.append(game)
        print(f"Match {len(self.games)}: {game}.")

    def annul(self) -> None:
        rule(self.games, "Nothing has been played.")
        print(f"Struck out: {self.games.pop()}.")

    def punish(self, club: str, deduction: int) -> None:
        self.penalties[club] += deduction
        print(f"{club} have lost {self.penalties[club]} in all.")

    def print_ladder(self) -> None:
        print(f"Season {self.year}       P  W  D  L   GD  Pts")
        for rank, club in enumerate(self.ladder(), 1):
            tally = Counter(g.outcome for g in self.diary(club))
            total, _, balance, _ = self.merit(club)
            columns = " ".join(f"{tally[kind]:2}" for kind in "WDL")
            star = "*" if self.penalties[club] else ""
            print(f"{rank}. {club:10} {tally.total():2} {columns} {balance:+4} {total:4}{star}")

    def profile(self, club: str) -> None:
        games = self.diary(club)
        cups = sum(winner == club for winner, *_ in self.roll)
        goals = f"{sum(g.host_goals for g in games)}-{sum(g.guest_goals for g in games)}"
        print(f"{club}: rating {self.strengths()[club]}, titles {cups}, goals {goals}")
        if not games:
            return
        record = "".join(g.outcome for g in games)
        spells = [(kind, len(list(spell))) for kind, spell in groupby(record)]
        kind, length = spells[-1]
        print(f"Form {record[-4:]}, streak {kind}{length}")
        winning = max((length for kind, length in spells if kind == "W"), default=0)
        unbeaten = max(map(len, record.split("L")))
        print(f"Longest runs: {winning} won, {unbeaten} unbeaten")

    def fixtures(self, club: str) -> None:
        done = {game[:2] for game in self.games}
        ahead = [
            f"{rival} ({ground})"
            for rival in sorted(self.seeds.keys() - {club})
            for ground, pair in (("h", (club, rival)), ("a", (rival, club)))
            if pair not in done
        ]
        print("To play:", ", ".join(ahead) or "nobody")
        print(f"They can reach {self.total(club) + AWARD['W'] * len(ahead)}.")

    def digest(self) -> None:
        rule(self.games, "Nothing has been played.")
        netted = sum(g.host_goals + g.guest_goals for g in self.games)
        tally = Counter(g.outcome for g in self.games)
        print(f"Goals: {netted}, or {netted / len(self.games):.2f} a match")
        print(f"Home {tally['W']}, drawn {tally['D']}, away {tally['L']}")
        print("Widest margin:", max(self.games, key=lambda g: abs(g.lead)))

    def close_year(self) -> None:
        rule(self.games, "Nothing has been played.")
        winner, second, *others = self.ladder()
        self.roll.append((winner, self.total(winner), second, self.total(second)))
        print(winner, "are champions.")
        self.seeds = {club: (PAR + now) // 2 for club, now in self.strengths().items()}
        if len(others) >= 2:
            print(others[-1], "go down.")
            del self.seeds[others[-1]]
        self.games.clear()
        self.penalties.clear()

    def print_roll(self) -> None:
        if not self.roll:
            print("No season has ended.")
        for year, (winner, top, second, chasing) in enumerate(self.roll, 1):
            print(f"Season {year}: {winner} ({top}), by {top - chasing} from {second}")


def dispatch(book: Competition, entry: list[str]) -> None:
    match entry:
        case []:
            pass
        case ["Enter", club]:
            book.admit(club)
        case ["Play", host, guest, ours, theirs]:
            book.note(Game(book.known(host), book.known(guest), small(ours), small(theirs)))
        case ["Undo"]:
            book.annul()
        case ["Dock", club, deduction]:
            book.punish(book.known(club), small(deduction))
        case ["Table"]:
            book.print_ladder()
        case ["Team", club]:
            book.profile(book.known(club))
        case ["Left", club]:
            book.fixtures(book.known(club))
        case ["Stats"]:
            book.digest()
        case ["Finish"]:
            book.close_year()
        case ["History"]:
            book.print_roll()
        case _:
            print("Commands: enter play undo dock table team left stats finish history quit")


def main() -> None:
    book = Competition()
    print("The Valley League. Give a result as: play HOME AWAY 2 1")
    with suppress(EOFError):
        while (entry := list(map(str.capitalize, input("league> ").split()))) != ["Quit"]:
            try:
                dispatch(book, entry)
            except Foul as complaint:
                print("Refused.", complaint)
    print(f"Stopped in season {book.year}.")


if __name__ == "__main__":
    main()
