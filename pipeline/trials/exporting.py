"""A `Corpus` as a trial table, as plain records or as TUNA XML."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from lxml import etree

from pipeline.trials.corpus import (
    KEPT_ASIDE,
    LABELLED_BY,
    LABELS,
    LISTENING,
    MODEL,
    Corpus,
    as_corpus,
)
from pipeline.trials.spelling import typed_form
from pipeline.trials.trial import Description, Trial, split_word

RECORD_FIELDS = (*LABELS, "targets", "distractors", "description", "text")


def trial_table(corpus: Corpus) -> pd.DataFrame:
    """A row per object of `corpus`, which `read_corpus` reads back as the same trials."""
    table = as_corpus(corpus).object_frame()
    sizes = corpus.column("objects")
    typed = {words: typed_form(words) for words in set(corpus.column("description"))}
    said = np.array([typed[words] for words in corpus.column("description")], dtype=object)
    table.insert(2, "description", np.where(table["target"], np.repeat(said, sizes), ""))
    if corpus.column("text").any():
        table.insert(
            3, "text", np.where(table["target"], np.repeat(corpus.column("text"), sizes), "")
        )
    if kept := [name for name in KEPT_ASIDE if name in corpus.set_aside]:
        for name, column in corpus.full_frame()[kept].items():
            table.insert(table.columns.get_loc("description"), name, column)
    for label in [*LABELS, *(name for name in LISTENING if corpus.column(name).any())][::-1]:
        table.insert(1, label, np.repeat(corpus.column(label), sizes))
    return table.astype({"target": int})


def records(corpus: Corpus) -> Iterator[dict[str, Any]]:
    """Each trial as plain data for JSON."""
    for trial, labelled in zip(corpus, corpus.model_labelled()):
        record = {"trial": trial.id, **{name: getattr(trial, name) for name in RECORD_FIELDS}}
        yield record | ({LABELLED_BY: MODEL} if labelled else {})


def from_records(plain: Iterable[dict[str, Any]]) -> Corpus:
    def frozen(value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    return Corpus.from_trials(
        Trial(record["trial"], **{name: frozen(record[name]) for name in RECORD_FIELDS})
        for record in plain
    )


def xml_documents(corpus: Corpus) -> Iterator[tuple[str, bytes]]:
    """Each trial's name and its TUNA XML."""
    for trial in corpus:
        root = etree.Element("TRIAL", ID=trial.id, CARDINALITY=str(len(trial.targets)))
        root.attrib.update({"CONDITION": trial.condition, "DOMAIN": trial.domain})
        scene = etree.SubElement(root, "DOMAIN")
        for index, entity in enumerate(trial.entities):
            role = "target" if index < len(trial.targets) else "distractor"
            element = etree.SubElement(scene, "ENTITY", ID=str(index + 1), TYPE=role)
            for name, value in entity.items():
                etree.SubElement(element, "ATTRIBUTE", NAME=name, TYPE="literal", VALUE=value)
        etree.SubElement(root, "STRING-DESCRIPTION").text = trial.text
        _mark(etree.SubElement(root, "DESCRIPTION"), trial.description)
        _mark(etree.SubElement(root, "ATTRIBUTE-SET"), tuple(sorted(trial.description)))
        yield trial.id, etree.tostring(root, encoding="utf-8", pretty_print=True)


def _mark(parent: etree._Element, words: Description) -> None:
    for name, value, negated in map(split_word, words):
        polarity = {"POLARITY": "neg"} if negated else {}
        etree.SubElement(parent, "ATTRIBUTE", polarity, NAME=name, VALUE=value)
