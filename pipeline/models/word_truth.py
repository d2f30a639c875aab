"""Which words are true of which objects, asking once for each word and value."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipeline.models.utterances import is_true
from pipeline.rsa.arithmetic import Array
from pipeline.rsa.tree import STOP
from pipeline.speakers.scenes import number_columns
from pipeline.trials.trial import Entity, name_of


class WordTruth:
    """`columns` has a row for each of the `objects`."""

    def __init__(self, words: list[str], objects: Sequence[Entity], columns: pd.DataFrame) -> None:
        self._words, self._objects = words, objects
        # To a word, any object with the same value will do. A plain word may be any value.
        numbered = (number_columns([columns[name]]) for name in columns)
        stand_ins = [example[value] for value, example in numbered]
        self._stand_in = np.array([*stand_ins, np.arange(len(objects))])
        names = [name_of(word) if ":" in word else None for word in words]
        self._column = columns.columns.get_indexer(pd.Index(names, dtype=object))

    def __call__(self, word: Array, about: Array) -> Array:
        """For each number of a word, with that of an object. STOP is true of all."""
        said, true = word != STOP, np.ones(len(word), bool)
        word, count = word[said].astype(int), len(self._objects)
        case, cases = pd.factorize(word * count + self._stand_in[self._column[word], about[said]])
        asked = zip(*np.divmod(cases, count))
        true[said] = np.array([is_true(self._words[w], self._objects[n]) for w, n in asked])[case]
        return true
