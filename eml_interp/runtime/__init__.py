"""The interpreter: each node of the tree is compiled once to a closure, and the closures run.

No program text, and no translation of it, is handed to `exec`, `eval` or `compile`. That is what
makes agreement with CPython on the expansion evidence of anything.
"""
