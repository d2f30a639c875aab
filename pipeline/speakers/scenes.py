"""Trials seen from the target: which objects share each of its values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.rsa import agents
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import Description, name_of


class Scenes(NamedTuple):
    true: Array  # [attribute, trial]: the target has a word that is true of it
    differs: Array  # [attribute, object, trial]: that word is false of this object
    has: Array  # [attribute, object, trial]: some word of the attribute is true of the object
    values: Array  # [attribute, trial]: how many words of the attribute the scene has
    present: Array  # [object, trial]; False for padding

    @classmethod
    def of(cls, trials: Corpus, names: Sequence[str]) -> Scenes:
        codes = trials.codes(names)
        for row, name in zip(codes, names):
            row[~np.array([*map(trials.is_real, trials.values(name)), False])[row]] = -1
        present = np.arange(codes.shape[1])[:, None] < trials.column("objects")
        has = codes >= 0
        differs = (codes != codes[:, :1]) & present & has[:, :1]
        values = (np.diff(np.sort(codes, axis=1), axis=1, prepend=-1) > 0).sum(1)
        # Where no object lacks what another has, all that may follow a prefix means the same for
        # each of them, and cancels. So those scenes need not be told apart by their values.
        even = ((has == has[:, :1]) | ~present).all((0, 1))
        values[:, even] = has[:, 0, even]
        return cls(has[:, 0], differs, has, values, present)

    def take(self, trials: Array | slice) -> Scenes:
        return Scenes(*(array[..., trials] for array in self))

    def object_kinds(self) -> tuple[Array, Array]:
        """[object, trial]: a number for objects that are alike; and an example of each kind."""
        bits = np.packbits(np.vstack([self.present[None], self.differs, self.has]), axis=0)
        values = np.broadcast_to(number_columns(self.values)[0], self.present.shape)
        kinds, examples = number_columns([*bits.reshape(len(bits), -1), values.ravel()])
        return kinds.reshape(self.present.shape), examples

    def distinct(self, *apart: Array) -> tuple[Array, Array]:
        """A number for trials that are one game, and an example of each game."""
        kinds = self.object_kinds()[0]
        return number_columns([kinds[0], *np.sort(kinds, axis=0), *apart])


def coverage(has: Array, values: Array, reliability: Array) -> Array:
    """The summed meaning, for an object, of all the scene's words for an attribute."""
    true, false = (agents.graded_meaning(np.array(truth), reliability) for truth in (True, False))
    return has * true + (values - has) * false


def target_words(trials: Corpus, names: Sequence[str]) -> Array:
    """[attribute, trial], or "". A name that is a whole word, such as `type:other`, fits any."""
    words = trials.target_words(names)
    for row, name in zip(words, names):
        if ":" in name:
            row[trials.target_words([name_of(name)])[0] != name] = name
    return words


def said_attributes(words: Array, descriptions: Sequence[Description]) -> tuple[list, Array]:
    """Which of the target's `words` each description says, in order; and if it says no other."""
    said = [
        tuple(own.index(word) for word in dict.fromkeys(description) if word in own)
        for own, description in zip(words.T.tolist(), descriptions)
    ]
    return said, np.array([len(a) == len(set(d)) for a, d in zip(said, descriptions)], dtype=bool)


def number_columns(rows: Sequence[Array] | Array) -> tuple[Array, Array]:
    """A number for each distinct column, in sorted order, and an example of each."""
    numbers = np.zeros(len(rows[0]), int)
    for row in rows:
        codes, values = pd.factorize(row, sort=True)
        numbers = pd.factorize(numbers * len(values) + codes, sort=True)[0]
    examples = np.empty(numbers.max(initial=-1) + 1, int)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples
