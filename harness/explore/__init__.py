"""`explore`: the search for typed input on which a program's implementations disagree.

A `generator` answers a program's prompts as they come, and `probes` in each `guide` tell what the
answers did. What is learnt goes into the `corpus`, from which the `planner` makes the next inputs,
or sets the `solver` on a comparison. Each `attempt` gives every implementation the same lines, and
`search` is that loop. The `campaign` confirms and shrinks what they disagree on.
"""
