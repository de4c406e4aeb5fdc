"""A Python port of corpus/greet. Both must print what sessions/greet records."""

name = input("name? ").strip()
print(f"Hello, {name}!" if name else "Hello, whoever you are.")
