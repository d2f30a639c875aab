"""Scenes that differ only in what their values are called are one game, which is solved once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import make_word, split_word


def renumbered(trials: Corpus, names: list[str]) -> Corpus:
    """Each value of these attributes as its rank in the trial: the target's is 0, and so on."""
    trials = trials.alone()
    trial = np.repeat(np.arange(len(trials)), trials.column("objects"))
    attributes, ranks = dict(trials.attributes), {}
    for name in names:
        values = pd.DataFrame({"trial": trial, "value": attributes[name]}).dropna()
        values = values[values["value"].astype(object).map(trials.is_real).astype(bool)]
        distinct = values.drop_duplicates()
        rank = distinct.groupby("trial").cumcount().astype(str)
        ranks[name] = dict(zip(zip(distinct["trial"], distinct["value"]), rank))
        attributes[name] = pd.Categorical(
            [ranks[name].get(key) for key in zip(trial, attributes[name])]
        )

    def renamed(number: int, word: str) -> str:
        name, value, negated = split_word(word)
        return make_word(name, ranks.get(name, {}).get((number, value), value), negated)

    said = [
        tuple(renamed(n, w) for w in words) for n, words in enumerate(trials.column("description"))
    ]
    table = trials.table.assign(description=pd.Series(said, dtype=object))
    return replace(trials, table=table, attributes=attributes)
