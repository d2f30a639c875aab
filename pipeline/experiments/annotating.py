"""Fill in missing descriptions from their text, and measure how well that goes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pipeline.experiments import text_trials
from pipeline.experiments.text_trials import TextTrials
from pipeline.scoring.scores import agreement
from pipeline.trials.corpus import LABEL_CONFIDENCE, LABELLED_BY, MODEL, Array, Corpus, as_corpus
from pipeline.trials.exporting import trial_table
from pipeline.trials.sheet import SheetSource
from pipeline.words.annotator import Annotator

ANNOTATED = (0, 25, 50, 100, 200, 400, 1000, 3000)
CONFIDENCES = (0.0, 0.5, 0.7, 0.9)
ALL, WITH_SPANS = "all", "all, with spans"


def fill_descriptions(corpus: Corpus, unit: str = "words") -> pd.DataFrame:
    """The trial table, with a model-labelled description wherever a trial had only text.

    `labelled_by` says "model" there, and `label_confidence` is the probability that the whole
    description is right. Descriptions that are marked so are kept, but not learned from.

    Args:
        corpus: the trials, of which any number may have a description already.
        unit: "words", or "characters".
    """
    corpus = as_corpus(corpus).alone()
    annotator = Annotator(unit=unit).fit(_as_given(corpus))
    wanted = (
        (corpus.lengths() == 0) & (corpus.column("text") != "") & (corpus.column("targets") == 1)
    )
    found = annotator.annotate(corpus.select(wanted))
    descriptions = corpus.column("description").copy()
    descriptions[wanted] = found["description"].to_numpy()
    table = trial_table(corpus.with_columns(description=descriptions))
    others = corpus.full_frame()[[name for name in corpus.set_aside if name not in table]]
    table, targets = table.join(others.astype(object).fillna("")), corpus.column("first")[wanted]
    rows = np.repeat(wanted, corpus.column("objects"))
    for name, values in (
        (LABELLED_BY, MODEL),
        (LABEL_CONFIDENCE, found["confidence"].round(3).to_numpy()),
    ):
        column = np.where(
            rows | (table["target"] == 0),
            "",
            table.pop(name).astype(object).fillna("") if name in table else "",
        ).astype(object)
        column[targets] = values
        table.insert(table.columns.get_loc("text"), name, column)
    return table


@dataclass(frozen=True)
class AnnotationResult:
    annotation: pd.DataFrame
    """Dice and exact matches, by how many training trials were annotated."""
    confidence: pd.DataFrame
    """The same for the trials at or above each confidence, with all of them annotated."""
    counts: dict[str, int]


def score_annotator(
    corpus: Corpus,
    *,
    folds: SheetSource = "speaker",
    test: Corpus | None = None,
    unit: str = "words",
    seed: int = 0,
    jobs: int | None = None,
) -> AnnotationResult:
    """Read held-out texts, and compare the result with their given descriptions.

    Args:
        corpus: trials with both text and description.
        folds: "speaker", "scene", "trial", or a table of `trial` and `fold`.
        test: trials to score in place of folds; all of `corpus` is then for training.
        unit: "words", or "characters".
        seed: for folds and intervals, and for which trials count as annotated.
        jobs: worker processes; by default, as many as pay.
    """
    test = None if test is None else _as_given(as_corpus(test, "test"))
    data = TextTrials.of(_as_given(as_corpus(corpus)), folds, seed, test)
    fewest = min(len(training.described()) for training, _ in data.splits())
    settings = {str(n): (n, False) for n in ANNOTATED if n < fewest} | {ALL: (None, False)}
    if any(corpus.column("spans")):
        settings[WITH_SPANS] = None, True
    parts = data.each_split(partial(_read_fold, settings, unit, seed), jobs)
    found = pd.concat([own.set_axis(rows) for rows, own in parts]).sort_index()
    scored = data.trials.lengths() > 0
    trials = data.trials.select(scored).require("trial has both text and a description to score")
    scores = {name: found[name][scored] for name in ("dice", "accuracy")}
    best, confidence = [*settings][-1], found["confidence"][scored]
    sure = {
        name: pd.DataFrame(
            {least: own[best].where(confidence[best] >= least) for least in CONFIDENCES}
        )
        for name, own in scores.items()
    }
    counts = data.counts() | {
        "scored": len(trials),
        "left out, no description": int((~scored).sum()),
    }
    return AnnotationResult(
        text_trials.standings(trials, scores, seed).rename(columns={"model": "annotated"}),
        text_trials.standings(trials, sure, seed).rename(columns={"model": "least_confidence"}),
        counts,
    )


def _read_fold(
    settings: Mapping[str, tuple[int | None, bool]],
    unit: str,
    seed: int,
    training: Corpus,
    tested: Corpus,
    _: object,
) -> pd.DataFrame:
    described = np.random.default_rng(seed).permutation(np.flatnonzero(training.lengths()))
    unseen, found = tested.without_descriptions().with_columns(text=tested.column("text")), {}
    for name, (annotated, spans) in settings.items():
        hidden = ~np.isin(np.arange(len(training)), described[:annotated])
        read = Annotator(spans, unit).fit(_without(training, hidden)).annotate(unseen)
        both = zip(read["description"], tested.column("description"))
        scores = np.array(
            [agreement(ours, theirs) if theirs else (0, 0, 0) for ours, theirs in both]
        )
        found["dice", name], _, found["accuracy", name] = scores.T
        found["confidence", name] = read["confidence"].to_numpy()
    return pd.DataFrame(found)


def _as_given(corpus: Corpus) -> Corpus:
    return _without(corpus, corpus.model_labelled())


def _without(corpus: Corpus, hidden: Array) -> Corpus:
    """The corpus without these trials' descriptions."""
    kept = [() if hide else words for words, hide in zip(corpus.column("description"), hidden)]
    return corpus.with_columns(description=kept)
