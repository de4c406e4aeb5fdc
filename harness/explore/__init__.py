"""`explore`: the search for typed input on which a program's implementations disagree.

A `generator` answers a program's prompts as they come, and `feedback` tells what each answer did.
What is learnt goes into the `corpus`, from which the next inputs are planned. Each `attempt` gives
every implementation the same lines, and the `campaign` confirms and shrinks what they disagree on.
"""
