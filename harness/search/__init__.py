"""What the tools search with.

The `loop` makes inputs and compares implementations on them: a `typist` answers the prompts from
the `corpus`, with `variation`, and the `solver` works out numbers. A `counterexample` is made
smaller by the `reducer`, confirmed on the terminal, and saved as one of the `new_cases`.
"""
