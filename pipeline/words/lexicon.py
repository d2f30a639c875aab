"""Which tokens name which attribute values, learned with no marked spans (IBM Model 1).

Each token is said for one of the target's values, or for none. A value starts with the tokens of
its own spelling. Unlike a network, this needs few different targets to carry over to new ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.rsa.arithmetic import Array
from pipeline.words.tokens import spelling

ROUNDS, TOKENS_AT_ONCE = 12, 20_000
SPELLED, SMOOTHING = 10.0, 5.0  # as if said so many times for each value: its spelling; anything
IDLE = 8.0  # tokens that name nothing weigh as much as this many values
FLOOR = 0.5  # and so does this much of every token, so that no slip rules an object out


class Lexicon(NamedTuple):
    """How often each [token, value] went together. The last column is for no value."""

    counts: Array

    @classmethod
    def learn(
        cls, tokens: Sequence[str], words: Sequence[str], unit: str, said: Array, values: Array
    ) -> Lexicon:
        """`said` has the number of each token that was said, and `values` its target's words."""
        spelled = np.zeros((len(tokens), len(words) + 1))
        numbers = pd.Index(tokens, dtype=object)
        for column, word in zip(spelled.T, words):
            known = numbers.get_indexer(list(spelling(word, unit)))
            column[known[known >= 0]] = SPELLED
        counts = (np.bincount(said, minlength=len(tokens))[:, None] + 0.5) * (1 + 2 * spelled)
        for _ in range(ROUNDS):
            lexicon, counts = cls(counts), spelled.copy()
            for start in range(0, len(said), TOKENS_AT_ONCE):
                part = slice(start, start + TOKENS_AT_ONCE)
                cells = said[part, None], _with_idle(values[part])
                np.add.at(counts, cells, lexicon.shares(said[part], values[part]))
        return cls(counts.astype(np.float32))

    def shares(self, said: Array, values: Array) -> Array:
        """[token said, attribute or none]: the probability that it was said for that."""
        weight = np.column_stack([values >= 0, np.full(len(said), IDLE)])
        share = self.emission()[said[:, None], _with_idle(values)] * weight
        return share / share.sum(1, keepdims=True)

    def usual(self) -> Array:
        """[token, 1]: its probability, whatever the object."""
        totals = self.counts.sum(1, keepdims=True) + 0.5
        return totals / totals.sum()

    def emission(self) -> Array:
        """[token, value]: the probability of the token, given the value."""
        smoothed = self.counts + SMOOTHING * self.usual()
        return smoothed / smoothed.sum(0)

    def naming(self) -> Array:
        """[token, value]: the share of the token's uses that name the value."""
        return self.counts[:, :-1] / (self.counts.sum(1, keepdims=True) + 1)

    def fitting(self) -> Array:
        """[token, value]: summed over an object's values, how much likelier they make the token.

        The last column, which stands for a missing value, is zero.
        """
        emission = self.emission()
        gain = emission / (IDLE * emission[:, -1:] + FLOOR * self.usual())
        return gain * (np.arange(gain.shape[1]) < gain.shape[1] - 1)


def _with_idle(values: Array) -> Array:
    return np.column_stack([values, np.full(len(values), -1)])
