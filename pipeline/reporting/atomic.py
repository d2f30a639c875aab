"""Replace files so that an interrupt, a kill or a full disk costs nothing that was there.

Only the named files are touched, and only by renames within their folder.
"""

import hashlib
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import gettempdir
from threading import current_thread, main_thread

import pandas as pd

from pipeline.errors import PipelineError
from pipeline.reporting.tables import write_csv

type Content = pd.DataFrame | str | bytes
Move = tuple[Path, Path]

REPLACED = "replaced"
_WRITING, _READY = ".tuna-rsa-writing", ".tuna-rsa-ready"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder, and finish any replacement that a kill cut short."""
    with _locked(folder):
        _finish(folder)
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """No lock file goes into the folder, which may be read-only."""
    if sys.platform == "win32":  # it cannot lock a folder itself
        from filelock import FileLock

        name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
        with FileLock(Path(gettempdir(), f"tuna-rsa-{name}.lock")):
            yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Replacement:
    """Within `exclusive`: files are staged, and then take their places all together or not at all.

    Once the staging folder is renamed as ready, only renames are left. If one fails, they are
    undone. If a kill lands among them, the next use of the folder completes them.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._staging = folder, folder / _WRITING

    def __enter__(self) -> Replacement:
        shutil.rmtree(self._staging, ignore_errors=True)
        for part in ("new", "old", "kept"):
            (self._staging / part).mkdir(parents=True)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        if isinstance(error, OSError):
            raise PipelineError(
                f"{error.filename or self._folder}: {error.strerror}; close any program that has "
                "it open, or make room on the disk. Earlier results are unchanged"
            ) from None

    def stage(self, name: str, content: Content, part: str = "new") -> str:
        """Write a file that is to arrive, or to lie among the "kept" ones; return its digest."""
        _write(self._staging / part / name, content)
        return digest(self._staging / part / name)

    def commit(self, outgoing: Collection[str], kept: Collection[str]) -> Path | None:
        """Swap the staged files for the outgoing ones, and return where the `kept` ones went."""
        plan = {name: "kept" if name in kept else "old" for name in outgoing}
        _write(self._staging / "outgoing.json", json.dumps(plan))
        done = [(self._staging, self._folder / _READY)]
        with _uninterrupted():
            os.replace(*done[0])
            try:
                for move in _moves(self._folder):
                    os.replace(*move)
                    done.append(move)
            except OSError:
                _undo(done)
                raise
            shutil.rmtree(self._folder / _READY, ignore_errors=True)
        return done[-1][1] if done[-1][0].name == "kept" and done[-1][1].is_dir() else None


def replace_file(path: Path, content: Content) -> None:
    """Write one file, which appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        _write(partial, content)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _write(path: Path, content: Content) -> None:
    if isinstance(content, pd.DataFrame):
        write_csv(content, path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _moves(folder: Path) -> Iterator[Move]:
    """The renames that are left. All old files leave before a new one arrives, so none mix."""
    ready = folder / _READY
    outgoing = ready / "outgoing.json"
    if outgoing.exists():
        plan = json.loads(outgoing.read_bytes())
        for name in sorted(set(plan) & set(os.listdir(folder))):
            dropped = isinstance(plan, dict) and plan[name] == "old"  # 0.1.0 stored a list
            (ready / "kept").mkdir(exist_ok=True)
            yield folder / name, ready / ("old" if dropped else "kept") / name
        yield outgoing, ready / "gone.json"
    for path in sorted(ready.glob("new/*")):
        if os.path.lexists(folder / path.name):  # somebody has saved it in the meantime
            yield folder / path.name, ready / "kept" / path.name
        yield path, folder / path.name
    if any(ready.glob("kept/*")):
        (folder / REPLACED).mkdir(exist_ok=True)
        now = time.strftime("%Y-%m-%d_%H.%M.%S")
        names = (folder / REPLACED / (f"{now}_{n}" if n > 1 else now) for n in count(1))
        yield ready / "kept", next(name for name in names if not name.exists())


def _undo(done: list[Move]) -> None:
    try:
        for source, destination in reversed(done):
            os.replace(destination, source)
    except OSError as error:
        raise PipelineError(
            f"{error.filename}: {error.strerror}; close any program that has it open. No file is "
            "lost, and the next command on this folder completes the save"
        ) from None


def _finish(folder: Path) -> None:
    if (folder / _READY).exists():
        for move in _moves(folder):
            os.replace(*move)
        shutil.rmtree(folder / _READY)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and a polite kill back until the renames are done."""
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    handlers = {n: signal.signal(n, lambda number, _: held.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)
