"""A log-linear choice among attribute sets, with its ridge penalty chosen by cross-validation."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from pipeline.speakers.attribute_sets import AttributeSets
from pipeline.speakers.choices import Choices, minimise
from pipeline.speakers.features import Features
from pipeline.trials.corpus import Array

PENALTIES = (27.0, 9.0, 3.0, 1.0, 0.3)
INNER_FOLDS = 3
FEWEST_FOR_CHOOSING = 30
SHARED_SCALE = 3.0  # a weight that serves every attribute is better determined: penalise it less
LONGEST_COUNTED = 6


class LogLinear:
    """The weights are one vector; `labels` names its entries."""

    def __init__(
        self, names: Sequence[str], sets: AttributeSets, features: Features, available: Array
    ) -> None:
        self.sets = sets
        self.log_possible = sets.log_possible(available)
        trials = available.shape[1]
        self.cues = np.array([*features.cues.values()])
        self.per_attribute = SHARED_SCALE * np.array([*features.per_attribute.values()])
        per_choice = np.array([*features.per_choice.values()]).reshape(-1, len(sets.said), trials)
        self.per_choice = SHARED_SCALE * per_choice
        shape = _shape_features(names, sets)
        self.shape = np.array([*shape.values()])
        groups = [
            [f"{name} | {cue}" for name, cue in product(names, features.cues)],
            [*features.per_attribute],
            [*features.per_choice],
            [*shape],
        ]
        self.labels = [label for group in groups for label in group]
        self.scale = np.repeat([1, SHARED_SCALE, SHARED_SCALE, 1], [*map(len, groups)])
        self._splits = np.cumsum([*map(len, groups)])[:-1]

    def vector(self, weights: dict[str, float]) -> Array:
        return np.array([weights.get(label, 0.0) for label in self.labels]) / self.scale

    def log_probabilities(self, vector: Array) -> Array:
        """[set, trial]."""
        scores = self._scores(vector, self.cues, self.per_attribute, self.per_choice)
        return self.sets.log_probabilities(scores + self.log_possible)

    def train(self, said: Array) -> tuple[dict[str, float], float]:
        """Weights by name, and the penalty chosen, given each trial's set number or -1."""
        rows = np.flatnonzero(said >= 0)
        penalty, vector = PENALTIES[-2], np.zeros(len(self.labels))
        if len(rows) >= FEWEST_FOR_CHOOSING:
            penalty, vector = self._choose_penalty(said, rows)
        vector = self._fit(said, rows, penalty, vector, tolerance=1e-7)
        return dict(zip(self.labels, (vector * self.scale).tolist())), penalty

    def _choose_penalty(self, said: Array, rows: Array) -> tuple[float, Array]:
        """The strongest penalty whose inner held-out likelihood is within a standard error of the
        best. That usual rule trades a little likelihood for predictions that vary less.
        """
        fold = np.random.default_rng(0).permutation(len(rows)) % INNER_FOLDS
        vectors = [np.zeros(len(self.labels))] * INNER_FOLDS
        means, errors, starts = [], [], []
        for penalty in PENALTIES:
            held_out = np.empty(len(rows))
            for index in range(INNER_FOLDS):
                vectors[index] = self._fit(said, rows[fold != index], penalty, vectors[index], 1e-4)
                tested = rows[fold == index]
                held_out[fold == index] = self.log_probabilities(vectors[index])[
                    said[tested], tested
                ]
            means.append(held_out.mean())
            errors.append(held_out.std() / np.sqrt(len(rows)))
            starts.append(np.mean(vectors, axis=0))
            if means[-1] < max(means):
                break
        best = np.argmax(means)
        chosen = np.argmax(np.array(means) >= means[best] - errors[best])
        return PENALTIES[chosen], starts[chosen]

    def _fit(
        self, said: Array, rows: Array, penalty: float, start: Array, tolerance: float
    ) -> Array:
        whole = self.cues, self.per_attribute, self.per_choice
        arrays = cues, per_attribute, per_choice = [array.take(rows, axis=-1) for array in whole]
        counts = 1.0 * (np.arange(len(self.sets.sets))[:, None] == said[rows])
        choices = Choices(self.sets.tree, counts, self.log_possible[:, rows] == 0)
        slope = np.zeros((len(self.sets.said), len(rows)))

        def loss(vector: Array) -> tuple[float, Array]:
            scores = self._scores(vector, *arrays).take(choices.cells)
            value, slope.ravel()[choices.cells] = choices.log_likelihood(scores)
            by_attribute = self.sets.added.T @ slope
            gradient = [
                (by_attribute @ cues.T).ravel(),
                np.tensordot(per_attribute, by_attribute),
                np.tensordot(per_choice, slope),
                self.shape @ slope.sum(1),
            ]
            return penalty * float(vector @ vector) / 2 - value, penalty * vector - np.concatenate(
                gradient
            )

        return minimise(loss, start, tolerance).x

    def _scores(self, vector: Array, cues: Array, per_attribute: Array, per_choice: Array) -> Array:
        by_cue, by_attribute, by_choice, by_shape = np.split(vector, self._splits)
        appeal = by_cue.reshape(-1, len(cues)) @ cues + np.tensordot(by_attribute, per_attribute, 1)
        scores = self.sets.added @ appeal
        scores += np.tensordot(by_choice, per_choice, 1)
        scores += (by_shape @ self.shape)[:, None]
        return scores


def _shape_features(names: Sequence[str], sets: AttributeSets) -> dict[str, Array]:
    """[node] features that are the same in every scene: pairs of attributes, and length."""
    pairs = sets.said.T @ sets.added
    found = {
        f"{names[early]} with {names[late]}": sets.said[:, early] * sets.added[:, late]
        for early, late in zip(*np.nonzero(np.triu(pairs, 1)))
    }
    length = np.minimum(sets.said.sum(1), LONGEST_COUNTED)
    return found | {
        f"length {n}": 1.0 * sets.ends * (length == n) for n in range(1, LONGEST_COUNTED + 1)
    }
