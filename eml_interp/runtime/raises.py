"""Telling an error that a statement raised from one that came out of a call."""

from opcode import opname
from types import TracebackType


def is_at_raise(link: TracebackType) -> bool:
    """Whether a `raise` statement made this entry of a traceback, rather than what it called."""
    return opname[link.tb_frame.f_code.co_code[link.tb_lasti]] == "RAISE_VARARGS"
