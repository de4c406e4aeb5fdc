"""The interpreter: each node of the tree is compiled once to a closure, and the closures run.

No program text, and no translation of it, is handed to `exec`, `eval` or `compile`. That is what
makes agreement with CPython on the expansion evidence of anything.

A call of a closure is most of what running a node costs. So the usual shapes have `templates` of
their own, which look alike on purpose, and read their simplest operands without a call.
"""
