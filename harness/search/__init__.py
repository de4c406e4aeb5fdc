"""What the tools search with.

The `loop` makes inputs and compares implementations on them. The `corpus` learns the program's
`dialogue` and makes a `plan`, by which a `typist` answers the prompts, with the run's own `values`
and some `variation`. The `solver` works out numbers. A `counterexample` is made smaller by the
`reducer`, confirmed on the terminal, and saved as one of the `new_cases`.
"""
