"""Quick runs for searches: each is a fork of a warm process, on a fake terminal.

Such a run is tens of times cheaper than one on the terminal. It is evidence only as far as
the two have been seen to give the same transcripts.
"""
