"""Cross-validated speakers, and other systems' predictions, scored against people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_names, choice, refuse, whole
from pipeline.experiments.cross_validation import HeldOut, cross_validate
from pipeline.experiments.subsets import select_subset
from pipeline.resampling import speaker_numbers
from pipeline.scoring.agreement import with_other_people
from pipeline.scoring.folds import NOBODY_KNOWN, SCHEMES, assign_folds, held_apart, knows_speakers
from pipeline.scoring.predictions import read_predictions
from pipeline.scoring.scores import AGREEMENT, SCORES, Judge
from pipeline.scoring.standings import HUMANS, Scored, check_names
from pipeline.speakers.classic import Preference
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
    """Why each model that was left out has no scores."""


def run_leaderboard(
    corpus: Corpus,
    models: str | Sequence[str] | Mapping[str, Factory] | None = None,
    folds: SheetSource = "speaker",
    seed: int = 0,
    predictions: SheetSource | None = None,
    subset: str | None = None,
    noun: str | None = None,
    preference: Preference = (),
    decoding: str = "dice",
    jobs: int | None = None,
    *,
    test: Corpus | None = None,
    repeats: int = 1,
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
        preference: the attributes that the classic algorithms try first, or {domain: those}.
        decoding: what learned speakers aim at: "dice" or "probable".
        jobs: worker processes; by default, as many as pay.
        test: trials to score in place of folds; all of `corpus` is then for training.
        repeats: how many ways to deal the folds. Each trial's scores are averaged over them.
    """
    seed = whole(seed, "seed")
    noun, training = require_noun(with_noun(as_corpus(corpus), noun)), None
    if test is not None:
        training = corpus.usable() if subset is None else select_subset(corpus, subset)
        corpus = held_apart(test, corpus)
    trials = (corpus.singular() if subset is None else select_subset(corpus, subset)).by_name()
    described = trials.lengths() > 0
    scored_trials = trials.described().require("described trial with a single target to score")
    if models is None:
        models = "default" if predictions is None else ()
    if not isinstance(models, Mapping):
        groups = built_in(noun, _spelled(preference, corpus), decoding)
        models = resolve(as_names(models, "models"), groups)

    given = {} if predictions is None else read_predictions(predictions, trials, corpus)
    check_names([HUMANS, *models, *given])
    if not (models or given):
        raise PipelineError("no model to score; name at least one")
    dealt = training is None and isinstance(folds, str) and folds.lower() in SCHEMES
    if whole(repeats, "repeats", 1, 100) > 1 and not dealt:
        raise PipelineError(
            f"only folds by {', '.join(SCHEMES)} can be dealt again; give no repeats"
        )
    rounds, missing = [], dict[str, str]()
    for repeat in range(repeats):
        answers: dict[str, HeldOut] = {}
        if models:
            numbers = (
                np.zeros(len(trials), int)
                if training
                else assign_folds(trials, folds, seed + repeat, corpus)
            )
            missing |= _knowing_nobody(models, trials, numbers, training)
            to_run = {name: factory for name, factory in models.items() if name not in missing}
            answers, over_limit = cross_validate(to_run, trials, numbers, jobs, training)
            missing |= over_limit
        rounds.append(
            answers | {n: HeldOut(said, np.full(len(trials), np.nan)) for n, said in given.items()}
        )
    rounds = [
        {name: own for name, own in answers.items() if name not in missing} for answers in rounds
    ]
    if not rounds[0]:
        refuse([f"{name}: {reason}" for name, reason in missing.items()])

    scored = _score(rounds, trials, noun, names_only=subset is not None, seed=seed)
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
        predictions=_prediction_table(rounds[0], trials, corpus),
        counts=counts,
        missing=missing,
    )


def _spelled(preference: Preference, corpus: Corpus) -> Preference:
    if isinstance(preference, Mapping):
        domains = {spelling_key(domain): domain for domain in corpus.column("domain")}
        return {
            domains[choice(spelling_key(domain), domains, "domain")]: _spelled(own, corpus)  # type: ignore[misc]
            for domain, own in preference.items()
        }
    return [Vocabulary(corpus.attributes).name(n) for n in as_names(preference, "preference")]


def _knowing_nobody(
    models: Mapping[str, Factory], trials: Corpus, folds: Array, training: Corpus | None
) -> dict[str, str]:
    """The adaptive models, if they could only copy their plain forms."""
    if knows_speakers(trials, folds, training):
        return {}
    ours = (name for name, factory in models.items() if is_built_in(factory) and ":" not in name)
    return dict.fromkeys((name for name in ours if name.endswith("-adaptive")), NOBODY_KNOWN)


def _score(
    rounds: Sequence[Mapping[str, HeldOut]],
    trials: Corpus,
    noun: str | None,
    names_only: bool,
    seed: int,
) -> Scored:
    rows, described = np.flatnonzero(trials.lengths() > 0), trials.described()
    scores = np.zeros((len(rows), len(rounds[0]) + 1, len(SCORES)))
    for own, row, trial in zip(scores, rows, described):
        judge = Judge(trial, noun, names_only)
        for answers in rounds:
            own[:-1] += [judge.score(answer.descriptions[row]) for answer in answers.values()]
        own[-1] = judge.score([trial.description])
    scores[:, :-1] /= len(rounds)
    scores[:, -1, : len(AGREEMENT)] = with_other_people(described)
    likelihoods = np.mean([[a.log_probability[rows] for a in own.values()] for own in rounds], 0)
    return Scored(
        models=[*rounds[0], HUMANS],
        adaptive=[*(answer.adaptive for answer in rounds[0].values()), False],
        scores=scores,
        log_probability=np.column_stack([*likelihoods, np.full(len(rows), np.nan)]),
        speakers=speaker_numbers(described),
        seed=seed,
    )


def _prediction_table(
    answers: Mapping[str, HeldOut], trials: Corpus, corpus: Corpus
) -> pd.DataFrame:
    distinct = {words for a in answers.values() for ties in a.descriptions for words in ties}
    typed = {words: typed_form(words) for words in {(), *distinct}}
    domains, names = trials.column("domain"), trials.column("trial")
    as_in_file = corpus.file_order(names)
    rows = [
        (domains[row], model, names[row], tie, typed[words])
        for model, answer in answers.items()
        for row in as_in_file
        for tie, words in enumerate(answer.descriptions[row] or [()], start=1)
    ]
    return pd.DataFrame(rows, columns=["domain", "model", "trial", "tie", "description"])
