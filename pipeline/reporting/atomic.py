"""Replace files so that an interrupt, a kill or a full disk costs nothing that was there."""

import json
import os
import shutil
import signal
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread, main_thread
from typing import TypeAlias

import pandas as pd

from pipeline.reporting.stand_in import stand_in
from pipeline.reporting.tables import write_csv

Content: TypeAlias = pd.DataFrame | str | bytes

_WRITING, _READY = ".tuna-rsa-writing", ".tuna-rsa-ready"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder, and finish any replacement that was cut short."""
    if sys.platform == "win32":
        _finish(folder)
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        _finish(folder)
        yield
    finally:
        os.close(descriptor)


def replace_files(folder: Path, new: Mapping[str, Content], old: Collection[str]) -> None:
    """Within `exclusive`: swap the files named in `old` for `new`, all or nothing.

    Nothing in the folder changes until every new file is on disk. From then on only renames are
    left. A stand-in hides them where it can; elsewhere, the next use of the folder completes them
    if this one is killed.
    """
    staging = folder / _WRITING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for part in ("new", "old"):
            (staging / part).mkdir(parents=True)
        for name, content in new.items():
            _write(staging / "new" / name, content)
        _write(staging / "outgoing.json", json.dumps(list(old)))
        with _uninterrupted(), stand_in(folder, [*old, _WRITING], staging / "new") as moved:
            (moved / _WRITING).rename(moved / _READY)
            _finish(moved)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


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


def replace_file(path: Path, content: Content) -> None:
    """Write one file, which appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        _write(partial, content)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _write(path: Path, content: Content) -> None:
    if isinstance(content, pd.DataFrame):
        write_csv(content, path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _finish(folder: Path) -> None:
    ready = folder / _READY
    if not ready.exists():
        return
    outgoing = ready / "outgoing.json"
    if outgoing.exists():  # all old files leave before any new one arrives, so none ever mix
        for name in set(json.loads(outgoing.read_bytes())) & set(os.listdir(folder)):
            os.replace(folder / name, ready / "old" / name)
        outgoing.unlink()
    for path in list(ready.glob("new/*")):
        os.replace(path, folder / path.name)
    shutil.rmtree(ready)
