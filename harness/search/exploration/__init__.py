"""The search for typed input on which a program's implementations disagree.

A `typist` answers a program's prompts as they come, and a `sense` tells what each answer did. What
is learnt goes into a `memory`, from which the next inputs are planned. Every implementation then
gets the same lines (`comparing`), and what they disagree on becomes one of the `findings`.
"""
