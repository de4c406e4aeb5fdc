"""A code desk: Caesar and Vigenere ciphers, Morse code, word scores and a list of saved words."""

import re
from dataclasses import dataclass, field
from itertools import cycle

MENU = "1 Caesar  2 encode  3 decode  4 Morse  5 score  6 best  7 shift  8 key  0 quit"
TEXT_LIMIT = 60
LIST_SIZE = 6
WORTH_SAVING = 12

# fmt: off
MORSE = {
    "A": ".-", "B": "-...", "C": "-.-.", "D": "-..", "E": ".", "F": "..-.", "G": "--.",
    "H": "....", "I": "..", "J": ".---", "K": "-.-", "L": ".-..", "M": "--", "N": "-.",
    "O": "---", "P": ".--.", "Q": "--.-", "R": ".-.", "S": "...", "T": "-", "U": "..-",
    "V": "...-", "W": ".--", "X": "-..-", "Y": "-.--", "Z": "--..",
    "0": "-----", "1": ".----", "2": "..---", "3": "...--", "4": "....-", "5": ".....",
    "6": "-....", "7": "--...", "8": "---..", "9": "----.", "?": "..--..",
}
# fmt: on
TILES = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}


@dataclass
class Settings:
    shift: int = 3
    key: str = "LEMON"
    best: list[tuple[str, int]] = field(default_factory=list)


def rotate(letter: str, steps: int) -> str:
    base = ord("A") if letter <= "Z" else ord("a")
    return chr(base + (ord(letter) - base + steps) % 26)


def encipher(text: str, steps: list[int]) -> str:
    stream = cycle(steps)
    return re.sub("[A-Za-z]", lambda match: rotate(match[0], next(stream)), text)


def ascii_upper(text: str) -> str:
    return "".join(each.upper() if "a" <= each <= "z" else each for each in text)


def read_text() -> str:
    text = input("text: ").strip()
    if text[TEXT_LIMIT:]:
        print(f"Only the first {TEXT_LIMIT} characters are used.")
        text = text[:TEXT_LIMIT]
    return text


def to_morse(text: str) -> str:
    words = ascii_upper(text).split()
    return " / ".join(" ".join(MORSE.get(each, "#") for each in word) for word in words)


def points_for(word: str) -> int:
    letters = ascii_upper(word)
    points = sum(value * letters.count(tile) for value, tiles in TILES.items() for tile in tiles)
    bonus = 50 if len(word) > 6 else 0
    folded = word.casefold()
    is_palindrome = len(folded) >= 3 and folded == folded[::-1]
    return (points + bonus) * (2 if is_palindrome else 1)


def score(settings: Settings) -> None:
    word = input("word: ").strip()
    if len(word) > 15 or not word.isalpha():
        print("A word is 1 to 15 letters.")
        return
    points = points_for(word)
    print(f"{word.upper()} scores {points}.")
    if points < WORTH_SAVING:
        return
    spellings = {saved.casefold(): saved for saved, _ in settings.best}
    if word.casefold() in spellings:
        print(f"It is on the list as {spellings[word.casefold()]}.")
        return
    ranked = sorted([*settings.best, (word, points)], key=lambda entry: -entry[1])
    settings.best = ranked[:LIST_SIZE]
    if (word, points) in settings.best:
        print(f"It is number {ranked.index((word, points)) + 1} on the list.")


def show_best(settings: Settings) -> None:
    rows = [f"{word.title():.<16} {points:3}" for word, points in settings.best]
    print("\n".join(rows) or f"No word has scored {WORTH_SAVING} yet.")


def change_shift(settings: Settings) -> None:
    answer = input("shift (-25 to 25): ").strip()
    shift = int(answer) if re.fullmatch("-?[0-9]{1,3}", answer) else 0
    if shift == 0 or abs(shift) > 25:
        print(f"The shift stays {settings.shift}.")
    else:
        settings.shift = shift
        print(f"a becomes {rotate('a', shift)}.")


def change_key(settings: Settings) -> None:
    key = ascii_upper(input("key: ").strip())
    if not re.fullmatch("[A-Z]{3,8}", key):
        print("A key is 3 to 8 letters.")
    elif key.count(key[0]) == len(key):
        print("That is only a Caesar cipher.")
    else:
        settings.key = key
        print(f"The key is {key}.")


def main() -> None:
    settings = Settings()
    dialogues = {"5": score, "6": show_best, "7": change_shift, "8": change_key}
    print(MENU)
    while (choice := input("? ").strip()) != "0":
        steps = [ord(letter) - ord("A") for letter in settings.key]
        ciphers = {"1": [settings.shift], "2": steps, "3": [-step for step in steps]}
        if choice in ciphers:
            print(encipher(read_text(), ciphers[choice]))
        elif choice == "4":
            print(to_morse(read_text()))
        elif choice in dialogues:
            dialogues[choice](settings)
        else:
            print(MENU)
    print("Over and out.")


if __name__ == "__main__":
    main()
