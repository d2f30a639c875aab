"""A learned language at work: the networks' states for many prefixes, in numpy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipeline.rsa.arithmetic import LOG, Array
from pipeline.trials.corpus import Corpus
from pipeline.words import network
from pipeline.words.grounding import Grounding
from pipeline.words.language import Numbering, Prefixes, Reading, Scenes
from pipeline.words.network import UNITS, Weights
from pipeline.words.objects import ObjectTable

FAINTEST = -60.0  # the log weight of a token that is all but impossible


@dataclass(frozen=True)
class Learned:
    grounding: Grounding
    styles: list[str]  # conditions and people; "" comes first
    meanings: list[Weights]
    speaker: Weights

    def style_rows(self, labels: Array) -> Array:
        rows = pd.Index(self.styles, dtype=object).get_indexer(labels.ravel())
        return np.maximum(rows, 0).reshape(labels.shape)


class LearnedReading(Reading):
    """Tables by token number. Tokens that were only heard follow those that can be said."""

    def __init__(
        self, learned: Learned, lexicon_weight: float, trials: Corpus, heard: Iterable[str]
    ) -> None:
        self.lexicon_weight = lexicon_weight
        vocabulary, lexicon = learned.grounding.vocabulary, learned.grounding.lexicon
        self.learned, self.table = learned, ObjectTable(learned.grounding.objects, trials)
        self.numbering = Numbering(dict.fromkeys([*vocabulary.tokens, *heard]))
        self.known = vocabulary.numbers(self.numbering.tokens)
        self.networks = [*learned.meanings, *[learned.speaker] * bool(learned.speaker)]
        pieces = vocabulary.piece_numbers(self.numbering.tokens)
        self.inputs = [network.gate_inputs(weights, pieces) for weights in self.networks]
        self.fitting, self.naming = lexicon.fitting(), lexicon.naming().T

    def start(self, scenes: Scenes, about: slice) -> LearnedPrefixes:
        styles = self.learned.style_rows(scenes.styles)
        states = [np.zeros((len(styles), UNITS), np.float32)] * len(self.networks)
        values = self.table.values(scenes.rows.T)
        objects = self.table.features(scenes.rows.T, values), values
        return LearnedPrefixes(self, about, *objects, styles, np.zeros(scenes.rows.T.shape), states)


@dataclass(frozen=True)
class LearnedPrefixes(Prefixes):
    reading: LearnedReading
    about: slice
    features: Array  # [game, referent, feature]
    values: Array  # [game, referent, attribute]
    styles: Array  # [game, 2]
    by_lexicon: Array  # [game, referent]: the lexicon's log meaning so far
    states: list[Array]  # for each network, [game, unit]

    def likeliest(self, count: int, about: Array) -> Array:
        weights, total = self._next_tokens
        share = (np.exp(about.T)[..., None] / total).astype(np.float32)
        likely = (share.transpose(0, 2, 1) @ weights)[:, 0]
        likely[:, 1] = -1  # OTHER
        count = min(count, likely.shape[1] - 1)
        return np.argpartition(likely, -count)[:, -count:].T

    def log_say(self, tokens: Array, games: Array | slice = slice(None)) -> Array:
        weights, total = self._next_tokens
        games = np.arange(len(weights))[games]
        found = weights[games, :, self.reading.known[tokens]] / total[games, :, 0]
        return LOG.lift(found).transpose(0, 2, 1)

    def log_meaning(self, tokens: Array) -> Array:
        meanings = self.reading.learned.meanings
        meaning: Any = sum(
            network.step(weights, state, inputs[tokens]) @ weights["state_to_feature"]
            for weights, state, inputs in zip(meanings, self.states, self.reading.inputs)
        )
        fit = (self.features @ meaning.transpose(1, 2, 0)).T / len(meanings)
        return fit + self._by_lexicon(tokens).transpose(0, 2, 1)

    def advanced(self, games: Array, tokens: Array) -> LearnedPrefixes:
        own = zip(self.reading.networks, self.states, self.reading.inputs)
        states = [network.step(w, state[games], inputs[tokens]) for w, state, inputs in own]
        arrays = ("features", "values", "styles", "by_lexicon")
        moved = replace(
            self, states=states, **{name: getattr(self, name)[games] for name in arrays}
        )
        return replace(moved, by_lexicon=moved._by_lexicon(tokens))

    def _by_lexicon(self, tokens: Array) -> Array:
        known = self.reading.known[tokens][..., None, None]
        gain = self.reading.fitting[known, self.values].sum(-1) * (known[..., 0] > 1)
        return self.by_lexicon + self.reading.lexicon_weight * np.log1p(gain)

    @cached_property
    def _next_tokens(self) -> tuple[Array, Array]:
        """Weights [game, referent spoken about, token], and their total."""
        weights, naming = self.reading.learned.speaker, self.reading.naming
        features = self.features[:, self.about]
        named = features[..., : len(naming)] @ naming if len(naming) else np.float32(0)
        state = self.states[-1][:, None]
        scores = network.next_token_scores(weights, state, features, self.styles[:, None], named)
        scores -= scores.max(2, keepdims=True)
        np.exp(np.maximum(scores, FAINTEST, out=scores), out=scores)
        return scores, scores.sum(2, keepdims=True)
