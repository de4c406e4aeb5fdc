"""What the simulator says about the game, and about the one game that it shows."""

from rules import GOAL, PIG, Outcome, Roll

INTRODUCTION = f"""\
Welcome to the dice game Pig.
The game is played between two players.
Players alternate taking turns.

During a turn a player rolls a six sided die.
If the result of the roll is a 1 the player's score
for the turn is 0 and it is the next player's turn.
If the result of the die is not a 1 the result is added
to the player's score for the turn.

After the first roll of a turn a player must decide to
HOLD or ROLL AGAIN. If a player HOLDs their score
for the turn is added to their total score.
if a player ROLLs AGAIN they roll the die again.

The same rules apply to the second and subsequent
rolls in the turn: a 1 reduces the player's
score for the turn to 0 and the turn is over.
If the die is not 1 the result is added to the
player's score for the turn and they must decide
to HOLD or ROLL AGAIN.

The first player to reach a total of {GOAL} wins the game.

This program simulates the results of different
strategies for the game.
"""


def tell_roll(roll: Roll) -> None:
    player = roll.player + 1
    if roll.number == 1:
        print(f"START OF TURN NUMBER {roll.turn}")
        print(f"It is player {player}'s turn.")
    print(f"player {player} rolled a {roll.face} on roll number {roll.number}\n")
    if roll.face == PIG:
        print("PIG! Score for turn is 0. TURN IS OVER\n")
        return
    print(f"Number of rolls this turn: {roll.number}")
    print(f"Score for turn so far: {roll.points}")
    print("If you HOLD now scores will be: ")
    for each, score in enumerate(roll.banked):
        print(f"player {each + 1}: {score + roll.points if each == roll.player else score}")
    print(f"\nDECISION - {'HOLD - TURN IS OVER' if roll.holds else 'ROLL AGAIN'}\n")


def tell_outcome(outcome: Outcome) -> None:
    print("FINAL RESULTS: ")
    print(f"Number of turns: {outcome.turns}")
    for player, score in enumerate(outcome.scores, start=1):
        print(f"player {player} score: {score}")
    print(f"player {outcome.winner + 1} won the game!")
