import os
note = input("note? ")
with open("notes.txt", "a") as file:
    file.write(note + "\n")
os.makedirs("archive/" + note, 511, True)
with open("notes.lock", "w") as file:
    file.write(str(os.getpid()))
with open("notes.txt") as file:
    print("%d notes, as process %d" % (len(file.readlines()), os.getpid()))
