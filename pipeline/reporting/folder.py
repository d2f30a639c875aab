"""A results folder: one corpus, the latest run of each command on it, and `run.json`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.errors import PipelineError, as_path
from pipeline.reporting.atomic import exclusive
from pipeline.reporting.tables import read_csv
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import is_tuna

FORMAT = "tuna-rsa results"
FORMAT_VERSION = 1
MANIFEST = "run.json"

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

    def is_synthetic(self, command: str) -> bool:
        """Whether a run learned from synthetic trials, or scored them."""
        return self.corpus["synthetic"] or "test_synthetic" in self.settings(command)

    def settings(self, command: str) -> Record:
        return self.runs[command].get("settings", {})

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / f"{name}.csv")

    def tables(self, command: str) -> dict[str, pd.DataFrame]:
        """The aggregate tables of a run. Per-trial ones are large, and may have been left out."""
        return {name: self.table(name) for name in self.runs[command]["tables"]}

    def manifest(self) -> str:
        runs = dict(sorted(self.runs.items()))
        stored = {"format": FORMAT, "format_version": FORMAT_VERSION, "corpus": self.corpus}
        return json.dumps(stored | {"runs": runs}, indent=2) + "\n"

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
    """Open the results folder that a command wrote, given its path."""
    folder = as_path(folder, "folder")
    if folder.is_dir():
        with exclusive(folder):
            results = read_manifest(folder)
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


def read_manifest(folder: Path) -> Results:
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
    except ValueError, KeyError, TypeError, AttributeError:
        whole = False
    if not whole:
        raise PipelineError(f"{path}: damaged, or another program's; use another folder")
    if newer:
        raise PipelineError(f"{path}: written by a later release; upgrade tuna-rsa")
    return Results(folder, manifest["corpus"], manifest["runs"])
