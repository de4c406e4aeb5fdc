"""A program's text, in EML or in Python: its files, its tree, and edits to it."""
