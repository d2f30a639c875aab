"""Trials seen from the target: which objects share each of its values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.trial import Description, fits, make_word, name_of


class Scenes(NamedTuple):
    words: Array  # [attribute, trial]: the target's word, or ""
    codes: Array  # [attribute, object, trial]: value numbers; -1 where no word is true
    present: Array  # [object, trial]; False for padding

    @classmethod
    def of(cls, trials: Corpus, names: Sequence[str]) -> "Scenes":
        """A name that is a whole word, such as `type:other`, can be said of any target."""
        codes = trials.codes(names)
        for row, name in zip(codes, names):
            real = [
                fits(make_word(name, value), value, trials.placeholders)
                for value in trials.values(name)
            ]
            row[~np.array([*real, False])[row]] = -1
        present = np.arange(codes.shape[1])[:, None] < trials.column("objects")
        words = trials.target_words(names)
        for row, name in zip(words, names):
            if ":" in name:
                row[trials.target_words([name_of(name)])[0] != name] = name
        return cls(words, codes, present)

    @property
    def true(self) -> Array:
        """[attribute, trial]: the target has a word that is true of it."""
        return self.codes[:, 0] >= 0

    @property
    def differs(self) -> Array:
        """[attribute, object, trial]: the target's word is true of it, and not of this object."""
        return (self.codes != self.codes[:, :1]) & self.present & self.true[:, None]

    def mentioned(self, descriptions: Sequence[Description]) -> tuple[Array, Array]:
        """Which of the target's words are said, [attribute, trial], and whether nothing else is."""
        said = np.zeros(self.words.shape, dtype=bool)
        for trial, (own, words) in enumerate(zip(self.words.T, descriptions)):
            said[:, trial] = [word in words for word in own]
        return said, said.sum(0) == [len(set(words)) for words in descriptions]

    def description(self, trial: int, attributes: Sequence[int]) -> Description:
        return tuple(self.words[attribute, trial] for attribute in attributes)
