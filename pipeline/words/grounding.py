"""What both learners first make of trials with text: features, tokens and a lexicon."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.rsa.arithmetic import Array
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import name_of
from pipeline.words import tokens
from pipeline.words.lexicon import Lexicon
from pipeline.words.objects import ObjectFeatures, ObjectTable
from pipeline.words.tokens import END
from pipeline.words.vocabulary import TokenVocabulary


class Stream(NamedTuple):
    """The texts of some trials, end to end, each followed by END."""

    tokens: list[str]
    lengths: Array  # [trial]

    @classmethod
    def of(cls, trials: Corpus, unit: str) -> Stream:
        texts = [(*text, END) for text in tokens.of_trials(trials, unit)]
        return cls(list(chain(*texts)), np.array([*map(len, texts)]))

    @property
    def trial(self) -> Array:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


@dataclass(frozen=True)
class Grounding:
    objects: ObjectFeatures
    vocabulary: TokenVocabulary
    lexicon: Lexicon

    @classmethod
    def learn(
        cls, trials: Corpus, stream: Stream, unit: str, circular: Mapping[str, float] | None = None
    ) -> Grounding:
        objects = ObjectFeatures.of(trials, circular)
        vocabulary = TokenVocabulary.of(stream.tokens, objects.words, unit)
        said, values = vocabulary.numbers(stream.tokens), _meant(objects, trials)[stream.trial]
        lexicon = Lexicon.learn(vocabulary.tokens, objects.words, unit, said, values)
        return cls(objects, vocabulary, lexicon)

    def unsaid(self, trials: Corpus, unit: str) -> Array:
        """[position, attribute]: a description shows that the text has not said it so far."""
        stream = Stream.of(trials, unit)
        values, trial = _meant(self.objects, trials), stream.trial
        shares = self.lexicon.shares(self.vocabulary.numbers(stream.tokens), values[trial])[:, :-1]
        likeliest = np.maximum.reduceat(shares, np.cumsum(stream.lengths) - stream.lengths)[trial]
        saying = pd.DataFrame((shares > 0) & (shares >= likeliest))
        return ~saying.groupby(trial).cummax().to_numpy(bool) & (trials.lengths() > 0)[trial, None]


def _meant(objects: ObjectFeatures, trials: Corpus) -> Array:
    """[trial, attribute]: the target's values, but only those in its description if it has one."""
    said = ({*map(name_of, words)} for words in trials.column("description"))
    meant = [[name in own or not own for name in objects.categories] for own in said]
    values = ObjectTable(objects, trials).values(trials.column("first"))
    return np.where(meant, values, -1).astype(values.dtype)
