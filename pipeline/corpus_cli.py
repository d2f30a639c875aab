"""What the commands that read trials share: finding the corpus, workers, and saving a run."""

import argparse
import io
import os
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline.cli import comma_separated, path, whole_number
from pipeline.errors import PipelineError, some
from pipeline.reporting.atomic import Content
from pipeline.reporting.findings import covered
from pipeline.reporting.folder import Record, corpus_record
from pipeline.reporting.saving import Files, check_destination, save_runs
from pipeline.reporting.tables import rounded
from pipeline.resampling import FEWEST_SPEAKERS
from pipeline.trials.columns import find_noun, with_noun
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import read_corpus
from pipeline.trials.sample import SAMPLE_NAME, sample_corpus
from pipeline.trials.trial import Trial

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
        type=path,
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
    add = parser.add_argument_group("the columns of a trial table, where they are not recognised")
    for option, purpose in (
        ("--attributes", "exactly these are attributes"),
        ("--drop", "ignored"),
    ):
        add.add_argument(
            option, type=comma_separated, action="extend", metavar="NAMES", help=purpose
        )
    add.add_argument(
        "--rename",
        type=_renamings,
        action="extend",
        metavar="OLD=NEW,...",
        help="such as vp=speaker",
    )
    add.add_argument("--noun", metavar="ATTRIBUTE", help="the attribute that is the noun, or none")


def _renamings(text: str) -> list[tuple[str, str]]:
    pairs = [pair.rpartition("=") for pair in comma_separated(text)]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise argparse.ArgumentTypeError("write OLD=NEW, such as participant=speaker")
    return [(old, new) for old, _, new in pairs]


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
        type=path,
        default=RESULTS_FOLDER,
        help="a results folder (default: %(default)s)",
    )


class Run(NamedTuple):
    settings: Record
    counts: Mapping[str, int]
    tables: Mapping[str, pd.DataFrame]  # aggregate ones, from which the figures are drawn
    files: Files


@dataclass
class Job:
    """One command's work on one corpus. It leaves what is to be saved in `runs`."""

    corpus: Corpus
    about_corpus: Record
    test: Corpus | None = None  # trials to score, apart from the corpus
    runs: dict[str, Run] = field(default_factory=dict)

    @property
    def synthetic(self) -> bool:
        return any(own.synthetic for own in (self.corpus, self.test) if own is not None)


@contextmanager
def start(
    options: argparse.Namespace,
    runs: Sequence[str],
    tables: Sequence[str],
    files: Sequence[str],
    covariates: Collection[str] = (),
    model_files: Sequence[Path] = (),
) -> Iterator[Job]:
    """Read the corpus, and check that these tables and files can be saved; at the end, save."""
    with _cluster(options.scheduler):
        source = find_corpus(options.corpus)
        corpus = _read(source, options, covariates)
        job = Job(corpus, corpus_record(corpus))
        if (test := getattr(options, "test", None)) is not None:
            job.test = _read(test, options, covariates)
        out = options.out or _default_folder(job.about_corpus)
        figures = not getattr(options, "no_figures", True)
        names = [*(f"{name}.csv" for name in tables), *files]
        if figures:
            from pipeline.reporting.gallery import figure_names

            names += figure_names(tables)
        named = source, test, getattr(options, "predictions", None), getattr(options, "folds", None)
        inputs = [path(str(name)) for name in named if name and path(str(name)).exists()]
        check_destination(out, job.about_corpus, runs, names, [*inputs, *model_files])
        print(*(describe_corpus(own) for own in (corpus, job.test) if own is not None), sep="\n")
        with redirect_stdout(io.StringIO()) as summary:  # so that `| head` cannot stop the save
            yield job
    saved = {name: _as_saved(run, job, figures) for name, run in job.runs.items()}
    kept = save_runs(out, job.about_corpus, saved)
    print(f"{summary.getvalue()}\nWrote {out}{os.sep}")
    print_kept(kept)
    if source is None:
        print("These trials are synthetic. For the real corpus:\n  python -m pipeline.download")


def _read(
    source: str | Path | None, options: argparse.Namespace, covariates: Collection[str]
) -> Corpus:
    columns = {"attributes": options.attributes, "drop": options.drop or ()}
    columns["rename"] = dict(options.rename or ())
    if source is not None:
        return read_corpus(
            source, options.jobs, noun=options.noun, covariates=covariates, **columns
        )
    if any(columns.values()):
        raise PipelineError("--attributes, --drop and --rename are for a table; add --corpus")
    return with_noun(sample_corpus(), options.noun)


def _as_saved(run: Run, job: Job, figures: bool) -> tuple[Record, Files]:
    synthetic, scored = job.synthetic, job.test or job.corpus
    files: dict[str, Content] = {f"{name}.csv": table for name, table in run.tables.items()}
    files |= run.files
    for name, content in files.items():
        if synthetic and isinstance(content, pd.DataFrame) and not {"target", "heard"} & {*content}:
            # R's tools for draws take numbers alone.
            label = {"synthetic__": 1} if ".chain" in content else {"data": "synthetic"}
            files[name] = content.assign(**label)
    if figures:
        from pipeline.reporting.gallery import figure_files

        files |= figure_files(run.tables, synthetic)
    record = {"settings": run.settings, "trials": dict(run.counts), "reader": dict(scored.notes)}
    return record | {"tables": sorted(run.tables)}, files


def recorded(options: argparse.Namespace, names: Sequence[str], job: Job) -> Record:
    """These settings as a results folder keeps them: files by name alone, and any test trials."""
    settings = {name: getattr(options, name) for name in names}
    for name in settings.keys() & {"folds", "predictions", "language_model"}:
        own = settings[name]
        settings[name] = own and (Path(own).name if Path(own).exists() else own)
    if job.test is not None:
        settings |= {"folds": None, "test": job.test.name, "test_fingerprint": job.test.fingerprint}
        settings |= {"test_synthetic": True} if job.test.synthetic else {}
    return settings


def describe_corpus(corpus: Corpus) -> str:
    kind = "synthetic trials" if corpus.synthetic else "trials"
    noun, candidates = find_noun(corpus)
    speakers = len(set(corpus.people()) - {""})
    who = "listener" if corpus.column("heard").any() else "speaker"
    people = f"{speakers:,} {who}{'s' * (speakers != 1)}"
    if unnamed := int((corpus.people() == "").sum()):
        people += f"; {unnamed:,} trials name none, and each counts as a {who} of its own"
    if speakers + unnamed < FEWEST_SPEAKERS:
        people += f"; intervals need {FEWEST_SPEAKERS}"
    lines = [
        f"{corpus.name}: {len(corpus):,} {kind}, fingerprint {corpus.fingerprint}",
        f"attributes: {', '.join(corpus.attributes)}",
        f"noun: {noun or (f'not known (perhaps {some(candidates)})' if candidates else 'none')}",
        people,
        *([f"other columns, not attributes: {some(corpus.set_aside)}"] if corpus.set_aside else []),
        *(f"{note}: {count:,}" for note, count in corpus.notes.items()),
    ]
    return "\n  ".join(lines)


def print_kept(kept: Path | None) -> None:
    if kept:
        print(f"What this replaced is kept in {kept}{os.sep}")


def print_findings(sentences: Iterable[str], counts: Mapping[str, int]) -> None:
    """The answer, and which trials it is about."""
    lines = [
        textwrap.fill(sentence, 100, subsequent_indent="  ", break_on_hyphens=False)
        for sentence in sentences
    ]
    print("", *lines, covered(counts), sep="\n")


def print_table(table: pd.DataFrame) -> None:
    if "domain" in table and {*table["domain"]} == {Trial.domain}:
        table = table.drop(columns="domain")
    print("\n" + table.to_string(index=False, float_format=rounded, na_rep=""))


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
