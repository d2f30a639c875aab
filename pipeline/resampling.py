"""Bootstrap intervals that resample speakers, since one person's trials are not independent."""

import warnings

import numpy as np
import pandas as pd

from pipeline.trials.corpus import Array, Corpus

RESAMPLES = 2000
BLOCK = 100
FEWEST_SPEAKERS = 5  # resampling fewer gives a handful of values, and far too narrow a range


def speaker_numbers(trials: Corpus) -> Array:
    """Who responded in each trial. One that names nobody counts as a person of its own."""
    people = trials.people()
    numbers, anonymous = pd.factorize(people, sort=True)[0], people == ""
    numbers[anonymous] = len(trials) + np.arange(anonymous.sum())
    return np.unique(numbers, return_inverse=True)[1]


def resampled_counts(speakers: int, resamples: int, rng: np.random.Generator) -> Array:
    """[resample, speaker]: how often each is drawn."""
    draws = rng.integers(speakers, size=(resamples, speakers))
    return np.array([np.bincount(row, minlength=speakers) for row in draws], dtype=float)


def at_most(most: int, count: int) -> Array:
    """Up to `most` of `count` positions, at random but the same on every run."""
    return np.random.default_rng(0).permutation(count)[:most]


def percentiles(draws: Array) -> Array:
    """The ends of the 95% interval of each column, ignoring undefined draws."""
    if not np.isnan(draws).any():
        return np.percentile(draws, [2.5, 97.5], axis=0)
    with warnings.catch_warnings(action="ignore"):  # a column with no values has no interval
        return np.nanpercentile(draws, [2.5, 97.5], axis=0)


def widened_percentiles(draws: Array, speakers: int) -> Array:
    """The same, widened as a t interval is, since resamples of few speakers vary too little."""
    from scipy.special import ndtr, stdtrit

    tail = ndtr(stdtrit(speakers - 1, 0.025) * np.sqrt(speakers / (speakers - 1)))
    return np.quantile(draws, [tail, 1 - tail], axis=0, method="weibull")


def mean_with_interval(
    values: Array, speakers: Array, seed: int, weights: Array | None = None
) -> Array:
    """[mean, low, high; column] of `values` [trial, column], where NaN is no value.

    Too few speakers give no interval.
    """
    order = np.argsort(speakers, kind="stable")
    starts = np.flatnonzero(np.diff(speakers[order], prepend=-1))
    known = ~np.isnan(values)
    weight = np.ones((1, 1)) if weights is None else weights[:, None]
    sums = np.add.reduceat((np.where(known, values, 0) * weight)[order], starts)
    counts = np.add.reduceat((known * weight)[order], starts)
    result = np.full((3, values.shape[1]), np.nan)
    rng, usable = np.random.default_rng(seed), (counts > 0).sum(0) >= FEWEST_SPEAKERS
    blocks = (resampled_counts(len(starts), BLOCK, rng) for _ in range(RESAMPLES // BLOCK))
    with np.errstate(invalid="ignore"):
        result[0] = sums.sum(0) / counts.sum(0)
        if usable.any():
            sums, counts = sums[:, usable], counts[:, usable]
            result[1:, usable] = percentiles(np.vstack([w @ sums / (w @ counts) for w in blocks]))
    # Where all values are equal, rounding alone could put an end past the mean.
    return np.array([result[0], np.minimum(*result[:2]), np.maximum(*result[::2])])
