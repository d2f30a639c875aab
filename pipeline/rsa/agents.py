"""The equations of Cohn-Gordon, Goodman and Potts, numbered as in their paper.

Arrays are [option, referent, game], where an option is an utterance or a next word. A row that
has no distribution (nothing is true) comes out as all zeros.
"""

import numpy as np

from pipeline.rsa.arithmetic import LOG, Arithmetic, Array

TIE_TOLERANCE = 1e-9
EVERY_REFERENT = slice(None)
FIRST_REFERENT = slice(0, 1)


def graded_meaning(truth: Array, reliability: Array) -> Array:
    """A word of reliability v means v where it is true and 1 - v where it is false."""
    return np.where(truth, reliability, 1 - reliability)


def normalise(weights: Array, axis: int, arithmetic: Arithmetic) -> Array:
    return arithmetic.over(weights, arithmetic.total(weights, axis))


def listener(evidence: Array, prior: Array | None, arithmetic: Arithmetic) -> Array:
    """Bayes' rule: literal given meanings (equations 1, 4), pragmatic given a speaker (3, 6)."""
    return normalise(_with_prior(evidence, prior, arithmetic), 1, arithmetic)


def listener_fraction(
    evidence: Array, prior: Array | None, rows: slice, arithmetic: Arithmetic
) -> tuple[Array, Array]:
    """`listener` for the referents in `rows`, left undivided so that counts stay integers."""
    belief = _with_prior(evidence, prior, arithmetic)
    return belief[:, rows], arithmetic.total(belief, 1)


def speaker_weights(
    belief: Array,
    total: Array,
    cost: Array,
    alpha: float,
    arithmetic: Arithmetic,
    out: Array | None = None,
) -> Array:
    """exp(alpha * (log L - cost)) for the listener L = belief / total (equations 2, 5).

    `cost` is [option]. Only its differences matter, so the cheapest option is made free.
    """
    thrift = arithmetic.exp(alpha * (cost.min() - cost))[:, None, None]
    per_option = arithmetic.over(thrift, arithmetic.power(total, alpha))
    return arithmetic.times(arithmetic.power(belief, alpha), per_option, out)


def log_speaker(belief: Array, total: Array, cost: Array, alpha: float) -> Array:
    """The log probability of each option, from the logs of a `listener_fraction`."""
    return normalise(speaker_weights(belief, total, cost, alpha, LOG), 0, LOG)


def with_dead_ends(log_steps: Array) -> Array:
    """Make all next words equally likely for a referent of which none leads to the truth."""
    stuck = np.isneginf(log_steps).all(0)
    return np.where(stuck, -np.log(len(log_steps)), log_steps)


def optimal(probability: Array) -> Array:
    """Which options tie for the highest probability. None does where all are impossible."""
    best = probability.max(0, initial=np.finfo(float).tiny)
    return probability >= best * (1 - TIE_TOLERANCE)


def _with_prior(evidence: Array, prior: Array | None, arithmetic: Arithmetic) -> Array:
    return evidence if prior is None else arithmetic.times(evidence, prior)
