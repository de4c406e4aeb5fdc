"""Starting a process through pexpect, on a new pseudo-terminal that becomes its controlling one."""

import os
import re
import signal
import sys
import termios
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pexpect
from ptyprocess import PtyProcess  # type: ignore[import-untyped]

if TYPE_CHECKING:
    Child = pexpect.spawn[bytes]
else:
    Child = pexpect.spawn

_INHERITED_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)
_DESCRIPTORS = "/proc/self/fd"


def spawn(
    command: Sequence[str],
    env: Mapping[str, str],
    folder: Path,
    size: tuple[int, int],
    prepare: Callable[[int], None],
) -> Child:
    """`prepare` is first given the program's side of the terminal, perhaps in another process."""
    program, *arguments = command
    # Given no arguments, pexpect would split the program's own path into words.
    executable = program if arguments else re.sub(r"""([\\\s'"])""", r"\\\1", program)
    if sys.platform == "linux" and Path(_DESCRIPTORS).is_dir() and _can_spawn_a_session():
        return _Unforked(prepare, executable, arguments, cwd=str(folder), env=env, dimensions=size)

    def before_exec() -> None:
        prepare(0)
        for number in _INHERITED_SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    return Child(
        executable, arguments, cwd=str(folder), env=env, dimensions=size, preexec_fn=before_exec
    )


@cache
def _can_spawn_a_session() -> bool:
    """Not a Python that was built against an old C library, as conda's are."""
    try:
        with suppress(OSError):
            os.posix_spawn(os.devnull, ["not a program"], {}, setsid=True)
    except NotImplementedError:
        return False
    return True


class _Unforked(Child):
    """A fork of this whole Python adds a tenth to the time of a short program.

    On Linux a new session takes the first terminal that it opens, so `posix_spawn` can do it all.
    """

    def __init__(self, prepare: Callable[[int], None], *command: Any, **options: Any) -> None:
        self._prepare = prepare
        super().__init__(*command, **options)

    def _spawnpty(
        self,
        args: list[str],
        *,
        env: Mapping[str, str],
        cwd: str,
        dimensions: tuple[int, int],
        **_: Any,
    ) -> Any:
        master, slave = os.openpty()
        try:
            termios.tcsetwinsize(slave, dimensions)
            self._prepare(slave)
            actions = _attaching(os.ttyname(slave))
            with _working_in(cwd):
                pid = os.posix_spawn(
                    args[0],
                    args,
                    env,
                    file_actions=actions,
                    setsid=True,
                    setsigdef=_INHERITED_SIGNALS,
                )
        except BaseException:
            os.close(master)
            raise
        finally:
            os.close(slave)
        return PtyProcess(pid, master)


def _attaching(terminal: str) -> list[tuple[Any, ...]]:
    """What leaves a new process with `terminal` as its three streams, and no other descriptor."""
    others = [fd for fd in map(int, os.listdir(_DESCRIPTORS)) if fd > 2]  # noqa: PTH208
    return [
        *((os.POSIX_SPAWN_CLOSE, fd) for fd in others),
        (os.POSIX_SPAWN_OPEN, 0, terminal, os.O_RDWR, 0),
        *((os.POSIX_SPAWN_DUP2, 0, fd) for fd in (1, 2)),
    ]


@contextmanager
def _working_in(folder: str) -> Iterator[None]:
    """Unlike `contextlib.chdir`, it finds the way back to a folder that has lost its name."""
    back = os.open("/proc/self/cwd", os.O_PATH)
    try:
        os.chdir(folder)
        yield
    finally:
        with suppress(PermissionError):  # As after `sudo -u`; then it was of no use to us either.
            os.fchdir(back)
        os.close(back)
