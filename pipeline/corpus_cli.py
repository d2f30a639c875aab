"""What the commands that read trials share: finding the corpus, workers, and saving a run."""

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pipeline.cli import whole_number
from pipeline.errors import PipelineError
from pipeline.reporting.atomic import Content
from pipeline.reporting.folder import Record, check_usable, corpus_record, save_run
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import read_corpus
from pipeline.trials.sample import SAMPLE_NAME, sample_corpus

CORPUS_FOLDER = Path("corpus")
RESULTS_FOLDER = Path("results")


def add_corpus_options(parser: argparse.ArgumentParser, figures: bool = True) -> None:
    parser.add_argument(
        "--corpus",
        metavar="PATH",
        help="a folder, zip or file of TUNA XML, or a trial table "
        "(default: $TUNA_CORPUS, else corpus/, else a synthetic sample)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the results folder (default: results/ for TUNA, else a folder inside it)",
    )
    parser.add_argument(
        "--jobs",
        type=whole_number(1, 1024),
        metavar="N",
        help="worker processes (default: every usable core, if the work is long enough)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    if figures:
        parser.add_argument("--no-figures", action="store_true", help="write the tables only")


def add_fold_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--folds",
        default="speaker",
        metavar="HOW",
        help="hold out by speaker (the default), scene or trial, or by a table of trial and fold",
    )
    parser.add_argument(
        "--seed",
        type=whole_number(0),
        default=0,
        metavar="N",
        help="for folds and intervals (default: %(default)s)",
    )


def add_results_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=RESULTS_FOLDER,
        help="a results folder (default: %(default)s)",
    )


@dataclass(frozen=True)
class Job:
    """One command's run on one corpus."""

    command: str
    corpus: Corpus
    about_corpus: Record
    out: Path
    figures: bool

    def save(
        self,
        settings: Record,
        counts: Mapping[str, int],
        tables: Mapping[str, pd.DataFrame],
        per_trial: Mapping[str, Content],
    ) -> None:
        """Write the aggregate `tables`, their figures and the other files, and say so."""
        synthetic = self.about_corpus["synthetic"]
        files: dict[str, Content] = {f"{name}.csv": table for name, table in tables.items()}
        files |= per_trial
        for name, content in files.items():
            if synthetic and isinstance(content, pd.DataFrame) and "target" not in content:
                files[name] = content.assign(data="synthetic")
        if self.figures:
            from pipeline.reporting.gallery import figure_files

            files |= figure_files(tables, synthetic)
        record = {
            "settings": settings,
            "trials": dict(counts),
            "reader": dict(self.corpus.notes),
            "tables": sorted(tables),
        }
        save_run(self.out, self.command, self.about_corpus, record, files)


@contextmanager
def start(command: str, options: argparse.Namespace) -> Iterator[Job]:
    """Connect to any cluster, read the corpus and check the results folder."""
    with _cluster(options.scheduler):
        source = find_corpus(options.corpus)
        corpus = sample_corpus() if source is None else read_corpus(source, options.jobs)
        about = corpus_record(corpus)
        out = options.out or _default_folder(about)
        check_usable(out, command, about)
        print(describe_corpus(corpus))
        yield Job(command, corpus, about, out, not getattr(options, "no_figures", True))
        print(f"\nWrote {out}{os.sep}")
        if source is None:
            print("These trials are synthetic. For the real corpus:\n  python -m pipeline.download")


def describe_corpus(corpus: Corpus) -> str:
    kind = "synthetic trials" if corpus.synthetic else "trials"
    lines = [f"{corpus.name}: {len(corpus):,} {kind}, fingerprint {corpus.fingerprint}"]
    return "\n".join([*lines, *(f"  {note}: {count:,}" for note, count in corpus.notes.items())])


def print_counts(counts: Mapping[str, int]) -> None:
    print("Trials: " + "; ".join(f"{n:,} {what}" for what, n in counts.items() if n))


def print_table(table: pd.DataFrame) -> None:
    print("\n" + table.to_string(index=False, float_format="{:.3f}".format, na_rep=""))


def find_corpus(named: str | None) -> str | Path | None:
    if named is not None:
        return named
    if from_environment := os.environ.get("TUNA_CORPUS"):
        return from_environment
    names = (path.name for path in CORPUS_FOLDER.glob("*"))
    return CORPUS_FOLDER if any(n != "README.md" and n[0] != "." for n in names) else None


def _default_folder(about: Record) -> Path:
    if about["tuna"]:
        return RESULTS_FOLDER
    if about["name"] == SAMPLE_NAME:
        return RESULTS_FOLDER / "synthetic"
    return RESULTS_FOLDER / f"{Path(about['name']).stem}-{about['fingerprint'][:6]}"


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise PipelineError('--scheduler needs Dask; run `pip install ".[dask]"`') from None
    from joblib import parallel_config

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise PipelineError(f"{address}: no Dask scheduler ({error}); check the address") from None
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
