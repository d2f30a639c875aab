"""A results folder: one corpus, the latest run of each command on it, and `run.json`."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.errors import PipelineError, some
from pipeline.reporting.atomic import Content, exclusive, replace_files
from pipeline.reporting.tables import read_table
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import is_tuna
from pipeline.version import __version__

FORMAT = "tuna-rsa results"
FORMAT_VERSION = 1
MANIFEST = "run.json"
REPORT = "report"  # made from the other runs, so any new run outdates it
WRITTEN_BY = {"sensitivity": "evaluate"}  # runs that are not named after their command

Record = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """What a results folder holds."""

    folder: Path
    corpus: Record
    runs: dict[str, Record]

    def has(self, name: str) -> bool:
        listed = any(name in run["files"] for run in self.runs.values())
        return listed and (self.folder / name).is_file()

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / f"{name}.csv")

    def tables(self, command: str) -> dict[str, pd.DataFrame]:
        """The aggregate tables of a run. Per-trial ones are large, and may have been left out."""
        return {name: self.table(name) for name in self.runs[command]["tables"]}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report a file that has lost a column or an entry as damage to this folder."""
        try:
            yield
        except PipelineError:
            raise
        except (LookupError, AttributeError, TypeError, ValueError) as error:
            raise PipelineError(
                f"{self.folder}: a file is not as it was written ({error!r}); "
                "run the commands that made the folder again"
            ) from None


def open_results(folder: str | Path) -> Results:
    folder = Path(folder)
    if folder.is_dir():
        with exclusive(folder):
            results = _read(folder)
        if results.runs:
            return results
    raise PipelineError(f"{folder}: no results here; name the folder that a command wrote to")


def corpus_record(corpus: Corpus) -> Record:
    return {
        "name": corpus.name,
        "synthetic": corpus.synthetic,
        "tuna": is_tuna(corpus),
        "fingerprint": corpus.fingerprint,
    }


def check_usable(folder: Path, command: str, corpus: Record) -> None:
    """Refuse now, before any long computation, what `save_run` would refuse."""
    if folder.is_dir():
        with exclusive(folder):
            _other_runs(_read(folder), command, corpus)
    elif folder.exists():
        raise PipelineError(f"{folder}: this is a file; give --out a folder")


def save_run(
    folder: Path, command: str, corpus: Record, record: Record, files: Mapping[str, Content]
) -> None:
    """Replace the command's earlier run in the folder, and touch nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder):
        before = _read(folder)
        runs = _other_runs(before, command, corpus)
        old = [name for key, run in before.runs.items() if key not in runs for name in run["files"]]
        runs[command] = {"version": __version__, **record, "files": sorted(files)}
        _commit(Results(folder, corpus, runs), files, old)


def update_files(results: Results, files: Mapping[str, Mapping[str, Content]]) -> None:
    """Add files to saved runs, by command, or write them again."""
    with exclusive(results.folder):
        if _read(results.folder) != results:
            raise PipelineError(f"{results.folder}: another run has just changed it; try again")
        runs, old = dict(results.runs), []
        for command, own in files.items():
            run = runs.get(command, {"version": __version__, "tables": [], "files": []})
            old += [name for name in run["files"] if name in own]
            runs[command] = {**run, "files": sorted({*run["files"], *own})}
        flat = {name: content for own in files.values() for name, content in own.items()}
        _commit(Results(results.folder, results.corpus, runs), flat, old)


def _other_runs(results: Results, command: str, corpus: Record) -> dict[str, Record]:
    others = {name: run for name, run in results.runs.items() if name not in (command, REPORT)}
    if not others or results.corpus["fingerprint"] == corpus["fingerprint"]:
        return others
    if foreign := [name for name in others if WRITTEN_BY.get(name) != command]:
        raise PipelineError(
            f"{results.folder}: holds the results of {some(foreign)} on other trials "
            f"({results.corpus['name']}); give --out another folder"
        )
    return {}


def _commit(results: Results, files: Mapping[str, Content], old: list[str]) -> None:
    foreign = [n for n in files if n not in old and os.path.lexists(results.folder / n)]
    if foreign:
        raise PipelineError(
            f"{results.folder}: {some(foreign)} would be overwritten, but no run here wrote it; "
            "move it, or give --out another folder"
        )
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "corpus": results.corpus,
        "runs": dict(sorted(results.runs.items())),
    }
    text = json.dumps(manifest, indent=2) + "\n"
    replace_files(results.folder, {**files, MANIFEST: text}, [*old, MANIFEST])


def _read(folder: Path) -> Results:
    path = folder / MANIFEST
    if not path.exists():
        return Results(folder, {}, {})
    try:
        manifest = json.loads(path.read_bytes())
        newer = manifest["format_version"] > FORMAT_VERSION
        whole = manifest["format"] == FORMAT and (
            newer
            or (
                manifest["corpus"].keys() >= {"name", "synthetic", "tuna", "fingerprint"}
                and all(run.keys() >= {"files", "tables"} for run in manifest["runs"].values())
            )
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        whole = False
    if not whole:
        raise PipelineError(f"{path}: damaged, or another program's; use another folder")
    if newer:
        raise PipelineError(f"{path}: written by a later release; upgrade tuna-rsa")
    return Results(folder, manifest["corpus"], manifest["runs"])
