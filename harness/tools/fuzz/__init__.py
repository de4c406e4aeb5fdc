"""Generated EML programs, run on every implementation of the language."""
