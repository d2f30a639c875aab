"""One model's parameters, by maximum likelihood or as a posterior, with a verdict on the fit."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, choice, whole
from pipeline.fitting.likelihood import Likelihood, Responses
from pipeline.fitting.optimiser import maximise
from pipeline.fitting.uncertainty import bootstrap
from pipeline.resampling import speaker_numbers
from pipeline.rsa.arithmetic import Array
from pipeline.trials.corpus import Corpus

METHODS = ("likelihood", "posterior")
CONVERGED = "converged"
MOST_R_HAT, FEWEST_EFFECTIVE, MOST_PARETO_K = 1.01, 400, 0.7
DRAWS_FOR_PREDICTIONS, DRAWS_FOR_COMPARING = 200, 1000


@dataclass(frozen=True)
class Method:
    name: str = METHODS[0]
    resamples: int = 200
    chains: int = 4
    draws: int = 1000
    seed: int = 0
    comparing: bool = False  # a posterior then gives each trial's leave-one-out likelihood

    def __post_init__(self) -> None:
        choice(self.name, METHODS, "method")
        whole(self.resamples, "resamples", 0, 100_000)
        whole(self.chains, "chains", 2, 64)
        whole(self.draws, "draws", 50, 100_000)
        whole(self.seed, "seed")


class Problem(Protocol):
    trials: Corpus
    likelihood: Likelihood

    @property
    def responses(self) -> Responses: ...

    def labels(self) -> dict[str, list[str]]:
        """Columns that name each entry of a point."""

    def report(self, point: Array) -> Array:
        """The numbers that a user reads, one for each entry."""

    def probabilities(self, point: Array) -> Array:
        """Of each of `responses`."""


class Estimation(NamedTuple):
    parameters: pd.DataFrame
    fit: dict[str, Any]
    trials: pd.DataFrame  # each one's log-likelihood
    centre: Array  # the points whose predictions are averaged: the best one, or draws
    points: Array  # those whose predictions give an interval
    draws: pd.DataFrame | None = None


def estimate(problem: Problem, method: Method, jobs: int | None) -> Estimation:
    if method.name == "posterior" and problem.likelihood.free:
        return _posterior(problem, method, jobs)
    optimum, people = maximise(problem.likelihood), speaker_numbers(problem.trials)
    if not np.isfinite(optimum.log_likelihood):
        raise PipelineError(
            "the likelihood is undefined wherever the search starts; narrow the parameters' ranges"
        )
    table, points = bootstrap(
        problem.likelihood, optimum, problem.report, people, method.resamples, method.seed, jobs
    )
    verdict = (
        CONVERGED if optimum.converged else "did not converge: the optimiser was still gaining"
    )
    fit = {"log_likelihood": optimum.log_likelihood, "verdict": verdict}
    each = problem.likelihood.by_trial(optimum.point[None])[0]
    trials = pd.DataFrame({"trial": problem.trials.column("trial"), "log_likelihood": each})
    return Estimation(
        pd.DataFrame(problem.labels()).join(table), fit, trials, optimum.point[None], points
    )


def _posterior(problem: Problem, method: Method, jobs: int | None) -> Estimation:
    from arviz_stats.base import array_stats

    from pipeline.fitting.posterior import MOST_DIVERGING, sample

    labels = pd.DataFrame(problem.labels())
    limits.check(
        method.chains * method.draws * len(labels),
        limits.DRAWN_NUMBERS,
        "draws times parameters",
        "ask for fewer draws",
    )
    points, diverging = sample(problem.likelihood, method.chains, method.draws, method.seed, jobs)
    reported = np.apply_along_axis(problem.report, 2, points)
    flat = reported.reshape(-1, len(labels))
    low, high = np.percentile(flat, [2.5, 97.5], axis=0)
    with warnings.catch_warnings(action="ignore"):  # the verdict says what they would
        ess, r_hat = (measure(reported, 0, 1) for measure in (array_stats.ess, array_stats.rhat))
    table = labels.assign(
        estimate=flat.mean(0), low=low, high=high, sd=flat.std(0), ess=ess, r_hat=r_hat
    )
    thinned = _evenly(points, DRAWS_FOR_PREDICTIONS)
    each = problem.likelihood.by_trial(
        _evenly(points, DRAWS_FOR_COMPARING) if method.comparing else thinned
    )
    trials = pd.DataFrame({"trial": problem.trials.column("trial"), "log_likelihood": each.mean(0)})
    verdict = _verdict(
        r_hat.max(), ess.min(), int(diverging.sum()), MOST_DIVERGING * diverging.size
    )
    fit = {"log_likelihood": each.mean(0).sum(), "verdict": verdict, "divergences": diverging.sum()}
    if method.comparing:
        # Trials with one game and one response have one likelihood.
        _, first, which = np.unique(each[:4], axis=1, return_index=True, return_inverse=True)
        with warnings.catch_warnings(action="ignore"):
            left_out, pareto_k, _ = array_stats.loo(each[None, :, first], 0, 1)
        left_out = np.where(np.ptp(each[:, first], axis=0) > 1e-9, left_out, each[0, first])
        trials = trials.assign(left_out=left_out[which], pareto_k=pareto_k[which])
        fit["unreliable_left_out"] = (trials["pareto_k"] > MOST_PARETO_K).sum()
    names = [
        f"{first}[{rest[0]}]" if any(rest) else first for first, *rest in labels.to_numpy().tolist()
    ]
    chain, iteration = np.indices(diverging.shape).reshape(2, -1) + 1
    draws = pd.DataFrame(
        {".chain": chain, ".iteration": iteration, ".draw": np.arange(len(flat)) + 1}
    )
    draws = draws.join(pd.DataFrame(flat, columns=names)).assign(divergent__=diverging.ravel() * 1)
    return Estimation(table, fit, trials, thinned, thinned, draws)


def _evenly(points: Array, most: int) -> Array:
    flat = points.reshape(-1, points.shape[-1])
    return flat[:: -(-len(flat) // most)]


def _verdict(r_hat: float, ess: float, divergences: int, most: float) -> str:
    faults = {
        f"the chains disagree (R-hat {r_hat:.3f}, above {MOST_R_HAT})": not r_hat <= MOST_R_HAT,
        f"only {ess:.0f} effective samples, below {FEWEST_EFFECTIVE}": not ess >= FEWEST_EFFECTIVE,
        f"{divergences} divergence(s)": divergences > most,
    }
    if found := [fault for fault, holds in faults.items() if holds]:
        return f"did not converge: {'; '.join(found)}. Ask for more --draws, or narrow the priors"
    return CONVERGED + f", with {divergences} divergence(s)" * bool(divergences)
