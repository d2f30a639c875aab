"""Fit users' own models, and compare them on trials that they were not fitted to."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_names, expect, refuse
from pipeline.experiments.cross_validation import held_out_likelihood
from pipeline.experiments.fit_result import FitResult, Fitted, gather
from pipeline.experiments.rates import WHOLE_CORPUS, groups_of, response_rates
from pipeline.fitting.estimation import Method, estimate
from pipeline.fitting.optimiser import maximise
from pipeline.models.files import read_model_file
from pipeline.models.model import Model, Trials
from pipeline.models.problem import ModelProblem
from pipeline.parallel import workers_are_local
from pipeline.scoring.folds import assign_folds
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import read_corpus
from pipeline.trials.sheet import SheetSource

ModelSource = Model | str | Path
MOST_CELLS_TO_COPY = 2_000_000  # each worker holds its own copy of the games


def fit_models(
    trials: Trials,
    models: ModelSource | Sequence[ModelSource],
    method: str | None = None,
    *,
    by: str | Sequence[str] = "condition",
    resamples: int = Method.resamples,
    chains: int = Method.chains,
    draws: int = Method.draws,
    folds: SheetSource = "speaker",
    seed: int = 0,
    jobs: int | None = None,
) -> FitResult:
    """Estimate the parameters of one or more models. Several are compared too.

    Args:
        trials: a corpus, or a trial table as a path or DataFrame.
        models: each a `Model`, the path of a model file, or the name of a shipped one.
        method: "likelihood" or "posterior". The default is the first, unless a parameter is pooled.
        by: the columns by which responses' rates are given.
        resamples: of people, for the intervals of maximum likelihood; 0 for none.
        chains, draws: of the posterior; `draws` are each chain's.
        folds: for comparing by maximum likelihood: "speaker", "scene", "trial" or a table.
        seed: the same seed gives the same result.
        jobs: worker processes or, for a posterior, threads; by default, as many as pay, and
            one for a model with millions of utterances times objects.
    """
    listed: Any = models if isinstance(models, list | tuple) else [models]
    named = {m.name: m for m in (m if isinstance(m, Model) else read_model_file(m) for m in listed)}
    if not named or len(named) < len(listed):
        raise PipelineError("give one model or more, each with a `name` of its own")
    if not isinstance(trials, Corpus):
        trials = read_corpus(trials, covariates=set().union(*(m.columns() for m in named.values())))
    how = Method(
        choose_method(method, list(named.values())), resamples, chains, draws, seed, len(named) > 1
    )
    by, counts = as_names(by, "by"), {"read": len(expect(trials, Corpus, "trials", "a Corpus"))}
    groups = pd.Series(groups_of(trials, by), trials.column("trial"))
    problems = {
        name: _usable(model, trials.by_name(), counts, len(named) > 1)
        for name, model in named.items()
    }
    _check_comparable(list(named.values()))
    cells = max(problem.layout.arrays.pair.size for problem in problems.values())
    if jobs is None and cells > MOST_CELLS_TO_COPY and workers_are_local():
        jobs = 1

    fits, fitted, held_out = [], {}, {}
    names = {name for problem in problems.values() for name in problem.trials.column("trial")}
    used = trials.by_name().select(trials.by_name().table["trial"].isin(names).to_numpy())
    for name, problem in problems.items():
        estimation = estimate(problem, how, jobs)
        rates = response_rates(
            problem, estimation, groups[problem.trials.column("trial")].to_numpy(), seed
        )
        fits.append(Fitted(WHOLE_CORPUS, name, estimation, {"rates": rates}))
        fitted[name] = named[name].fitted(problem, estimation.parameters["estimate"].to_numpy())
        if len(named) > 1 and "left_out" in estimation.trials:
            held_out[name] = estimation.trials.set_index("trial")["left_out"]
        elif len(named) > 1:
            fold = _dealt(used, folds, trials, seed)[problem.trials.column("trial")].to_numpy()
            fit = partial(_fitted, named[name])
            held_out[name] = held_out_likelihood(fit, problem.trials, fold, jobs)
    return gather(fits, fitted, held_out, {WHOLE_CORPUS: used}, counts, seed)


def choose_method(method: str | None, models: Sequence[Model]) -> str:
    pooled = [
        f"{model.name}: {parameter.name} is pooled"
        for model in models
        for parameter in model.declaration.parameters
        if parameter.is_free and parameter.spread is not None
    ]
    if pooled and method == "likelihood":
        raise PipelineError(f"{pooled[0]}, and its spread has no maximum; use --method posterior")
    return method or ("posterior" if pooled else "likelihood")


def _check_comparable(models: Sequence[Model]) -> None:
    if (
        len({(model.declaration.listens, *sorted(model.declaration.ignored)) for model in models})
        > 1
    ):
        raise PipelineError(
            "these models explain different responses, so their likelihoods do not compare; "
            "fit speakers and listeners apart, and give the models the same `ignore`"
        )


def _usable(
    model: Model, corpus: Corpus, counts: dict[str, int], one_of_many: bool
) -> ModelProblem:
    """The model on the trials whose response it can produce. The others are counted."""
    problem = model.problem(corpus)
    answered, impossible = problem.has_response(), problem.impossible()
    if impossible and not model.declaration.skips_impossible:
        try:
            refuse(list(impossible.values()))
        except PipelineError as error:
            mend = "To leave such trials out, and count them, set skip_impossible = true"
            raise PipelineError(f"{model.name}: {error}\n  {mend}") from None
    kept = answered.copy()
    kept[list(impossible)] = False
    own = {
        "used": kept.sum(),
        "left out, nothing heard or no single target": len(corpus) - len(problem.trials),
        "left out, no response": (~answered).sum(),
        "left out, the model cannot produce the response": len(impossible),
    }
    counts |= {what + f" ({model.name})" * one_of_many: int(n) for what, n in own.items()}
    wanted = "`chosen`" if model.declaration.listens else "a description or text"
    usable = problem.trials.select(kept).require(
        f"trial with {wanted} that {model.name} can produce"
    )
    if kept.all():
        return problem
    del problem  # two layouts at once would double the memory
    return model.problem(usable)


def _dealt(used: Corpus, folds: SheetSource, whole: Corpus, seed: int) -> pd.Series:
    """Folds are dealt among all the `used` trials, so that every model has the same ones."""
    everyone = np.ones(len(used), bool)
    return pd.Series(assign_folds(used, folds, seed, whole, everyone), used.column("trial"))


def _fitted(model: Model, training: Corpus) -> Model:
    problem = model.problem(training)
    return model.fitted(problem, problem.report(maximise(problem.likelihood).point))
