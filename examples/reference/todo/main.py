"""A to-do list that is kept in ~/.todo, one item on each line."""

from pathlib import Path

FILE = Path.home() / ".todo"


def save(items: list[str]) -> None:
    FILE.write_text("".join(f"{item}\n" for item in items))


def main() -> None:
    items = FILE.read_text().splitlines() if FILE.exists() else []
    while True:
        numbers = [str(number) for number in range(1, len(items) + 1)]
        match input("todo> ").partition(" "):
            case "quit", _, _:
                return
            case "list", _, _:
                print("\n".join(map("{}. {}".format, numbers, items)) or "Nothing to do.")
            case "add", _, text if text:
                items.append(text)
                save(items)
            case "done", _, number if number in numbers:
                print("Done:", items.pop(int(number) - 1))
                save(items)
            case _:
                print("Try: add TEXT, done NUMBER, list, quit")


main()
