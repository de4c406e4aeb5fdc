"""From a differing byte to the line that printed it, and on to its likely causes.

`explanation` finds the printing line, with the `observer` inside an otherwise ordinary run.
`diagnosis` searches for causes: `samples` traces both sides on many inputs, `state` and `writes`
find where their values differ, `slicing` follows the wrong output back, `ranking` weighs that
evidence, and `repair` tries `edits` on the most suspect statements.
"""
