"""A TUNA file, folder tree or zip to a `Corpus`, a batch of documents at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline import limits
from pipeline.errors import PipelineError, refuse
from pipeline.parallel import spread, workers_are_local
from pipeline.trials.archive import DAMAGE, damaged, open_archive
from pipeline.trials.corpus import Corpus, concatenate
from pipeline.trials.spelling import respell
from pipeline.trials.trial import TUNA_PLACEHOLDERS
from pipeline.trials.tuna_xml import make_parser, parse_trial

ARCHIVE_NAME = "tuna.zip"
BATCH_BYTES = 5 * limits.MEGABYTE
Document = tuple[str, int]  # name and size


class _Batch(NamedTuple):
    corpus: Corpus
    files: list[str]  # one for each trial
    foreign: int
    problems: list[str]  # plain data, since lxml's errors cannot be pickled


def read_xml(path: Path, jobs: int | None) -> Corpus:
    """Read a file, a zip, or a folder tree together with any download that it holds."""
    if path.is_dir():
        zipped = path / ARCHIVE_NAME
        documents = [document for document in _walk(path) if document[0] != str(zipped)]
    elif path.suffix.lower() == ".zip":
        zipped, documents = path, []
    else:
        zipped, documents = None, [(str(path), path.stat().st_size)]
    # Local workers open files themselves, which is faster; others need no shared disk.
    read_file = (lambda name: None) if workers_are_local() else _read_file
    if zipped is None or not zipped.is_file():
        return _read(path, documents, read_file, jobs)

    with open_archive(zipped, limits.ARCHIVE_UNPACKED_BYTES) as archive:
        members = {f"{zipped}/{m.filename}": m for m in archive.infolist() if not m.is_dir()}

        def read(name: str) -> bytes | None:
            if name not in members:
                return read_file(name)
            try:
                with archive.open(members[name]) as member:
                    return member.read(limits.XML_BYTES)  # the stated size may be a lie
            except (*DAMAGE, OSError) as error:
                raise damaged(zipped, error) from None

        documents += [(name, member.file_size) for name, member in members.items()]
        return _read(path, documents, read, jobs)


def _read_file(name: str) -> bytes:
    with open(name, "rb", buffering=0) as file:
        return file.read()


def _walk(folder: Path) -> Iterator[Document]:
    pending, seen = [str(folder)], set()
    while pending:
        current = pending.pop()
        if (real := os.path.realpath(current)) not in seen:  # links may form a cycle
            seen.add(real)
            for entry in os.scandir(current):
                if entry.is_dir():
                    pending.append(entry.path)
                elif entry.is_file() or _is_xml(entry.name):
                    yield entry.path.removeprefix(os.curdir + os.sep), entry.stat().st_size


def _is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def _is_litter(name: str) -> bool:
    return "__MACOSX" in name or os.path.basename(name).startswith(("._", ".DS_Store"))


def _read(
    source: Path, documents: list[Document], read: Callable[[str], bytes | None], jobs: int | None
) -> Corpus:
    notes: Counter[str] = Counter()
    batches: list[list[str]] = [[]]
    filled = 0
    for name, size in sorted(documents):
        if _is_litter(name):
            notes["macOS litter files passed over"] += 1
        elif not _is_xml(name):
            notes["files passed over that are not XML"] += 1
        else:
            limits.check(size, limits.XML_BYTES, f"{name}: bytes", "keep one trial to a file")
            if filled > BATCH_BYTES:
                batches.append([])
                filled = 0
            batches[-1].append(name)
            filled += size

    tasks = ((os.getcwd(), [(name, read(name)) for name in batch]) for batch in batches)
    parsed = list(spread(_parse, tasks, len(batches), jobs, "reading"))
    refuse([problem for batch in parsed for problem in batch.problems])
    notes["XML files passed over that are not TUNA trials"] = sum(b.foreign for b in parsed)
    if not any(batch.files for batch in parsed):
        raise PipelineError(
            f"{source}: no TUNA trial among its {len(documents):,} file(s); "
            "name the folder or zip that holds the XML, or a trial table itself"
        )
    corpus = respell(concatenate([batch.corpus for batch in parsed]))
    limits.check(len(corpus.attributes), limits.ATTRIBUTES, f"{source}: attributes", "keep fewer")
    copies = _copies(corpus, parsed)
    notes["identical copies counted once"] = int(copies.sum())
    return replace(
        corpus.select(~copies), notes={**notes, **corpus.notes}, placeholders=TUNA_PLACEHOLDERS
    )


def _parse(folder: str, documents: Sequence[tuple[str, bytes | None]]) -> _Batch:
    parser, found, problems = make_parser(), [], []
    for file, data in documents:
        try:
            # A reused worker keeps the working folder that it started in.
            content = _read_file(os.path.join(folder, file)) if data is None else data
            if trial := parse_trial(file, content, parser):
                found.append((trial, file))
        except PipelineError as error:
            problems.append(str(error))
    found.sort(key=lambda pair: pair[0].id)
    corpus = Corpus.from_trials(trial for trial, _ in found)
    return _Batch(corpus, [file for _, file in found], len(documents) - len(found), problems)


def _copies(corpus: Corpus, batches: Sequence[_Batch]) -> np.ndarray:
    """Which trials repeat the one before them. Two different trials may not share a name."""
    names = corpus.column("trial")
    copies = np.append(False, names[1:] == names[:-1])
    if copies.any():
        digests, texts = corpus.digests(), corpus.column("text")
        differs = (digests != np.roll(digests, 1)) | (texts != np.roll(texts, 1))
        files: dict[str, list[str]] = {name: [] for name in names[copies & differs]}
        for batch in batches:
            for name, file in zip(batch.corpus.column("trial"), batch.files):
                files.get(name, []).append(file)
        refuse(
            [
                f"{' and '.join(places)}: different trials with the one ID {name!r}; "
                "remove or rename one"
                for name, places in files.items()
            ]
        )
    return copies
