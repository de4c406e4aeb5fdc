"""Running an implementation on an input, in worker processes, to get a transcript.

The two names here are for instruments, which would take twice as long to start with `model`.
"""

import signal

STOP_SIGNAL = signal.SIGURG
"""Asks an instrument to write its log, and exit. Other processes ignore it."""
AWAITS_STOP = ("awaits stop",)
"""The first record of an instrument that needs that signal."""
