"""The equations of Cohn-Gordon, Goodman and Potts, numbered as in their paper.

Arrays are [option, referent, game], where an option is an utterance or a next word. A row that
has no distribution (nothing is true) comes out as all zeros.
"""

from typing import Any, NamedTuple

import numpy as np

from pipeline.rsa.arithmetic import LOG, PLAIN, Among, Arithmetic, Array

TIE_TOLERANCE = 1e-9
EVERY_REFERENT = slice(None)
FIRST_REFERENT = slice(0, 1)


class Belief(NamedTuple):
    """A listener's probabilities, `share / total`, left undivided so that counts stay integers."""

    share: Array  # [option, row, game]
    total: Array  # [option, 1, game]

    def lifted(self, arithmetic: Arithmetic) -> Belief:
        return Belief(*map(arithmetic.lift, self))

    def divided(self, arithmetic: Arithmetic) -> Belief:
        """The same from plain numbers, but with one logarithm to take in place of two."""
        share = arithmetic.lift(arithmetic.plain.over(*self))
        return Belief(share, np.full([1] * share.ndim, arithmetic.one))


def graded_meaning(truth: Array, reliability: Array) -> Array:
    """A word of reliability v means v where it is true and 1 - v where it is false."""
    return truth * reliability + ~truth * (1 - reliability)


def utterance_meaning(word_meaning: Array, words: Array, arithmetic: Arithmetic) -> Array:
    """An utterance multiplies its words. `words` [utterance, position] has their numbers."""
    return arithmetic.product(word_meaning, words)


def listener(
    evidence: Array, prior: Array | None, arithmetic: Arithmetic, rows: Any = EVERY_REFERENT
) -> Belief:
    """Bayes' rule: literal given meanings (equations 1, 4), pragmatic given a speaker (3, 6)."""
    joint = evidence if prior is None else arithmetic.times(evidence, prior)
    return Belief(joint[:, rows], arithmetic.total(joint, 1))


def log_listener(log_evidence: Array, log_prior: Array | None = None) -> Array:
    return LOG.over(*listener(log_evidence, log_prior, LOG))


def speaker_weights(
    belief: Belief, cost: Array, alpha: Any, arithmetic: Arithmetic, out: Array | None = None
) -> Array:
    """exp(alpha * (log L - cost)) for each option (equations 2, 5)."""
    cheapness = arithmetic.exp(-alpha * cost)
    per_option = arithmetic.over(cheapness, arithmetic.power(belief.total, alpha))
    return arithmetic.times(arithmetic.power(belief.share, alpha), per_option, out)


def normalise(
    weights: Array,
    rivals: Among,
    arithmetic: Arithmetic,
    to: Array | None = None,
    out: Array | None = None,
) -> Array:
    """Scale the weights of rival options so that they sum to 1, or `to` a given probability."""
    share = arithmetic.over(arithmetic.one if to is None else to, arithmetic.total(weights, rivals))
    return arithmetic.times(weights, arithmetic.for_each(share, rivals), out)


def log_choice(log_belief: Belief, cost: Array, alpha: float) -> Array:
    """The log probability of each option of a single choice; `cost` is [option]."""
    return normalise(speaker_weights(log_belief, cost[:, None, None], alpha, LOG), 0, LOG)


def with_dead_ends(log_steps: Array) -> Array:
    """Make all next words equally likely for a referent of which none leads to the truth."""
    stuck = np.isneginf(log_steps).all(0)
    return np.where(stuck, -np.log(len(log_steps)), log_steps)


def optimal(probability: Array, rivals: Among = 0) -> Array:
    """Which options tie for the highest probability. None does where all are impossible."""
    best = np.maximum(PLAIN.largest(probability, rivals), np.finfo(float).tiny)
    return probability >= PLAIN.for_each(best * (1 - TIE_TOLERANCE), rivals)
