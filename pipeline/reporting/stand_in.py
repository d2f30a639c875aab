"""Hide a run of renames behind one atomic step, where the system can swap two folders."""

import ctypes
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

MOST_LINKS = 2000
_CURRENT_FOLDER, _RENAME_EXCHANGE = -100, 2


@contextmanager
def stand_in(folder: Path, leaving: Collection[str], arriving: Path) -> Iterator[Path]:
    """Put hard links to the finished state in the folder's place, and yield where it has gone.

    The folder itself comes back afterwards, so a shell that is open in it stays valid. If the
    swap is not possible here, the folder stays where it is.
    """
    folder = folder.resolve()
    aside = folder.parent / f".{folder.name}.tuna-rsa-aside"
    shutil.rmtree(aside, ignore_errors=True)  # left by a kill: only links and outdated results
    swapped = _link_outcome(folder, leaving, arriving, aside) and _swap(folder, aside)
    try:
        yield aside if swapped else folder
    finally:
        if swapped:
            _swap(folder, aside)
        shutil.rmtree(aside, ignore_errors=True)


def _link_outcome(folder: Path, leaving: Collection[str], arriving: Path, outcome: Path) -> bool:
    def left_out(parent: str, _: list[str]) -> Collection[str]:
        return leaving if parent == str(folder) else ()

    try:
        if sys.platform != "linux" or next(islice(folder.rglob("*"), MOST_LINKS, None), None):
            return False
        shutil.copytree(folder, outcome, symlinks=True, ignore=left_out, copy_function=os.link)
        for path in arriving.iterdir():
            os.link(path, outcome / path.name)
    except OSError:
        return False
    return True


def _swap(one: Path, other: Path) -> bool:
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = _CURRENT_FOLDER, bytes(one), _CURRENT_FOLDER, bytes(other), _RENAME_EXCHANGE
    return rename is not None and rename(*arguments) == 0
