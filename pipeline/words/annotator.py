"""Read the attributes that a text expresses, knowing its target.

Each token may express each candidate word, with a logistic probability. A word is in the
description if any token expresses it, so descriptions alone are enough to learn from. Where the
words' spans are marked, only a token in the span may.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, choice, expect, flag
from pipeline.fitting.optimiser import minimise
from pipeline.resampling import at_most
from pipeline.rsa.arithmetic import Array
from pipeline.trials.corpus import Corpus, as_corpus
from pipeline.trials.trial import Description, Trial
from pipeline.words import tokens
from pipeline.words.candidates import CUES, Candidates, loose_words
from pipeline.words.grounding import Grounding, Stream
from pipeline.words.objects import as_entity

MOST_GIVEN = 5_000  # descriptions to learn from; each thousand takes some 40 MB


@dataclass(frozen=True)
class Tagger:
    grounding: Grounding
    loose: list[str]  # words that are candidates whatever the target, such as `type:other`
    words: list[str]  # those that features refer to
    features: Array  # their keys, in order
    weights: Array  # of each cue, and then of each feature


class Annotator:
    """Fills in descriptions from typed text. What it gives is model-labelled.

    Args:
        spans: whether it learns from the marked spans of TUNA's XML, where trials have them.
        unit: "words", or "characters". Scripts without spaces are read by characters either way.
    """

    least_probability = 0.2  # below 1/2, since new wording gets less evidence than familiar wording
    penalty = 0.2  # towards 0 for a feature, and towards its first weight for a cue

    def __init__(self, spans: bool = True, unit: str = "words") -> None:
        self.spans, self.unit = flag(spans, "spans"), choice(unit, tokens.UNITS, "unit")
        self.synthetic = False
        self.learned: Tagger | None = None

    def fit(self, trials: Corpus) -> Self:
        """Learn from the `trials` that have text. Any number may have a description, or none."""
        trials = as_corpus(trials, "trials").typed().by_name()
        # A lexicon that had seen the descriptions would look more reliable here than it is later.
        unlabelled = trials.without_descriptions()
        grounding = Grounding.learn(unlabelled, Stream.of(trials, self.unit), self.unit)
        given = trials.described()
        given = given.select(np.sort(at_most(MOST_GIVEN, len(given))))
        loose, features, weights, words = loose_words(given), np.zeros(0, int), [*CUES.values()], []
        if len(given):
            candidates = Candidates.of(given, grounding, loose, self.unit)
            words = sorted(set(candidates.word))
            keys = candidates.feature_keys(words)
            right, allowed = candidates.answers(given, self.spans, self.unit)
            features = np.unique(keys[allowed])  # no other could speak for a word
            columns = _columns(features, keys)
            weights = _train(candidates, columns, len(features), right, allowed, self.penalty)
        self.learned = Tagger(grounding, loose, words, features, np.array(weights, np.float32))
        self.synthetic = trials.synthetic
        return self

    def annotate(self, trials: Corpus) -> pd.DataFrame:
        """By trial, the `description` that is read from its text, and the `confidence` that all of
        it is right. Descriptions that the `trials` already have are not looked at.
        """
        if self.learned is None:
            raise PipelineError("this Annotator has not been fitted; call `fit` first")
        if (as_corpus(trials, "trials").column("targets") != 1).any():
            raise PipelineError("a text is read for one target; pass `trials.singular()`")
        said: list[Description] = []
        confidence = []
        for part in trials.parts():
            for words, certainty in _read(self.learned, part, self.unit, self.least_probability):
                said.append(words)
                confidence.append(certainty)
        index = pd.Index(trials.column("trial"), name="trial")
        return pd.DataFrame(
            {"description": pd.Series(said, index, object), "confidence": confidence}
        )

    def read(self, text: str, target: Mapping[str, Any]) -> tuple[Description, float]:
        """The description in a `text` about a `target`, {attribute: value}, with a confidence."""
        trial = Trial("the text", (as_entity(target),), (), text=expect(text, str, "text", "text"))
        description, confidence = self.annotate(Corpus.from_trials([trial])).iloc[0]
        return description, float(confidence)


def _read(
    tagger: Tagger, trials: Corpus, unit: str, least: float
) -> list[tuple[Description, float]]:
    found = Candidates.of(trials, tagger.grounding, tagger.loose, unit)
    columns = _columns(tagger.features, found.feature_keys(tagger.words))
    evidence = _evidence(tagger.weights.astype(float), found.cues, columns, np)
    probability = -np.expm1(-np.bincount(found.candidate, evidence, len(found.word)))
    taken = probability > least
    sure = np.bincount(
        found.trial, np.log(np.where(taken, probability, 1 - probability)), len(trials)
    )
    place = pd.Series(evidence).groupby(found.candidate).idxmax().to_numpy(int)
    said: list[Description] = [()] * len(trials)
    for index in sorted(np.flatnonzero(taken), key=lambda n: found.position[place[n]]):
        said[found.trial[index]] += (found.word[index],)
    return [(words, np.exp(own) * bool(words)) for words, own in zip(said, sure)]


def _columns(features: Array, keys: Array) -> Array:
    return pd.Index(features).get_indexer(keys.ravel()).reshape(keys.shape).astype(np.int32)


def _evidence(weights: Any, cues: Any, columns: Any, xp: Any) -> Any:
    """[pair]: minus the log probability that the token does not express the word."""
    own = xp.append(weights[len(CUES) :], 0)
    return xp.logaddexp(0, cues @ weights[: len(CUES)] + own[columns].sum(1))


def _train(
    found: Candidates, columns: Array, features: int, right: Array, allowed: Array, penalty: float
) -> Any:
    import jax

    start = np.append([*CUES.values()], np.zeros(features))

    def loss(weights: Any, cues: Any, columns: Any, candidate: Any, allowed: Any) -> Any:
        evidence = _evidence(weights, cues, columns, jax.numpy)
        within = jax.ops.segment_sum(evidence * allowed, candidate, len(right), True)
        expressed = jax.numpy.log(-jax.numpy.expm1(-within - 1e-9))
        strayed = penalty / 2 * ((weights - start) ** 2).sum()
        return (evidence * ~allowed).sum() - (expressed * right).sum() + strayed

    with jax.enable_x64():
        data = jax.device_put((found.cues, columns, found.candidate, allowed))
        with_gradient = jax.jit(jax.value_and_grad(loss))
        return minimise(lambda at: jax.device_get(with_gradient(at, *data)), start, 1e-4).x
