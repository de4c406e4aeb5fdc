"""Whether a program is waiting for a line, as far as the system can tell."""

import re
from enum import Enum, auto

from harness.terminal import syscalls
from harness.terminal.family import Family, can_see_processes, read_proc, threads

_STATUS = re.compile(rb"^(?:State|(?:non)?voluntary_ctxt_switches):\s*(\w+)", re.MULTILINE)


class Attention(Enum):
    ELSEWHERE = auto()
    """Nothing is reading the terminal."""
    WAITING = auto()
    """Something is, and nothing else can happen until it gets its line."""
    DOZING = auto()
    """Something is, and all are asleep, but on a timer: Java and Node are usually like this."""
    DIVIDED = auto()
    """Something is, while something else still runs."""
    UNKNOWN = auto()


def is_observable() -> bool:
    return syscalls.KNOWN_ARCHITECTURE and can_see_processes()


def observe(family: Family, device: int) -> Attention:
    """Only meaningful once the last line has been read: until then that read still looks blocked.

    Threads are read one at a time, and one can wake another in between. So their context switches
    are counted before and after: if none has changed, what was read was all true at one moment.
    """
    before = _states(family)
    waits, is_hidden = [], False
    for thread, (state, *_) in before.items():
        try:
            if state == b"S":
                waits.append(syscalls.wait_of(thread, device))
        except PermissionError:
            is_hidden = True
        except OSError:
            return Attention.ELSEWHERE
    is_read = any(wait.on_terminal for wait in waits)
    if not (is_read or is_hidden):
        return Attention.ELSEWHERE

    all_asleep = all(state == b"S" for state, *_ in before.values()) and _states(family) == before
    if not all_asleep:
        return Attention.DIVIDED if is_read else Attention.ELSEWHERE
    if not is_read:
        return Attention.UNKNOWN
    has_timer = is_hidden or any(wait.has_timeout for wait in waits)
    return Attention.DOZING if has_timer else Attention.WAITING


def _states(family: Family) -> dict[str, list[bytes]]:
    states = {}
    for pid in family.members():
        for thread in threads(pid):
            try:
                state = _STATUS.findall(read_proc(f"{thread}/status"))
            except OSError:
                state = []
            if state[:1] != [b"Z"]:
                states[thread] = state or [b"gone"]
    return states
