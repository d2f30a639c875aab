"""Scenes that differ only in what their values are called are one game, which is solved once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.rsa.arithmetic import Array
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import Description, make_word, split_word

NO_RANK = "absent"  # of a value that no object in the scene has


class Renumbering:
    """Each value of some columns as its rank in the trial: the target's is 0, and so on.

    `frame` has a row for each object of the trials, and `columns` replace those that are named.
    """

    def __init__(self, frame: pd.DataFrame, names: Sequence[str], trials: Corpus) -> None:
        self.columns: dict[str, pd.Categorical] = {}
        self._values: dict[str, tuple[list[str], list[int]]] = {}
        trial = np.repeat(np.arange(len(trials)), trials.column("objects"))
        codes = [_real_codes(frame[name], trials) for name in names]
        order = _telling_order(codes, trial)
        for name, own in zip(names, codes):
            rows, values = order[own[order] >= 0], frame[name].cat.categories
            number, distinct = pd.factorize(trial[rows] * len(values) + own[rows])
            owner, code = np.divmod(distinct, max(len(values), 1))
            starts, rank = np.searchsorted(owner, np.arange(len(trials) + 1)), np.full(len(own), -1)
            rank[rows] = number - starts[trial[rows]]
            self.columns[name] = pd.Categorical.from_codes(rank, [*map(str, range(rank.max() + 1))])
            self._values[name] = values.to_numpy(object)[code].tolist(), starts.tolist()

    def ranked(self, trial: int, words: Description) -> Description:
        return tuple(self._renamed(trial, word, to_rank=True) for word in words)

    def real(self, trial: int, words: Description) -> Description:
        return tuple(self._renamed(trial, word, to_rank=False) for word in words)

    def _renamed(self, trial: int, word: str, to_rank: bool) -> str:
        name, value, negated = split_word(word)
        if name not in self._values:
            return word
        values, starts = self._values[name]
        own = values[starts[trial] : starts[trial + 1]]
        if to_rank:
            return make_word(name, str(own.index(value)) if value in own else NO_RANK, negated)
        return make_word(name, own[int(value)], negated)


def _real_codes(column: pd.Series, trials: Corpus) -> Array:
    codes = column.cat.codes.to_numpy(int)
    is_real = np.array([*map(trials.is_real, column.cat.categories), False])
    return np.where(is_real[codes], codes, -1)


def _telling_order(codes: list[Array], trial: Array) -> Array:
    """Each trial's target, and then its distractors by what they share and with how many.

    Any order gives the same probabilities. This one gives most like scenes the same ranks.
    """
    target, keys = np.searchsorted(trial, trial), []
    for own in codes:
        value = pd.factorize(trial * (own.max() + 2) + own + 1)[0]
        keys += [np.bincount(value)[value] * (own >= 0), own != own[target]]
    return np.lexsort([*codes, *keys, np.arange(len(trial)) > target, trial])
