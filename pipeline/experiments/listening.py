"""Listeners of typed text, each scored on trials that it was not fitted to."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import as_names, choice, number
from pipeline.experiments import text_trials
from pipeline.experiments.text_trials import TextTrials
from pipeline.models.problem import chosen_counts
from pipeline.scoring.standings import HUMANS, NO_WORDS, check_names
from pipeline.scoring.texts import read_correct
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.sheet import SheetSource
from pipeline.words import talking
from pipeline.words.language import Language
from pipeline.words.learned import TextModel
from pipeline.words.plugged import as_language
from pipeline.words.talking import LISTENERS, LISTENING_ALPHA, Beliefs, picks_target

WORDS_FOLLOWED = 12


@dataclass(frozen=True)
class ListeningResult:
    listeners: pd.DataFrame
    listener_pairs: pd.DataFrame
    time_course: pd.DataFrame
    """Accuracy after each number of words. A text that has ended keeps its last belief."""
    choices: pd.DataFrame
    """Whether each listener picked each trial's target; a tie shares the credit."""
    beliefs: pd.DataFrame
    counts: dict[str, int]


def score_listeners(
    corpus: Corpus,
    model: Any = None,
    listeners: Sequence[str] = LISTENERS,
    *,
    folds: SheetSource = "speaker",
    test: Corpus | None = None,
    predictions: SheetSource | None = None,
    alpha: float = LISTENING_ALPHA,
    seed: int = 0,
    jobs: int | None = None,
) -> ListeningResult:
    """Pick each trial's target from its text, word by word.

    Args:
        corpus: the trials.
        model: a `TextModel`, whose settings are fitted afresh to each fold; or a `LanguageModel`.
        listeners: any of "literal", "global" and "incremental".
        folds: "speaker", "scene", "trial", or a table of `trial` and `fold`.
        test: trials to score in place of folds; all of `corpus` is then for training.
        predictions: a table of `trial` and `correct`, for other listeners to compare with.
        alpha: the rationality of the speakers whom pragmatic listeners imagine.
        seed: for folds and intervals, and for the default model.
        jobs: worker processes; by default, as many as pay.
    """
    names = [choice(name, LISTENERS, "listener") for name in as_names(listeners, "listeners")]
    language = as_language(TextModel(seed=seed) if model is None else model)
    data, alpha = TextTrials.of(corpus, folds, seed, test), number(alpha, "alpha", 0)
    trials = data.trials
    others = {} if predictions is None else read_correct(predictions, trials, data.whole)
    check_names([NO_WORDS, HUMANS, *names, *others])
    if "chosen" in trials.set_aside:
        others[HUMANS] = _peoples_accuracy(trials)

    if isinstance(language, TextModel):
        heard: list[Beliefs] = [Beliefs((), {})] * len(trials)
        for rows, found in data.each_split(partial(_fit_and_listen, language, names, alpha), jobs):
            for row, beliefs in zip(rows, found):
                heard[row] = beliefs
    else:
        heard = talking.listen(language, trials, trials.column("text"), names, alpha)

    final = {name: [own.by_listener[name][-1] for own in heard] for name in names}
    if words_too := [name for name in names if name != "global"]:
        final[NO_WORDS] = [own.by_listener[words_too[0]][0] for own in heard]
    right = pd.DataFrame(
        {name: map(picks_target, own) for name, own in final.items()} | others, dtype=float
    )
    belief = pd.DataFrame(
        {name: [b[0] for b in own] for name, own in final.items()},
        columns=right.columns,
        dtype=float,
    )
    scores = {"accuracy": right, "log_likelihood": np.log(belief.clip(lower=1e-300))}
    table = text_trials.standings(trials, scores, seed)
    table.insert(6, "perplexity", np.exp(-table["log_likelihood"]))
    choices = right.assign(trial=trials.column("trial")).melt(
        "trial", var_name="model", value_name="correct"
    )
    return ListeningResult(
        listeners=table,
        listener_pairs=text_trials.pairs(trials, scores, seed),
        time_course=_time_course(trials, heard, words_too),
        choices=data.as_in_file(choices.dropna()),
        beliefs=data.as_in_file(_belief_table(trials, heard, language)),
        counts=data.counts(),
    )


def _fit_and_listen(
    model: TextModel,
    names: list[str],
    alpha: float,
    training: Corpus,
    tested: Corpus,
    jobs: int | None,
) -> list[Beliefs]:
    fitted = copy(model).fit(training, jobs)
    return talking.listen(
        fitted, tested.without_descriptions(), tested.column("text"), names, alpha
    )


def _peoples_accuracy(trials: Corpus) -> Array:
    own = trials.alone()
    counts, first = chosen_counts(own), own.column("first")
    total = np.add.reduceat(counts, first)
    return counts[first] / np.where(total > 0, total, np.nan)


def _time_course(trials: Corpus, heard: list[Beliefs], names: list[str]) -> pd.DataFrame:
    steps, rows = np.arange(WORDS_FOLLOWED + 1), []
    for domain, positions, _ in trials.domains():
        for name in names:
            histories = (heard[position].by_listener[name] for position in positions)
            right = np.mean([picks_target(own.take(steps, 0, mode="clip")) for own in histories], 0)
            rows += [(domain, name, *pair) for pair in zip(steps, right)]
    return pd.DataFrame(rows, columns=["domain", "model", "words", "accuracy"])


def _belief_table(trials: Corpus, heard: list[Beliefs], language: Language) -> pd.DataFrame:
    """A row per trial, listener and word, and a column per object in the order of the file."""
    labels, parts, most = [], [], trials.column("objects").max()
    for trial, own in zip(trials.column("trial"), heard):
        words = list(enumerate(["", *talking.labels(language, own.tokens)]))
        for name, history in own.by_listener.items():
            labels += [(trial, name, *word) for word in words[-len(history) :]]
            parts.append(
                np.hstack([history, np.full((len(history), most - history.shape[1]), np.nan)])
            )
    objects = ["target", *(f"object {number}" for number in range(2, most + 1))]
    values = np.vstack(parts).round(6) if parts else None
    table = pd.DataFrame(labels, columns=["trial", "model", "position", "word"])
    return table.join(pd.DataFrame(values, columns=objects))
