"""Fit the built-in GP and IP, with a held-out comparison and a check of fit."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import pandas as pd

from pipeline.errors import as_names, choice
from pipeline.experiments.cross_validation import held_out_likelihood
from pipeline.experiments.fit_result import FitResult, Fitted, gather
from pipeline.experiments.rates import groups_of, response_rates
from pipeline.fitting.estimation import Estimation, Method, estimate
from pipeline.fitting.one_thread import use_one_thread
from pipeline.parallel import FEW_TRIALS, spread
from pipeline.scoring.folds import assign_folds
from pipeline.speakers.mentions import truthful
from pipeline.speakers.rational import Estimates, FittedSpeaker, Problem
from pipeline.speakers.scenes import Scenes
from pipeline.speakers.utterances import Filled
from pipeline.trials.corpus import TRIALS_AT_ONCE, Array, Corpus, as_corpus
from pipeline.trials.distinguishing import shortest_descriptions
from pipeline.trials.sheet import SheetSource
from pipeline.trials.trial import name_of

FITTED = {
    "GP": partial(FittedSpeaker, "GP", utterances="templates"),
    "IP": partial(FittedSpeaker, "IP", utterances="templates"),
    "GP-boolean": partial(FittedSpeaker, "GP", utterances="templates", graded=False),
    "IP-boolean": partial(FittedSpeaker, "IP", utterances="templates", graded=False),
}


def fit_speakers(
    corpus: Corpus,
    models: Sequence[str] = tuple(FITTED),
    resamples: int = Method.resamples,
    folds: SheetSource = "speaker",
    seed: int = 0,
    jobs: int | None = None,
    *,
    method: str = Method.name,
    by: str | Sequence[str] = (),
    chains: int = Method.chains,
    draws: int = Method.draws,
) -> FitResult:
    """Fit alpha, and each attribute's cost and reliability, in each domain.

    Args:
        corpus: the trials.
        models: any of "GP" and "IP", with graded meaning, and "GP-boolean" and "IP-boolean".
        resamples: of speakers, for the intervals of maximum likelihood; 0 for none.
        folds: for comparing by maximum likelihood: "speaker", "scene", "trial" or a table.
        seed: the same seed gives the same result.
        jobs: worker processes or, for a posterior, threads; by default, as many as pay.
        method: "likelihood" or "posterior".
        by: columns by which to give each response's rate.
        chains, draws: of the posterior; `draws` are each chain's.
    """
    factories = {choice(name, FITTED, "model"): FITTED[name] for name in as_names(models, "models")}
    how, by = Method(method, resamples, chains, draws, seed, len(factories) > 1), as_names(by, "by")
    singular = as_corpus(corpus).singular().by_name()
    described = singular.usable()
    trials = truthful(described).require("description that is true of its target")
    groups_of(trials.select([0]), by)  # fail now, not after the fit
    fold = assign_folds(trials, folds, seed, corpus) if method == "likelihood" else None
    speakers = {name: factory() for name, factory in factories.items()}
    domains = {domain: (rows, part) for domain, rows, part in trials.domains()}
    parts = {domain: part for domain, (_, part) in domains.items()}
    plan = list(product(parts, speakers))
    # The longest fits go first, so that no worker is left with one at the end.
    queue = sorted(plan, key=lambda fit: -len(parts[fit[0]].target_attributes()))
    apart = fold is not None and len(plan) > 1  # else each fit spreads its own work
    tasks = (
        (
            name,
            parts[d],
            None if fold is None else fold[domains[d][0]],
            how,
            by,
            1 if apart else jobs,
        )
        for d, name in queue
    )
    workers, long = jobs if apart else 1, len(speakers) > 1
    results = spread(_fit_domain, tasks, len(plan), workers, "fits", long, use_one_thread)
    found, fits, held_out = dict(zip(queue, list(results))), [], dict[str, pd.Series]()
    for domain, name in plan:
        model, estimation, tables, unseen = found[domain, name]
        speakers[name].models[domain], speakers[name].synthetic = model, trials.synthetic
        speakers[name].attributes[domain] = parts[domain].target_attributes()
        fits.append(Fitted(domain, name, estimation, tables))
        if unseen is not None:
            held_out[name] = pd.concat([held_out.get(name), unseen])
    counts = {
        "read": len(corpus),
        "used": len(trials),
        "left out, plural": len(corpus) - len(singular),
        "left out, no description": len(singular) - len(described),
        "left out, not true of the target or only placeholders": len(described) - len(trials),
    }
    return gather(fits, speakers, held_out, parts, counts, seed)


def _fit_domain(
    name: str, trials: Corpus, folds: Array | None, how: Method, by: list[str], jobs: int | None
) -> tuple[Estimates, Estimation, dict[str, pd.DataFrame], pd.Series | None]:
    """With each trial's held-out likelihood. The folds share the whole fit's compiled code."""
    unseen, fold_jobs = None, 1 if len(trials) < FEW_TRIALS else jobs
    if folds is not None:
        unseen = held_out_likelihood(partial(_fitted, name), trials, folds, fold_jobs)
    problem = FITTED[name]().problem(trials)
    estimation = estimate(problem, how, jobs)
    if "left_out" in estimation.trials:
        unseen = estimation.trials.set_index("trial")["left_out"]
    model = problem.estimates(estimation.parameters["estimate"].to_numpy())
    columns = ["measure", "attributes", "trials", "observed", "predicted"]
    tables = {"predicted": pd.DataFrame(_rates(problem, model, _needed(trials)), columns=columns)}
    if by:
        tables["rates"] = response_rates(problem, estimation, groups_of(trials, by), how.seed)
    return model, estimation, tables, unseen


def _fitted(name: str, training: Corpus) -> FittedSpeaker:
    return FITTED[name]().fit(training)


def _rates(
    problem: Problem, model: Estimates, needed: list[set[str]]
) -> Iterator[tuple[object, ...]]:
    filled = cast(Filled, problem.utterances)
    (game, said), members = filled.observed(problem.trials), filled.templates.members
    expected, shares = np.empty((len(filled.names), len(said))), np.zeros(len(members))
    for rows in np.array_split(np.argsort(game), len(said) // TRIALS_AT_ONCE + 1):
        logs, own = filled.speak(problem.trials.select(rows), model.parameters())
        expected[:, rows] = (members.T @ np.exp(logs))[:, own]
        shares += np.exp(logs) @ np.bincount(own) / len(said)
    true = Scenes.of(problem.trials, filled.names).true
    for row, name in enumerate(filled.names):
        helps = np.array([name in names for names in needed])
        for measure, chosen in (("needed", helps), ("needless", ~helps)):
            if (among := chosen & true[row]).any():
                rates = members[said[among], row].mean(), expected[row, among].mean()
                yield f"said when {measure}", name, among.sum(), *rates
    for row, names in enumerate(model.alternatives):
        yield (
            "said as the whole set",
            " + ".join(names),
            len(said),
            (said == row).mean(),
            shares[row],
        )


def _needed(trials: Corpus) -> list[set[str]]:
    """For each trial, the attributes that are part of some shortest description."""
    return [{name_of(w) for words in shortest_descriptions(t) for w in words} for t in trials]
