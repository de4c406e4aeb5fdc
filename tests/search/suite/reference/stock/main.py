import re

shelf = {}
while (verb := (words := input("stock> ").split(" "))[0].lower()) != "quit":
    if verb == "list":
        for item in sorted(shelf):
            print(f"{item:<10}{shelf[item]}")
    elif verb not in ("add", "take"):
        print("Unknown command.")
    elif len(words) != 3 or not re.fullmatch("[0-9]{1,6}", words[2]):
        print("Give an item and a count.")
    else:
        item, count = words[1], int(words[2])
        if verb == "add" and item not in shelf and len(shelf) == 12:
            print("The shelf is full.")
        elif verb == "take" and item not in shelf:
            print("No such item.")
        elif verb == "take" and count > shelf[item]:
            print(f"Only {shelf[item]} left.")
        elif verb == "take" and count == shelf[item]:
            del shelf[item]
            print(item, "is sold out.")
        else:
            shelf[item] = shelf.get(item, 0) + (count if verb == "add" else -count)
            print(f"{item}: {shelf[item]}")
