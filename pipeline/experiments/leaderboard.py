"""Cross-validated speakers, and other systems' predictions, scored against people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_names, refuse, some
from pipeline.experiments.cross_validation import HeldOut, cross_validate
from pipeline.experiments.subsets import select_subset
from pipeline.resampling import speaker_numbers
from pipeline.scoring.folds import assign_folds, held_apart
from pipeline.scoring.predictions import read_predictions
from pipeline.scoring.scores import AGREEMENT, SCORES, Judge
from pipeline.scoring.standings import HUMANS, Scored
from pipeline.speakers.registry import Factory, built_in, is_built_in, resolve
from pipeline.text import spelling_key
from pipeline.trials.columns import require_noun, with_noun
from pipeline.trials.corpus import Array, Corpus, as_corpus
from pipeline.trials.sheet import SheetSource
from pipeline.trials.spelling import Vocabulary, typed_form


@dataclass(frozen=True)
class LeaderboardResult:
    leaderboard: pd.DataFrame
    by_condition: pd.DataFrame
    comparisons: pd.DataFrame
    predictions: pd.DataFrame
    counts: dict[str, int]
    missing: dict[str, str]
    """Why each model that is over one of its limits has no scores."""


def run_leaderboard(
    corpus: Corpus,
    models: str | Sequence[str] | Mapping[str, Factory] | None = None,
    folds: SheetSource = "speaker",
    seed: int = 0,
    predictions: SheetSource | None = None,
    subset: str | None = None,
    noun: str | None = None,
    preference: Sequence[str] = (),
    decoding: str = "dice",
    jobs: int | None = None,
    *,
    test: Corpus | None = None,
) -> LeaderboardResult:
    """Score speakers, each on trials that it was not fitted to, against people's descriptions.

    Args:
        corpus: the trials.
        models: names of speakers or groups, or {name: a class or function that makes a speaker}.
            By default every built-in speaker, or none if `predictions` are given.
        folds: "speaker", "scene", "trial", or a table of `trial` and `fold`.
        seed: for folds and intervals.
        predictions: a table of `model`, `trial` and `description` to score as well.
        subset: "van-deemter", a published selection that compares attribute names alone.
        noun: the attribute that is the noun, or "none"; by default it is recognised.
        preference: the attributes that the classic algorithms try first.
        decoding: what learned speakers aim at: "dice" or "probable".
        jobs: worker processes; by default, as many as pay.
        test: trials to score in place of folds; all of `corpus` is then for training.
    """
    noun, training = require_noun(with_noun(as_corpus(corpus), noun)), None
    if test is not None:
        training = corpus.usable() if subset is None else select_subset(corpus, subset)
        corpus = held_apart(test, corpus)
    trials = (corpus.singular() if subset is None else select_subset(corpus, subset)).by_name()
    described = trials.lengths() > 0
    scored_trials = trials.described().require("described trial with a single target to score")
    vocabulary = Vocabulary(corpus.attributes)
    if models is None:
        models = "default" if predictions is None else ()
    if not isinstance(models, Mapping):
        groups = built_in(
            noun, [vocabulary.name(name) for name in as_names(preference, "preference")], decoding
        )
        models = resolve(as_names(models, "models"), groups)

    given = {} if predictions is None else read_predictions(predictions, trials, corpus)
    names = [spelling_key(name) for name in (HUMANS, *models, *given)]
    if clashes := sorted({name for name in names if names.count(name) > 1}):
        raise PipelineError(f"two rows of the leaderboard would be {some(clashes)}; rename one")
    if len(names) == 1:
        raise PipelineError("no model to score; name at least one")
    answers: dict[str, HeldOut] = {}
    missing: dict[str, str] = {}
    if models:
        numbers = (
            np.zeros(len(trials), int) if training else assign_folds(trials, folds, seed, corpus)
        )
        twins = {} if training else _plain_twins(models, trials, numbers)
        to_run = {name: factory for name, factory in models.items() if name not in twins}
        answers, missing = cross_validate(to_run, trials, numbers, jobs, training)
        answers |= {n: answers[t]._replace(adaptive=True) for n, t in twins.items() if t in answers}
        missing |= {name: missing[twin] for name, twin in twins.items() if twin in missing}
        answers = {name: answers[name] for name in models if name in answers}
    if not answers and not given:
        refuse([f"{name}: {reason}" for name, reason in missing.items()])
    answers |= {name: HeldOut(said, np.full(len(trials), np.nan)) for name, said in given.items()}

    scored = _score(answers, trials, noun, names_only=subset is not None, seed=seed)
    by_domain = scored_trials.table.groupby("domain").indices
    by_condition = scored_trials.table.groupby(["domain", "condition"]).indices
    counts = {
        "read": len(corpus),
        "scored": int(described.sum()),
        "predicted only, no description": int((~described).sum()),
        "left out, plural": len(corpus) - len(corpus.singular()),
        "left out, not in the subset": len(corpus.singular()) - len(trials),
    }
    return LeaderboardResult(
        leaderboard=scored.grouped(scored.standings, by_domain, ["domain"]),
        by_condition=scored.grouped(scored.standings, by_condition, ["domain", "condition"]),
        comparisons=scored.grouped(scored.comparisons, by_domain, ["domain"]),
        predictions=_prediction_table(answers, trials, corpus),
        counts=counts,
        missing=missing,
    )


def _plain_twins(models: Mapping[str, Factory], trials: Corpus, folds: Array) -> dict[str, str]:
    """If no speaker is in two folds, an adaptive model knows nobody and equals its plain form."""
    if pd.Series(folds).groupby(speaker_numbers(trials)).nunique().max() > 1:
        return {}
    twins = {name: name.removesuffix("-adaptive") for name in models if name.endswith("-adaptive")}
    ours = {name for name, factory in models.items() if is_built_in(factory)}
    return {
        name: twin
        for name, twin in twins.items()
        if {name, twin} <= ours & {*built_in(None)["default"]}
    }


def _score(
    answers: Mapping[str, HeldOut], trials: Corpus, noun: str | None, names_only: bool, seed: int
) -> Scored:
    rows = np.flatnonzero(trials.lengths() > 0)
    scores = np.empty((len(rows), len(answers) + 1, len(SCORES)))
    for own, row, trial in zip(scores, rows, trials.described()):
        judge = Judge(trial, noun, names_only)
        said = [answer.descriptions[row] for answer in answers.values()]
        own[:] = [judge.score(ties) for ties in (*said, [trial.description])]
    scores[:, -1, : len(AGREEMENT)] = np.nan  # people agree with themselves
    likelihoods = [answer.log_probability[rows] for answer in answers.values()]
    return Scored(
        models=[*answers, HUMANS],
        adaptive=[*(answer.adaptive for answer in answers.values()), False],
        scores=scores,
        log_probability=np.column_stack([*likelihoods, np.full(len(rows), np.nan)]),
        speakers=speaker_numbers(trials.described()),
        seed=seed,
    )


def _prediction_table(
    answers: Mapping[str, HeldOut], trials: Corpus, corpus: Corpus
) -> pd.DataFrame:
    distinct = {words for a in answers.values() for ties in a.descriptions for words in ties}
    typed = {words: typed_form(words) for words in {(), *distinct}}
    domains, names = trials.column("domain"), trials.column("trial")
    as_in_file = np.argsort(pd.Index(corpus.column("trial")).get_indexer_for(names))
    rows = [
        (domains[row], model, names[row], tie, typed[words])
        for model, answer in answers.items()
        for row in as_in_file
        for tie, words in enumerate(answer.descriptions[row] or [()], start=1)
    ]
    return pd.DataFrame(rows, columns=["domain", "model", "trial", "tie", "description"])
