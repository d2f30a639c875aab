"""Any source of trials to a `Corpus`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pipeline.errors import PipelineError, as_names, as_path, expect
from pipeline.trials.columns import with_noun
from pipeline.trials.corpus import Corpus
from pipeline.trials.table import read_trial_table
from pipeline.trials.xml_files import read_xml

TUNA_FINGERPRINT = "1fb629ee640f49bb"  # of the 780 singular trials
TUNA_CITATION = (
    "Kees van Deemter, Ielka van der Sluis and Albert Gatt (2006). Building a semantically "
    "transparent corpus for the generation of referring expressions. Proceedings of the Fourth "
    "International Natural Language Generation Conference, 130-132."
)


def read_corpus(
    source: str | Path | pd.DataFrame,
    jobs: int | None = None,
    *,
    attributes: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    noun: str | None = None,
    covariates: Collection[str] = (),
) -> Corpus:
    """Read trials. A table's keep its order, and XML files come in the order of their IDs.

    Args:
        source: TUNA XML (a file, a folder tree or a zip), or a trial table (a file or DataFrame).
        jobs: worker processes for XML; by default, as many as pay.
        attributes: exactly the columns that are attributes; by default they are recognised.
        drop: columns to leave unread.
        rename: {a heading: the name to read it as}, such as {"participant": "speaker"}.
        noun: the attribute that is the noun, or "none"; by default it is recognised.
        covariates: columns that a model uses, and that are attributes only if somebody says them.
    """
    covariates, path = {name.lower() for name in as_names(covariates, "covariates")}, None
    rename = expect(rename or {}, Mapping, "rename", "{old name: new name}")
    attributes, drop = attributes and as_names(attributes, "attributes"), as_names(drop, "drop")
    if isinstance(source, pd.DataFrame):
        corpus, name = read_trial_table(source, attributes, rename, drop, covariates), "DataFrame"
    else:
        path = as_path(source, "a corpus that is no DataFrame")
        if not str(source) or not path.exists():
            raise PipelineError(f"{source}: no such file or folder; check the corpus's path")
        name = path.resolve().name
        if not (path.is_dir() or path.suffix.lower() in (".xml", ".zip")):
            corpus = read_trial_table(path, attributes, rename, drop, covariates)
        elif attributes or drop or rename:
            raise PipelineError(f"{source}: XML has no columns to name or drop; `export` it first")
        else:
            corpus = read_xml(path, jobs)
    notes = {note: count for note, count in corpus.notes.items() if count}
    return with_noun(replace(corpus, name=name, notes=notes, source=path), noun)


def is_tuna(corpus: Corpus) -> bool:
    """Whether the singular trials are exactly those of the TUNA corpus."""
    return corpus.fingerprint == TUNA_FINGERPRINT
