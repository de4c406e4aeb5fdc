"""Books meeting rooms for one day, and bills for them."""

import math
import re
from typing import NamedTuple

HOUR = 60
OPEN, CLOSE = 8 * HOUR, 18 * HOUR + 30
EVENING = 17 * HOUR
GAP = 10
UNITS = {"m": 1, "h": HOUR}
USAGE = "book NAME PEOPLE TIME LENGTH | cancel NAME TIME | bill NAME | show [ROOM] | quit"


class Room(NamedTuple):
    name: str
    seats: int
    cents_a_quarter: int


class Meeting(NamedTuple):
    start: int
    minutes: int
    host: str
    room: Room

    @property
    def end(self) -> int:
        return self.start + self.minutes

    @property
    def cents(self) -> int:
        plain = math.ceil(self.minutes / 15) * self.room.cents_a_quarter
        return plain if self.start < EVENING else plain + plain // 2


ROOMS = (Room("attic", 4, 150), Room("garden", 12, 375), Room("hall", 40, 1000))


def parse_time(text: str) -> int | None:
    match = re.fullmatch("([0-9]{1,4}):([0-5][0-9])", text)
    if match is None or int(match[1]) >= 24:
        return None
    return int(match[1]) * HOUR + int(match[2])


def parse_length(text: str) -> int:
    match = re.fullmatch("([0-9]{1,4})([mhMH])", text)
    return int(match[1]) * UNITS[match[2].lower()] if match else 0


def hhmm(minutes: int) -> str:
    return f"{minutes // HOUR:02}:{minutes % HOUR:02}"


class Diary:
    def __init__(self) -> None:
        self.meetings: list[Meeting] = []

    def hosted_by(self, host: str) -> list[Meeting]:
        return [each for each in self.meetings if each.host.lower() == host.lower()]

    def is_free(self, room: Room, start: int, end: int) -> bool:
        return all(
            end + GAP <= each.start or start - each.end >= GAP
            for each in self.meetings
            if each.room == room
        )

    def book(self, host: str, people: str, time: str, length: str) -> str:
        start, minutes = parse_time(time), parse_length(length)
        if not host.isalpha() or len(host) < 2 or len(host) > 10:
            return "A name is 2 to 10 letters."
        size = int(people) if re.fullmatch("[0-9]{1,4}", people) else 0
        fitting = [room for room in ROOMS if 0 < size <= room.seats]
        if not fitting:
            return "A meeting is for 1 to 40 people."
        if start is None:
            return "A time looks like 9:30."
        if not 15 <= minutes <= 4 * HOUR:
            return "A meeting lasts from 15m to 4h."
        if not OPEN <= start <= CLOSE - minutes:
            return f"We are open from {hhmm(OPEN)} to {hhmm(CLOSE)}."
        left = 5 * HOUR - sum(each.minutes for each in self.hosted_by(host))
        if minutes > left:
            return f"{host} has only {left} minutes left."
        for room in fitting:
            if self.is_free(room, start, start + minutes):
                self.meetings.append(Meeting(start, minutes, host, room))
                return f"{host} has the {room.name} until {hhmm(start + minutes)}."
        return "No room is free then."

    def cancel(self, host: str, time: str) -> str:
        matching = [each for each in self.hosted_by(host) if each.start == parse_time(time)]
        if not matching:
            return "There is no such booking."
        self.meetings.remove(matching[0])
        return f"The {matching[0].room.name} is free again."

    def bill(self, host: str) -> str:
        meetings = self.hosted_by(host)
        if not meetings:
            return f"{host} owes nothing."
        cents = sum(each.cents for each in meetings)
        is_regular = len(meetings) > 2 or cents > 120 * 100
        if is_regular:
            cents -= cents // 10
        remark = " (10% off)" if is_regular else ""
        return f"{meetings[0].host} owes {cents // 100}.{cents % 100:02}{remark}."

    def page(self, room: Room) -> str:
        meetings = sorted(each for each in self.meetings if each.room == room)
        share = 100 * sum(each.minutes for each in meetings) // (CLOSE - OPEN)
        rows = [f"  {hhmm(each.start)}-{hhmm(each.end)} {each.host}" for each in meetings]
        footer = f"  {share}% booked" + ("" if share < 50 else ", busy")
        return "\n".join([f"{room.name.capitalize()}, {room.seats} seats", *rows, footer])

    def show(self, name: str | None) -> str:
        pages = [self.page(room) for room in ROOMS if name is None or room.name == name.lower()]
        return "\n".join(pages) or "The rooms are attic, garden and hall."


def main() -> None:
    diary = Diary()
    print("Meeting rooms. Type help for the commands.")
    while True:
        words = input("rooms> ").split()
        match [word.lower() for word in words[:1]] + words[1:]:
            case []:
                pass
            case ["quit" | "exit", *_]:
                break
            case ["book", host, people, time, length]:
                print(diary.book(host, people, time, length))
            case ["cancel", host, time]:
                print(diary.cancel(host, time))
            case ["bill", host]:
                print(diary.bill(host))
            case ["show"]:
                print(diary.show(None))
            case ["show", name]:
                print(diary.show(name))
            case _:
                print(USAGE)
    count = len(diary.meetings)
    print(f"{count} booking today." if count == 1 else f"{count} bookings today.")


if __name__ == "__main__":
    main()
