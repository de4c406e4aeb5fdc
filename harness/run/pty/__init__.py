"""One process on one pseudo-terminal, turned into a transcript."""
