import random
import secrets
import tempfile

print(int(random.random() * 2**53), random.randint(1, 6), random.choice("abcde"))
tempfile.mkdtemp(), secrets.token_hex(), random.SystemRandom().randrange(9)
random.shuffle(cards := list(range(6)))
print(*cards)
print(*random.sample(range(100), 3), random.Random().randrange(1000))
