"""Any source of trials to a `Corpus`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from pipeline.errors import PipelineError
from pipeline.trials.corpus import Corpus
from pipeline.trials.table import read_table
from pipeline.trials.xml_files import read_xml

TUNA_FINGERPRINT = "1fb629ee640f49bb"  # of the 780 singular trials
TUNA_CITATION = (
    "Kees van Deemter, Ielka van der Sluis and Albert Gatt (2006). Building a semantically "
    "transparent corpus for the generation of referring expressions. Proceedings of the Fourth "
    "International Natural Language Generation Conference, 130-132."
)


def read_corpus(source: str | Path | pd.DataFrame, jobs: int | None = None) -> Corpus:
    """Read TUNA XML (a file, a folder tree or a zip) or a trial table."""
    if isinstance(source, pd.DataFrame):
        corpus, name = read_table(source), "DataFrame"
    else:
        path = Path(source).expanduser()
        if not str(source) or not path.exists():
            raise PipelineError(f"{source}: no such file or folder; check the corpus's path")
        is_xml = path.is_dir() or path.suffix.lower() in (".xml", ".zip")
        corpus = read_xml(path, jobs) if is_xml else read_table(path)
        name = path.resolve().name
    notes = {note: count for note, count in corpus.notes.items() if count}
    return replace(corpus, name=name, notes=notes)


def is_tuna(corpus: Corpus) -> bool:
    """Whether the singular trials are exactly those of the TUNA corpus."""
    return corpus.fingerprint == TUNA_FINGERPRINT
