"""Writing files so that, whenever the process dies, each is whole: the old one or the new."""

import errno
import os
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_INTERRUPTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def write(files: Mapping[Path, bytes | None], *, replace: bool = True) -> None:
    """Writes each file, or removes it if its content is `None`. Makes the folders.

    All are drafted before any is put in place, so a full disk changes none, and Ctrl-C waits for
    the last. Without `replace`, a file that exists raises `FileExistsError`, and none is left.
    """
    with ExitStack() as drafts:
        drafted = {
            file: None if content is None else drafts.enter_context(_draft(file, content))
            for file, content in files.items()
        }
        with _uninterrupted(), ExitStack() as undo:
            for file, draft in drafted.items():
                with _blaming(file):
                    if draft is None:
                        file.unlink(missing_ok=True)
                    elif replace:
                        draft.replace(file.resolve())
                    else:
                        _create(file, draft)
                        undo.callback(file.unlink)
            undo.pop_all()


@contextmanager
def _draft(file: Path, content: bytes) -> Iterator[Path]:
    """Hidden, so that one left by a killed process is no part of a suite."""
    target = file.resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}.partial")
    new_folders = [folder for folder in target.parents if not os.path.lexists(folder)]
    try:
        with _blaming(file):
            target.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()  # An empty one, left by a failure, would count as a program.


def _create(file: Path, draft: Path) -> None:
    try:
        file.hardlink_to(draft)  # Unlike a rename, this fails if the name is taken.
    except OSError:
        if os.path.lexists(file):
            raise FileExistsError(errno.EEXIST, "it exists already") from None
        draft.rename(file)  # The file system has no hard links.


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
