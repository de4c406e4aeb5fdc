"""What runs inside a Python process that `explain` watches. It only ever writes to its own log.

It is loaded as `sitecustomize`, so the command, `sys.argv` and every traceback stay as they are.
"""
