"""How well the data fix each maximum-likelihood estimate."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pipeline.fitting.likelihood import Likelihood
from pipeline.fitting.one_thread import use_one_thread
from pipeline.fitting.optimiser import Optimum, Peak, curvature, maximise, refit
from pipeline.parallel import spread
from pipeline.resampling import FEWEST_SPEAKERS, resampled_counts, widened_percentiles
from pipeline.rsa.arithmetic import Array

ON_BOUND, UNIDENTIFIED = "on a bound", "not identified by these data"
UNSTABLE, UNCONVERGED = "no interval: resamples miss the estimate", "did not converge"
RESAMPLES_PER_TASK = 50
PROBES, MOST_PROBES = 6, 24
OTHER_PEAK = 0.5  # nats between two climbs that ended in different places


def bootstrap(
    likelihood: Likelihood,
    optimum: Optimum,
    report: Callable[[Array], Array],
    people: Array,
    resamples: int,
    seed: int,
    jobs: int | None,
) -> tuple[pd.DataFrame, Array]:
    """Estimates with intervals and notes, and the refitted points [resample, entry].

    `report` turns a point into the numbers that a user reads, one for each entry.
    """
    point, curved = optimum.point, curvature(likelihood, optimum.point)
    estimate, notes = report(point), _notes(likelihood, point, curved, report)
    ends, points = np.full((2, len(point)), np.nan), np.empty((0, len(point)))
    speakers = people.max() + 1
    if resamples > 1 and speakers >= FEWEST_SPEAKERS and len(point):
        drawn = resampled_counts(speakers, resamples, np.random.default_rng(seed))
        blocks = np.array_split(drawn, -(-resamples // RESAMPLES_PER_TASK))
        peaks = _peaks(likelihood, Peak(point, curved), drawn[:MOST_PROBES, people])
        tasks = ((likelihood, peaks, block[:, people]) for block in blocks)
        refits = spread(refit, tasks, len(blocks), jobs, "resamples", prepare=use_one_thread)
        points = np.vstack(list(refits))
        low, high = widened_percentiles(np.array([*map(report, points)]), speakers)
        slack = 0.02 * (high - low) + 1e-6 * (1 + abs(estimate))  # the optimiser's own precision
        misses = (estimate < low - slack) | (estimate > high + slack)
        notes = np.where(misses & (notes == ""), UNSTABLE, notes)
        # Where the optimiser never moves, as along a flat direction, it feigns a tight interval.
        given = ~misses & (notes != UNIDENTIFIED) & (high - low > 2 * slack)
        ends = np.where(given, [np.minimum(low, estimate), np.maximum(high, estimate)], np.nan)
    if not optimum.converged:
        notes = np.full(len(point), UNCONVERGED)
    return pd.DataFrame(
        {"estimate": estimate, "low": ends[0], "high": ends[1], "note": notes}
    ), points


def _peaks(likelihood: Likelihood, best: Peak, probes: Array) -> list[Peak]:
    """A refit stays near its peak, so a few resamples start afresh to look for others.

    One that ends lower shows that there are others, and prolongs the search for a higher one.
    """
    peaks, is_rough = [best], False
    for done, weights in enumerate(probes, 1):
        [near], afresh = refit(likelihood, peaks, weights[None]), maximise(likelihood, weights, 1)
        gain = afresh.log_likelihood + likelihood.losses()(weights)(near)[0]
        is_rough |= gain < -OTHER_PEAK
        if gain > OTHER_PEAK:
            peaks.append(Peak(afresh.point, curvature(likelihood, afresh.point, weights)))
        if done >= PROBES and (len(peaks) > 1 or not is_rough):
            break
    return peaks


def _notes(
    likelihood: Likelihood, point: Array, curved: Array, report: Callable[[Array], Array]
) -> Array:
    """From the curvature of the likelihood in the parameters that are off their bounds."""
    low, high = likelihood.each("low"), likelihood.each("high")
    near = 1e-4 * np.minimum(high - low, 100)
    on_bound = (point < low + near) | (point > high - near)
    sizes, directions = np.linalg.eigh(curved[~on_bound][:, ~on_bound])
    error = np.zeros(len(point))
    error[~on_bound] = np.sqrt(directions**2 @ (1 / np.maximum(sizes, 1e-10)))
    vague = error > likelihood.each("vague")
    # A reported number is vague too if it depends on an entry that is.
    vague |= report(point + 1e-3 * vague * np.arange(1, len(point) + 1)) != report(point)
    return np.select([on_bound, vague], [ON_BOUND, UNIDENTIFIED], "").astype(object)
