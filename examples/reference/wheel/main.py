"""Bet on a wheel of fortune, until you stop or your coins are gone."""

import random
import time

coins = 10
print("The wheel opens at", time.strftime("%H:%M:%S"))
while coins and (bet := input(f"You have {coins}. Bet? ")):
    if not (bet.isascii() and bet.isdigit() and 1 <= int(bet) <= coins):
        print(f"Bet 1 to {coins}, or nothing to stop.")
        continue
    for _ in range(random.randint(2, 5)):
        print("tick", end=" ", flush=True)
        time.sleep(1)
    factor = random.choice([0, 0, 1, 2, 3])
    print(f"x{factor}")
    coins += int(bet) * (factor - 1)
print(f"You leave with {coins} at", time.strftime("%H:%M:%S"))
